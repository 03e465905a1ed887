#!/bin/bash
# prec -i against perf script, on what perf records here.
source tests/live.sh

# Keeps the program's own functions and the system calls, for which both tools pick the same names.
# glibc has no unwind information for the clone system call, so there perf finds no callers.
comparable() {
	PATTERN='^(main|half|third|fifth|burn|work|computes|sleeps|touch_many|touch_few|do_syscall_64|schedule)$' \
		awk '!/^#/ {
			weight = $NF; sub(/ [0-9]+$/, ""); count = split($0, frames, ";"); stack = frames[1]
			if (/;_*clone3?($|;entry_SYSCALL|;ret_from_fork|;asm_)/) { stack = stack ";clone"; count = 0 }
			for (i = 2; i <= count; i++) if (frames[i] ~ ENVIRON["PATTERN"]) stack = stack ";" frames[i]
			sum[stack] += weight
		} END { for (stack in sum) printf "%s %.0f\n", stack, sum[stack] }' | sort
}

# agrees_with_perf [PCOLLAPSE_OPTION...]
agrees_with_perf() {
	perf script -i perf.data --no-inline -F +pid,+ip,+sym,+dso 2>log | pcollapse -q "$@" | comparable >expected
	prec -q --no-inline -i perf.data | pcollapse -q "$@" | comparable >found
	diff expected found
	has found ';(burn|half|touch_many|schedule)'
}

total_is_that_of_perf_report() {
	prec -q -i perf.data | pcollapse -q >weighed
	perf report -i perf.data --stdio -g none --no-inline --sort comm >totals 2>log
	has totals "^# Event count .*: $(total_weight weighed)$"
}

test_dwarf() {
	build truth
	perf_record -F 997 --call-graph dwarf ./truth split 0.3
	agrees_with_perf
	agrees_with_perf --count --tid
	record -i perf.data
	split_is_right
	has folded ';burn;spin '
	! has_libunwind || prec -q --unwinder=libunwind -i perf.data | cmp - samples
}

test_frame_pointers() {
	build truth gcc -O0 -fno-omit-frame-pointer
	perf_record -g ./truth threads 0.3
	agrees_with_perf --tid
}

test_flat() {
	build truth
	perf_record ./truth fork 0.3
	agrees_with_perf
	record -i perf.data
	share_is '\[truncated\]' 0 0
}

test_compressed() {
	build truth
	perf_record -z --call-graph dwarf ./truth split 0.3
	agrees_with_perf
}

test_pipe() {
	build truth
	perf_record true
	perf record -q -F 997 --call-graph dwarf -o - ./truth split 0.3 2>log | tee perf.data | record -i -
	split_is_right
	prec -q -i perf.data | cmp - samples
}

test_several_events() {
	build truth gcc -O0 -fno-omit-frame-pointer
	for events in page-faults,cpu-clock '{cpu-clock,page-faults}:S'; do
		perf_record -g -e "$events" ./truth faults
		agrees_with_perf --event-filter page-faults
		agrees_with_perf --event-filter cpu-clock
	done
}

test_no_period() {
	build truth gcc -O0 -fno-omit-frame-pointer
	perf_record -g --no-period -e '{cpu-clock,page-faults}:S' ./truth split 0.05
	agrees_with_perf --event-filter cpu-clock
	perf_record -g --no-period -e cpu-clock ./truth split 0.05
	record -i perf.data
	has err 'each sample weighs the frequency'
	same "$(total_weight folded)" "$(perf script -i perf.data -F tid | grep -c '[0-9]')"
	total_is_that_of_perf_report
	has weighed '"unit":"events"'
}

test_lone_counter() {
	build truth gcc -O0 -fno-omit-frame-pointer
	perf_record -g -e cpu-clock:S ./truth split 0.05
	total_is_that_of_perf_report
}

test_directory_of_threads() {
	build truth
	perf_record --threads -z -F 997 --call-graph dwarf ./truth threads 0.2
	agrees_with_perf --tid
	total_is_that_of_perf_report
}

