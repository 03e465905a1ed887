#!/bin/bash
# Profiles get shared, so they hold no arguments and no environment.
source tests/live.sh

command_of() {
	grep -a '^# pflame' "$1" | tail -n 1 | jq -Rr '.[9:] | fromjson | .command'
}

# Leaves the records of raw.data in "records": the bodies of the compressed ones are one stream.
unpack() {
	need perl zstd
	perl -0777 -ne '($at, $size) = unpack "x40 Q2";
		for ($end = $at + $size; $at < $end; $at += $length) {
			($type, $length) = unpack "x$at L x2 S";
			print substr $_, $at + 8, $length - 8 if $type == 81;
		}' raw.data | { zstd -dc 2>/dev/null || true; } >records
	has records 'pflame'
}

# Longer than the vector registers, which a program saves in its frames with parts of strings in them.
SECRET=$(seq -s - 400)

# raw_lacks_secrets PREC_ARGUMENT...: leaves the stacks in "folded".
raw_lacks_secrets() {
	KEY=$SECRET "${WRAPPER[@]}" prec -q --raw -o raw.data "$@" >out
	unpack
	same "$(cat raw.data records | grep -acF -e "$SECRET" -e hunter2)" 0
	record -i raw.data
}
WRAPPER=()

test_the_command_keeps_the_program_and_its_files() {
	need jq
	need_perf_events
	touch 'my input' && mkdir dir
	prec -q -o samples true 'my input' --password hunter2 '' dir/ "$PWD/dir" --config=dir db://me:hunter2@host/
	same "$(command_of samples)" "true 'my input' … dir/ $PWD/dir …"
	prec -q -o samples --full-command true 'my input' --password hunter2 ''
	same "$(command_of samples)" "true 'my input' --password hunter2 ''"
}

test_a_process_has_its_own_directory() {
	need jq
	need_to_attach
	cached truth
	mkdir there && touch there/input hunter2
	background env -C there ../truth split 100 input hunter2
	eventually grep -qx truth "/proc/$pid/comm"
	record -p "$pid" -d 0.05
	same "$(command_of samples)" '../truth … input …'
	record -p "$pid" -d 0.05 --full-command
	same "$(command_of samples)" '../truth split 100 input hunter2'
}

test_a_title_is_cut_after_its_first_word() {
	need jq
	need_to_attach
	cached truth
	background bash -c 'exec -a "server: me hunter2" ./truth split 100'
	eventually grep -qx truth "/proc/$pid/comm"
	record -p "$pid" -d 0.05
	same "$(command_of samples)" 'server …'
}

test_perf_data_gives_the_program() {
	need jq
	cached truth
	perf_record -F 997 ./truth split 0.1 hunter2
	record -i perf.data
	same "$(command_of samples)" './truth …'
	record -i perf.data --full-command
	has samples '"command":"perf record .* ./truth split 0.1 hunter2"'
	perf script --header -i perf.data | pcollapse --meta >folded
	lacks folded hunter2
}

test_raw_keeps_the_command_that_was_asked_for() {
	need jq
	cached truth
	prec -q --raw -o raw.data ./truth split 0.05 truth hunter2
	record -i raw.data --full-command
	same "$(command_of samples)" './truth … truth …'
	prec -q --raw --full-command -o raw.data ./truth split 0.05 hunter2
	record -i raw.data
	same "$(command_of samples)" './truth split 0.05 hunter2'
}

test_raw_keeps_the_flags_that_reading_needs() {
	need_perf_events
	prec -q --raw -o raw.data true -Dkey=hunter2 -XX:+PreserveFramePointer
	unpack
	has records 'runtime_flags=-XX:\+PreserveFramePointer'
	lacks records hunter2
}

test_raw_has_no_environment_with_any_sampler() {
	local how
	cached truth
	need_ptrace
	for how in --sampler=perf --sampler=ptrace --deep --wall; do
		raw_lacks_secrets $how sh -c 'sleep 0.05; ./truth split 0.1; ./truth fork 0.05; exec ./truth signal 0.05' "$SECRET"
		share_is '^truth;_start;.*;main;half;burn' 5
	done
}

test_raw_has_no_environment_of_a_32_bit_program() {
	build truth gcc -m32 2>/dev/null || skip "gcc cannot build 32-bit programs"
	raw_lacks_secrets ./truth split 0.1 "$SECRET"
	share_is '^truth;_start;.*;main;' 90
}

# At fixed addresses, the stack pointer from before an exec is in the new program's strings.
test_raw_has_no_environment_of_programs_that_come_and_go() {
	need_kernel_samples
	setarch -R true || skip "addresses cannot be fixed"
	WRAPPER=(setarch -R)
	# shellcheck disable=SC2016 # the inner shell expands them
	raw_lacks_secrets -F 9999 sh -c 'for i in $(seq 30); do env /bin/true $(seq 4000); done'
}

test_raw_has_nothing_from_above_a_threads_stack() {
	build neighbours
	raw_lacks_secrets ./neighbours
	share_is ';work$' 80
	share_is '\[truncated\]' 0 5
}

test_raw_has_nothing_from_above_a_goroutines_stack() {
	need go
	need_perf_events
	go build -o neighbours "$PROGRAMS/neighbours.go"
	# The runtime's own stacks are not cut, and a signal would run on one.
	GODEBUG=asyncpreemptoff=1 prec -q --raw -o raw.data ./neighbours
	unpack
	record -i raw.data
	share_is ';main.work' 80
	share_is '\[truncated\]' 0 5
	(($(grep -ao hunter2 records | wc -l) < $(meta samples) / 10)) || fail "most samples have other stacks"
}
