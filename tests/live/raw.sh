#!/bin/bash
# prec --raw, --archive on live runs, and the static recorder.
source tests/live.sh

STATIC_PREC=$(realpath "${STATIC:-build/static}")/prec

# save PREC_ARGUMENT...: into raw.data.
save() {
	prec --raw -o raw.data "$@" >out 2>saving || fail "prec failed: $(cat saving)"
}

# Leaves perf's stacks in "folded".
read_with_perf() {
	need perf
	HOME=$PWD perf script --no-inline "$@" 2>perf-err | pcollapse -q --count >folded
	lines_are perf-err
}

test_prec_and_perf_unwind_it() {
	cached truth
	save ./truth split 0.3
	has saving '^prec: [0-9]+ samples in .* bytes saved'
	record -i raw.data
	split_is_right
	same "$(meta sampler) $(meta command) $(meta lost)" 'perf ./truth … 0'
	(($(meta duration) > 300000000)) || fail "a duration of $(meta duration)"
	(($(stat -c %s raw.data) < 300 * 1000)) || fail "$(stat -c %s raw.data) bytes"
	read_with_perf -i raw.data
	split_is_right
	HOME=$PWD perf report -i raw.data --stdio --header -g none >table
	has table '^# cmdline : prec --raw'
	has table '[0-9]%.* half$'
}

test_a_pipe_gets_the_format_for_pipes() {
	cached truth
	prec -q --raw ./truth vdso 0.1 2>err | cat >raw.data
	record -i - < <(cat raw.data)
	share_is '^truth;_start;.*;main;ask_time' 60
	share_is '\[truncated\]' 0 10
	read_with_perf -i - < <(cat raw.data)
	share_is '^truth;_start;.*;main;ask_time' 60
}

test_the_reason_for_a_cut_is_kept() {
	cached truth
	save --call-graph dwarf,8192 ./truth deep 0.1
	record -i raw.data
	has err 'deeper than the 8192 bytes copied'
}

test_holes_in_stacks_are_filled() {
	cached corners
	save ./corners hole
	record -i raw.data
	share_is '\[truncated\]' 0 50
}

test_whole_stacks_of_the_ptrace_sampler() {
	cached truth
	save --deep ./truth deep 0.1
	record -i raw.data
	same "$(meta sampler)" ptrace
	has folded '^truth;_start;.*;main;(descend;){250}'
	share_is '\[truncated\]' 0 0
	read_with_perf -i raw.data
	share_is 'descend;descend;descend' 50
}

test_waiting_time() {
	cached truth
	save --wall ./truth sleep 0.2
	record -i raw.data
	pcollapse samples >folded
	share_is '^truth;_start;.*;main;sleeps;.*\[off-cpu\]$' 25 75
	has err ' blocked, .* running'
	save --wall sh -c './truth split 0.3; sleep 0.05'
	read_with_perf -i raw.data
}

test_several_events() {
	cached truth
	save -e page-faults,cpu-clock ./truth faults 0.1
	record -i raw.data
	has err 'of page-faults(:u)?, .* of cpu-clock'
	share_is ';main;touch_(many|few)' 50
	read_with_perf -i raw.data
}

test_the_file_names_its_own_kernel_frames() {
	need_kernel_samples
	cached corners
	save --archive files ./corners syscalls
	# Neither this machine's list nor another's may be needed.
	sed -i 's/ do_syscall_64$/ wrong_name/' files/pflame-kernel/kallsyms
	prec -i raw.data --sysroot files 2>err | pcollapse >folded
	has folded ';do_syscall_64;'
	prec -i raw.data --kallsyms files/pflame-kernel/kallsyms 2>err | pcollapse >renamed
	has renamed ';wrong_name;'
	pfocus --rename '^wrong_name$=do_syscall_64' renamed | diff - folded
}

test_only_its_owner_may_read_it() {
	need_perf_events
	umask 0
	echo old >raw.data
	save true
	prec -q --raw true >redirected
	same "$(stat -c %a raw.data redirected | xargs)" '600 600'
}

test_a_terminal_is_refused() {
	need script
	need_perf_events
	run 125 script -qec 'prec --raw touch ran' /dev/null
	has out 'terminal cannot show; add -o FILE'
	[[ ! -e ran ]]
}

test_signals_leave_a_whole_file() {
	cached truth
	# shellcheck disable=SC2016
	prec --raw -o raw.data sh -c './truth split 0.05; kill -TERM $PPID; exec sleep 10' >out 2>err ||
		same $? 143
	record -i raw.data
	lacks err 'cut short'
	share_is ';main;half;burn' 10
}

test_a_failed_write_leaves_the_old_file() {
	cached truth
	echo old >raw.data
	run 125 bash -c 'ulimit -f 1; prec --raw -o raw.data ./truth split 0.05'
	has err 'raw.data: cannot write: File too large'
	lines_are raw.data old
	run 125 prec --raw -o /dev/full true
	has err 'No space left'
}

test_a_slow_reader_gets_the_whole_account() {
	cached truth
	prec --raw -F 4999 sh -c './truth deep 0.4; touch ended' 2>saving |
		{ eventually test -e ended && cat; } >raw.data
	record -i raw.data
	same "$(meta samples) $(meta lost)" "$(sed -nE 's/,//g; s/^prec: ([0-9]+) samples .*; ([0-9]+) lost.*/\1 \2/p' saving)"
	lacks err 'cut short'
}

