#!/bin/bash
# --wall and --off-cpu: where threads wait, and for how long.
source tests/live.sh

# As record, but the stacks are weighed by time.
record_waits() {
	prec "$@" >samples 2>err || fail "prec failed: $(cat err)"
	fold_user_frames
}

# ms_are REGEX LEAST MOST: the time of the stacks that match. Load can only lengthen it.
ms_are() {
	local found
	found=$(PATTERN=$1 awk '!/^#/ {
		weight = $NF; sub(/ [0-9]+$/, "")
		if ($0 ~ ENVIRON["PATTERN"]) sum += weight
	} END { printf "%d\n", sum / 1e6 }' folded)
	((found >= $2 && found <= $3)) ||
		fail "$1 has $found ms, not $2 to $3:"$'\n'"$(cut -c 1-300 folded | head -n 30)"
}

# adds_up THREADS: the graph and the metadata's gaps make each thread's wall time, within 12%.
adds_up() {
	local key value sum=0 wall=$(($1 * $(meta duration)))
	for key in weight runnable_time unseen_wait_time unseen_system_time unsampled_time; do
		value=$(meta $key)
		sum=$((sum + ${value:-0}))
	done
	((sum > wall * 88 / 100 && sum < wall * 112 / 100)) ||
		fail "$sum ns are accounted for, not $wall: $(tail -n 1 samples)"
}

is_half_and_half() {
	share_is '^truth;_start;.*;main;computes;burn' 43 57
	share_is '^truth;_start;.*;main;sleeps;usleep;.*;\[off-cpu\]$' 43 57
	share_is ';sleeps;.*[^]]$|\[truncated\]' 0 3
	adds_up 1
}

# start_waiting MODE SECONDS THREADS: sets pid.
start_waiting() {
	need_to_attach
	background ./waiting "$@"
	eventually grep -q ready out
}

test_wall_is_half_and_half_in_every_tool() {
	cached truth
	record_waits --wall ./truth sleep 0.6
	is_half_and_half
	same "$(meta event | cut -d : -f 1) $(meta unit)" "wall-clock ns"
	same "$(meta weight)" "$(total_weight folded)"
	same "$(meta uneven folded)" ""
	has err ' ms blocked, [0-9]+ ms running'
	pflame folded >flame.svg
	has flame.svg '<title>\[off-cpu\] \([0-9]+ ms, [0-9.]+%\)</title><rect [^>]*fill="#7cc0f0"'
	preport folded >report 2>&1
	has report 'is off-CPU'
	run 0 pcollapse --count samples
	has err '--count weighs a long wait like a short one'
}

test_off_cpu_shows_only_waits() {
	cached truth
	record_waits --off-cpu ./truth sleep 0.4
	same "$(grep -Evc '^#|;\[off-cpu\] [0-9]+$' folded)" 0
	ms_are ';main;sleeps;' 170 260
	same "$(meta event) $(meta unit)" "off-cpu ns"
	lacks err 'system time|unsampled: .* of CPU time'
}

test_ordinary_user() {
	cached truth
	need_ordinary_user
	as_user ./prec --wall ./truth sleep 0.6 >samples 2>err
	fold_user_frames
	is_half_and_half
	same "$(meta event)" wall-clock:u
	cached waiting
	# shellcheck disable=SC2016 # the inner shell expands it
	as_user sh -c './waiting idle 60 >&2 & exec ./prec --off-cpu -p $! --start-after 0.2 sh -c "sleep 0.4; kill $!"' >samples 2>err
	fold_user_frames
	share_is '^waiting;_start;.*;main;polls;epoll_wait;\[off-cpu\]$' 80
}

test_without_perf_events() {
	cached truth
	need_ordinary_user
	as_user ./without_perf ./prec --wall ./truth sleep 0.6 >samples 2>err
	fold_user_frames
	is_half_and_half
	same "$(meta sampler)" ptrace
}

test_waiting_for_a_cpu_is_told_apart() {
	cached waiting
	need taskset
	record_waits --wall taskset -c "$(first_cpu)" ./waiting busy 0.5 4
	ms_are ';computes.*\[off-cpu\]' 0 30
	(($(meta runnable_time) > 1000000000)) || fail "$(tail -n 1 samples)"
	has err 'of waiting for a CPU not shown'
	pflame folded >flame.svg
	has flame.svg 'of waiting for a CPU is not shown'
}