test_dwarf_beside_an_event_without_it() {
	build truth
	perf_record -e cpu-clock/call-graph=dwarf,freq=500/ -e task-clock/call-graph=fp,freq=4000/ ./truth split 0.3
	prec -q -i perf.data | pcollapse -q --event-filter cpu-clock/call-graph=dwarf,freq=500/ >folded
	split_is_right
}

test_two_builds_at_one_path_get_a_warning() {
	build corners
	build truth
	perf_record sh -c './truth split 0.1; mv corners truth; ./truth leaves'
	record -i perf.data
	has err 'truth: several files ran at this path'
}

test_binary_overwritten_after_the_recording_is_refused() {
	build corners
	build truth
	perf_record -B ./truth split 0.1
	sleep 0.05
	cp corners truth
	record -i perf.data
	has err 'truth: not using it'
}

test_tracepoint() {
	need_kernel_samples
	build truth
	perf_record -e sched:sched_switch -c 1 --call-graph dwarf ./truth sleep 0.2
	agrees_with_perf
	has found '^truth;main;sleeps;do_syscall_64;schedule [0-9]+$'
}

test_all_cpus() {
	need_kernel_samples
	build truth gcc -O0 -fno-omit-frame-pointer
	perf_record -a -g ./truth split 0.3
	perf script -i perf.data --no-inline 2>log | pcollapse -q --by-cpu >expected
	prec -q --no-inline -i perf.data | pcollapse -q --by-cpu >found
	same "$(total_weight found)" "$(total_weight expected)"
	diff <(grep ';truth;' expected | comparable) <(grep ';truth;' found | comparable)
	has found ';truth;.*;main;half;burn'
}

test_rebuilt_program_comes_from_the_cache_or_is_refused() {
	build truth
	perf_record -F 997 --call-graph dwarf ./truth split 0.3
	rm truth
	build truth gcc -O1
	record -i perf.data
	split_is_right
	rm -r .debug
	record -i perf.data
	has err 'not using .*/truth, whose build id differs'
	lacks folded burn
}

test_rebuilt_program_is_refused_without_a_build_id_too() {
	build truth
	perf_record -B --call-graph dwarf ./truth split 0.3
	mkdir root
	mv truth root/
	build truth gcc -O1
	record -i perf.data
	has err 'truth: not using it, as it is not the file that ran'
	lacks folded burn
	record -i perf.data --sysroot root
	share_is ';main;half;burn' 43 55
}

test_split_dwarf_beside_a_moved_program() {
	mkdir built
	(cd built && build truth gcc -gsplit-dwarf)
	perf_record -N --call-graph dwarf built/truth inline 0.2
	mv built root
	record -i perf.data --sysroot root
	share_is ';main;outer;inlined_a;inlined_b' 90
	dwo=$(echo root/*.dwo)
	rm "$dwo"
	mkfifo "$dwo"
	record -i perf.data --sysroot root
	share_is ';main;outer($|;)' 90
	has err 'a .dwo file is missing'
}

test_killed_perf() {
	build truth
	perf_record true
	rm perf.data
	# shellcheck disable=SC2016 # the inner shell's parent is perf
	run 137 perf record -q -F 997 --call-graph dwarf -o perf.data sh -c './truth split 0.5; kill -KILL $PPID'
	record -i perf.data
	has err 'perf was killed'
	has folded '^truth;_start;.*;main;half;burn'
}

test_the_start_time_is_known_with_a_clock() {
	local before=$EPOCHSECONDS
	build truth
	perf_record -k monotonic ./truth split 0.05
	record -i perf.data
	(($(meta start_time) / 1000000000 >= before && $(meta start_time) / 1000000000 <= EPOCHSECONDS))
	pcollapse --timeline samples >timed
	has timed '^# @UTC '
	perf_record ./truth split 0.05
	record -i perf.data
	lacks samples '"start_time"'
}
