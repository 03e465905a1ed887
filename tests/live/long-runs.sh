#!/bin/bash
# --folded, the start and end of sampling, and the status line.
# shellcheck disable=SC2016 # the inner shells expand their own variables
source tests/live.sh

test_folded_equals_the_pipeline_on_one_recording() {
	build truth
	mv truth '#odd; name'
	perf_record -e cpu-clock,page-faults --call-graph dwarf './#odd; name' split 0.1
	prec -q -i perf.data | pcollapse -q >expected
	run 0 prec --folded -i perf.data
	cmp out expected
	has out '^_#odd:_name;'
	has err 'left out .*; --folded keeps only the first event'
	# Sampled by frequency, the page faults can all be the loader's.
	perf_record -e cpu-clock,page-faults/period=1/ --call-graph dwarf './#odd; name' split 0.1
	prec -q --lines -i perf.data | pcollapse -q --srcline >expected
	prec -q --lines --folded -i perf.data | cmp - expected
	has expected 'truth\.c:[0-9]+'
}

# After a steady second, the rings are drained by the clock and not as they fill.
test_a_steady_recording_misses_nothing_that_follows() {
	build truth
	cp truth later
	record --call-graph dwarf,8192 sh -c './truth inline 1.2 && ./later split 0.3'
	share_is '^truth;_start;.*;main;outer' 75 85
	share_is '^later;_start;.*;main;(half|third|fifth);burn' 15 25
	same "$(meta lost)" 0
}

test_folded_live() {
	build truth
	run 0 prec --folded --call-graph dwarf,16384 ./truth split 0.3
	same "$(meta weight out)" "$(total_weight out)"
	pcollapse out | cmp - out
	mv out folded
	split_is_right
	run 7 prec --folded sh -c 'exit 7'
	has out '^# pflame '
}

test_folded_says_why_it_has_nothing_of_the_first_event() {
	build truth
	echo old >folded
	run 125 prec --folded -o folded -e alignment-faults,cpu-clock ./truth split 0.05
	has err "no sample is of the event 'alignment-faults.*--folded keeps only the first"
	lacks err 'cannot write'
	same "$(cat folded)" old
}

test_duration_ends_the_output_and_not_the_program() {
	build truth
	prec --folded -d 0.2 -o folded sh -c './truth split 0.4; until test -e folded; do sleep 0.05; done; exit 5' 2>err &
	run 5 wait $!
	(($(meta duration folded) >= 200000000 && $(meta weight folded) < 300000000)) || fail "$(head -n 1 folded)"
	share_is ';burn' 80
}

test_start_after_leaves_out_the_beginning() {
	build truth
	cp truth later
	record --start-after 0.6 sh -c 'timeout 0.2 ./truth split 5; sleep 0.6; ./later split 0.2'
	share_is '^truth;' 0 0
	share_is '^later;_start;.*;burn' 80
	run 0 prec --start-after 30 true
	has err 'ended before --start-after'
}

# Each copy is another file. prec remembers the last 256 threads, here a third of them copies.
test_files_of_ended_programs_are_closed_and_opened_again() {
	build truth
	cat >script <<-'EOF'
		./truth split 0.05
		for i in $(seq 300); do cp /bin/true copy$i; ./copy$i; /bin/true; done
		sleep 0.2
		grep -c 'memfd:binary' /proc/$PPID/maps >mapped
		./truth inline 0.1
	EOF
	record --sampler perf sh script
	# It maps each file twice.
	(($(cat mapped) > 0 && $(cat mapped) < 2 * 250)) || fail "prec holds $(cat mapped) mappings"
	has folded '^truth;_start;.*;main;half;burn'
	has folded '^truth;_start;.*;main;outer;'
	lacks folded '\[truth\]'
}

# The first eight take all the room that there is for copies.
test_closed_copies_make_room_for_others() {
	need_perf_events
	cat >script <<-'EOF'
		for i in $(seq 8); do cp /bin/true big$i; truncate -s 8M big$i; ./big$i; done
		for i in $(seq 250); do cp /bin/true copy$i; ./copy$i; done
		sleep 0.2
		grep -c 'memfd:binary' /proc/$PPID/maps >mapped
	EOF
	prec -q --sampler perf -F 10 -o samples sh script
	(($(cat mapped) > 2 * 8)) || fail "prec holds $(cat mapped) mappings"
}

test_an_archive_keeps_only_sampled_files_open() {
	build truth
	cat >script <<-'EOF'
		./truth split 0.1
		rm truth
		for i in $(seq 300); do cp /bin/true copy$i; ./copy$i; /bin/true; done
		sleep 0.2
		grep -c 'memfd:binary' /proc/$PPID/maps >mapped
	EOF
	cp truth original
	record --sampler perf -F 100 --archive files sh script
	(($(cat mapped) > 0 && $(cat mapped) < 2 * 250)) || fail "prec holds $(cat mapped) mappings"
	cmp original "files/$PWD/truth"
}

test_wrong_targets_start_nothing() {
	local call
	for call in '-p 0' '-p one' '-p 4194304' '-t 4194304' '-C 8000' '-C 2-1' '-d 0' '-d soon' \
		'--start-after -1' "-a -p $$" '-F 99 -c 5' '--wall --off-cpu' '--raw --folded'; do
		read -ra words <<<"$call"
		run 125 prec "${words[@]}" touch started
		has err '^prec: '
		[[ ! -e started ]] || fail "prec $call ran its command"
	done
	run 125 prec -p 4194304
	has err 'no process has the id 4194304'
	run 125 prec -d 1 -i perf.data
	has err '-d is for recording'
}

test_status_line_only_on_a_terminal() {
	need script
	build truth
	TERM=xterm script -qec 'prec -o samples ./truth split 0.7' /dev/null >screen
	has screen 'prec: 0:0[0-9], [0-9]+ samples, 0 lost'
	TERM=xterm script -qec 'prec -q -o samples ./truth split 0.4' /dev/null >screen
	lacks screen 'samples'
	run 0 prec -o samples ./truth split 0.4
	lacks err $'\r|0:00'
}

test_status_line_keeps_out_of_a_program_that_prints() {
	need script
	need_perf_events
	echo 'for i in $(seq 12); do echo line; sleep 0.05; done; echo last; sleep 1.8' >chatty
	TERM=xterm script -qec 'prec -o samples sh chatty' /dev/null >screen
	(($(sed /last/q screen | grep -c ' 0 lost') <= 1)) || fail "$(cat -v screen)"
	sed 1,/last/d screen >after
	has after 'samples?, 0 lost'
}

test_status_line_does_not_wrap() {
	need script
	need_perf_events
	TERM=xterm script -qec 'stty cols 20; prec -o samples sleep 0.5' /dev/null >screen
	lacks screen '0:00'
	TERM=xterm script -qec 'stty cols 20; sleep 9 & prec -o samples -p $! -d 0.6; kill $!' /dev/null >screen
	has screen $'\e''\[\?7l.*Ctrl-C stops'$'\e''\[\?7h'
}