frames_are_found() {
	build waiting "$@"
	record_waits --off-cpu --no-inline "${options[@]}" ./waiting frames 0.25
	local stack
	for stack in plain pushes_arguments\;takes_many has_large_frame switches\;plain; do
		ms_are "^waiting;_start;.*;main;frames;$stack;\[off-cpu\]$" 25 150
	done
	# The stack under it is full of the frames of calls that have returned.
	ms_are '^waiting;\[truncated\];allocates;\[off-cpu\]$' 25 150
	lacks folded decoy
	has err 'truncated in .*/waiting: the kernel hides a blocked thread.s frame pointer'
}

options=()
test_frame_pointers_gcc() { frames_are_found gcc -fno-omit-frame-pointer -fstack-clash-protection; }
test_frame_pointers_clang() { frames_are_found clang -fno-omit-frame-pointer -fstack-clash-protection; }
test_unoptimised() { frames_are_found gcc -O0 -fno-omit-frame-pointer; }

test_frame_pointers_with_libunwind() {
	need_libunwind
	options=(--unwinder libunwind)
	frames_are_found gcc -fno-omit-frame-pointer
}

test_call_graph_and_deep() {
	cached waiting
	record_waits --off-cpu ./waiting deep 0.1
	share_is '^waiting;\[truncated\];descend;' 80
	record_waits --off-cpu --deep ./waiting deep 0.1
	share_is '^waiting;_start;.*;main;deep;descend;' 80
	record_waits --wall --call-graph fp ./waiting vforks 0.1
	share_is ';main;vforks;.*\[off-cpu\]$' 80
	record_waits --wall --call-graph none --no-inline ./waiting deep 0.1
	share_is '^waiting;descend;\[off-cpu\]$' 80
}

test_waits_shorter_than_the_period() {
	cached waiting
	record_waits --wall -F 2000 ./waiting brief 2.5
	local expected
	expected=$(grep -E '^[0-9]+$' err)
	adds_up 1
	grep -E ';(longer|shorter);timed_nap;nap;\[off-cpu\]' folded >naps
	mv naps folded
	# The program's own figure includes any waiting for a CPU, which evens the two out.
	share_is ';longer;' $((expected - 12)) 90
}

test_uninterruptible_and_stopped() {
	cached waiting
	record_waits --off-cpu ./waiting vforks 0.2
	ms_are '^waiting;_start;.*;main;vforks;_*vfork;\[off-cpu\]$' 150 600
	for sampler in perf ptrace; do
		record_waits --off-cpu --sampler $sampler ./waiting stops 0.25
		ms_are '^waiting;_start;.*;main;stops;.*raise;.*\[off-cpu\]$' 100 600
	done
}

test_page_fault() {
	cached waiting
	./waiting faults 0 || skip "userfaultfd is not allowed"
	record_waits --off-cpu ./waiting faults 0.2
	ms_are ';start_thread;touches;\[off-cpu\]$' 100 600
}

test_kernel_frames() {
	need_kernel_samples
	[[ -n $(cat /proc/self/stack 2>/dev/null) ]] || skip "this user may not read kernel stacks"
	prec --off-cpu sleep 0.1 | pcollapse --kernel >folded
	share_is '^sleep;.*nanosleep;.*sys_[a-z_]*nanosleep[^;]*_\[k\];.*\[off-cpu\]$' 80
}

children_are_followed() {
	need_perf_events
	prec --folded --off-cpu --sampler "$1" sh -c 'sleep 0.2 | cat; exec sleep 0.2' >folded
	ms_are '^sh;.*wait.*\[off-cpu\]$' 150 600
	ms_are '^cat;.*read.*\[off-cpu\]$' 120 600
	ms_are '^sleep;.*nanosleep.*\[off-cpu\]$' 300 600
	share_is '\[truncated\]' 0 2
}

test_children_and_exec() { children_are_followed perf; }
test_children_and_exec_under_ptrace() { children_are_followed ptrace; }

test_exec_by_a_second_thread() {
	cached waiting
	record_waits --off-cpu ./waiting execs 60 1
	ms_are '^waiting;.*;start_thread;execs;nap;\[off-cpu\]$' 150 600
}