test_a_cut_file_gives_what_it_has() {
	cached truth
	prec -q --raw ./truth deep 0.1 2>err | cat >raw.data
	truncate -s -100 raw.data
	record -i raw.data
	has err 'the recording is cut short'
	share_is descend 50
}

test_a_cut_file_keeps_its_machine_and_events() {
	cached truth
	save -e cpu-clock/name=first/,task-clock ./truth split 0.5
	truncate -s $(($(stat -c %s raw.data) * 2 / 3)) raw.data
	record -i raw.data
	has err 'the recording is cut short'
	share_is '^truth;_start;.*;main;' 90
	same "$(meta first_event)" first
	has folded '"partial":'
}

test_text_is_kept_out_of_the_recording() {
	cached truth
	run 125 sh -c 'prec --raw touch ran >raw.data 2>&1'
	has raw.data 'use -o FILE'
	run 125 bash -o pipefail -c 'prec --raw touch ran 2>&1 | cat'
	[[ ! -e ran ]]
	need_to_attach
	background ./truth split 100
	prec --raw -p "$pid" -d 0.3 2>&1 | cat >raw.data
	record -i raw.data
	lacks err 'cut short'
	share_is ';main;' 90
}

# Leaves bin/truth stripped, with its debug file beside it.
stripped_truth() {
	need objcopy
	cached truth
	mkdir bin
	objcopy --only-keep-debug truth bin/truth.debug
	objcopy --strip-all --add-gnu-debuglink=bin/truth.debug truth bin/truth
	chmod 4755 bin/truth
}

test_archive_of_a_raw_run() {
	stripped_truth
	save --archive files bin/truth inline 0.1
	rm -r bin truth
	record -i raw.data --sysroot files
	share_is '^truth;_start;.*;main;outer;inlined_a;inlined_b' 60
	same "$(find files -perm /7077 | wc -l)" 0
}

test_archive_of_a_live_run_serves_another_recording() {
	stripped_truth
	save bin/truth inline 0.1
	record --archive files sh -c 'bin/truth vdso 0.05; rm bin/truth'
	rm -r bin truth
	[[ -s files/pflame-kernel/vdso ]]
	record -i raw.data --sysroot files
	share_is '^truth;_start;.*;main;outer;inlined_a;inlined_b' 60
}

test_archive_keeps_both_builds_of_one_path() {
	need_perf_events
	gcc -O2 -g -DWORK=work_one "$PROGRAMS"/{plugin.c,host.c} -o one
	gcc -O2 -g -DWORK=work_two "$PROGRAMS"/{plugin.c,host.c} -o two
	# shellcheck disable=SC2016
	save --archive files sh -c 'for each in one two; do mv $each app; timeout 0.2 ./app; done; rm app'
	record -i raw.data --sysroot files
	has folded ';main;plugin_enter;work_one'
	has folded ';main;plugin_enter;work_two'
}

test_archive_has_shared_and_split_dwarf() {
	need dwz
	mkdir bin
	(cd bin && build truth && cp truth other && dwz -m common -M "$PWD/common" truth other)
	(cd bin && gcc -O2 -g -gsplit-dwarf -pthread "$PROGRAMS/truth.c" -o split)
	save sh -c 'bin/truth inline 0.05; bin/split inline 0.05'
	prec -q -i raw.data --archive files >/dev/null
	rm -r bin
	record -i raw.data --sysroot files
	has folded '^truth;.*;outer;inlined_a;inlined_b'
	has folded '^split;.*;outer;inlined_a;inlined_b'
}

test_archive_has_the_names_of_generated_code() {
	cached jit
	local names
	for names in late-map dump; do
		save --archive files ./jit $names once 0.1
		rm -f "/tmp/perf-$(<pid).map" jit-*.dump
		record -i raw.data --sysroot files
		share_is ';main;.*;jit_first;first' 60
	done
}

test_static_recorder_in_an_empty_root() {
	need unshare chroot
	build truth gcc -static
	mkdir root
	cp "$STATIC_PREC" truth root
	local enter=(chroot root)
	((EUID == 0)) || enter=(unshare -Ur chroot root)
	"${enter[@]}" /prec --version >out 2>&1 || skip "this user cannot change the root"
	"${enter[@]}" /prec --raw -o /raw.data --archive /files /truth split 0.3 >out 2>err
	rm truth root/truth
	record -i root/raw.data --sysroot root/files
	split_is_right
}

test_static_recorder_refuses_other_jobs() {
	local arguments
	for arguments in true '-i perf.data' --doctor '--raw --lines true' '--folded true'; do
		# shellcheck disable=SC2086
		run 125 "$STATIC_PREC" $arguments
		has err 'static .* --raw -o FILE.* prec -i'
	done
	run 0 "$STATIC_PREC" --help
	has out '--archive'
	lacks out '--sysroot DIR|--unwinder'
}

test_static_recorder_needs_no_other_headers() {
	local object source
	while read -r object; do
		source=$ROOT/${object%.o}.c
		[[ ! -f $source ]] || grep '^#include' "$source"
	done < <(find "${STATIC_PREC%/*}/obj" -name '*.o' -printf '%P\n') | sort -u >all.c
	gcc -M -D_GNU_SOURCE -DWITHOUT_XXHASH -I"$ROOT" all.c >headers
	has headers 'zstd\.h'
	lacks headers 'libdw|[gb]elf\.h|libunwind|jansson|xxhash|zlib\.h|lzma|expat|libiberty'
}