test_start_after_and_duration() {
	cached waiting
	record_waits --wall --no-inline --start-after 0.1 -d 0.2 ./waiting idle 0.8 2
	share_is ';idles;.*\[off-cpu\]$' 55 78
	adds_up 3
}

test_a_thousand_threads_that_never_wake() {
	cached waiting
	start_waiting idle 60 1000
	# The files of only some threads can be kept open.
	(ulimit -n $((2 * 1001 * $(getconf _NPROCESSORS_CONF) + 500)) || true; record_waits --wall -p $pid -d 0.3)
	share_is ';idles;.*pause;\[off-cpu\]$' 99
	adds_up 1001
	(($(meta samples) < 3000)) || fail "$(meta samples) samples"
}

test_one_thread() {
	cached waiting
	start_waiting idle 60 3
	record_waits --off-cpu -t $pid -d 0.2
	share_is '^waiting;_start;.*;main;polls;epoll_wait;\[off-cpu\]$' 100
	adds_up 1
}

test_a_wait_is_not_interrupted() {
	cached waiting
	start_waiting idle 60 1
	record_waits --wall -p $pid -d 0.1
	share_is ';main;polls;epoll_wait;\[off-cpu\]$' 45 55
	without_perf prec --off-cpu -p $pid -d 0.1 >samples 2>err || skip "$(cat err)"
	fold_user_frames
	share_is ';main;polls;epoll_wait;\[off-cpu\]$' 45 55
	kill $pid
	# It would have exited with 1 on EINTR.
	wait $pid || same $? 143
}

test_saved_raw_and_read_later() {
	cached truth
	prec --raw --wall -o data ./truth sleep 0.6 2>err || fail "$(cat err)"
	record_waits -i data
	is_half_and_half
	same "$(meta event | cut -d : -f 1) $(meta unit)" "wall-clock ns"
}

test_refusals() {
	refused() {
		run 125 prec "${@:2}" touch started
		has err "$1"
	}
	refused '--wall weighs by time, and -e by events' --wall -e page-faults
	refused '--off-cpu weighs by time, and -c by events' --off-cpu -c 100000
	refused 'cannot go with -C' --wall -C 0
	refused 'name the processes with -p' --off-cpu -a
	refused 'give it or --off-cpu' --wall --off-cpu
	[[ ! -e started ]] || fail "the program was started"
}

test_a_process_that_may_not_be_read() {
	need_root
	cached waiting
	start_waiting idle 60 0
	need_ordinary_user
	run 125 as_user ./prec --wall -p $pid -d 0.1
	has err "may not see where process $pid waits: .*use sudo"
}

test_kernel_whose_scheduler_statistics_are_all_zeros() {
	need unshare
	need_ptrace
	echo '0 0 0' >zeros
	local hide='mount --bind zeros /proc/$$/task/$$/schedstat && exec "$@"'
	unshare -rm sh -c "$hide" - true 2>log || skip "no namespaces: $(cat log)"
	run 125 unshare -rm sh -c "$hide" - prec --wall true
	has err 'use a kernel with CONFIG_SCHED_INFO'
}

test_a_range_inside_a_wait_is_full() {
	local sampler before=$EPOCHSECONDS
	need_perf_events
	need_ptrace
	for sampler in perf ptrace; do
		prec -q --raw --wall --sampler $sampler -o raw.data sleep 0.8
		prec -q -i raw.data >samples
		pcollapse --range 0.4,0.5 samples >folded
		same "$(total_weight folded)" 100000000
		(($(meta start_time) / 1000000000 >= before && $(meta start_time) / 1000000000 <= EPOCHSECONDS))
	done
}

# Polls of many threads come late, and a wait starts before the poll that finds it.
test_no_wait_outlasts_the_recording() {
	need_perf_events
	cached waiting
	prec -q --wall -o samples ./waiting idle 0.5 1000 >/dev/null
	lacks samples '^:[0-9]+ '
	awk -v end="$(($(meta time_origin) + $(meta duration)))" '/ wall-clock: $/ && $(NF - 2) * 1e9 + $(NF - 1) > end + 3e7' samples >late
	lines_are late
}
