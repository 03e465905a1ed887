#!/bin/bash
# A profile adds up to the CPU time that the kernel counted, with each command's share right.
# shellcheck source=tests/live.sh
source "$ROOT/tests/live.sh"

# One long program and many short ones. The shell's own account of them is left in "times".
write_script() {
	cached truth
	cp /bin/true short
	cat >script <<-'END'
		#!/bin/bash
		[[ -z ${1:-} ]] || { until [[ -e go ]]; do sleep 0.05; done; }
		times >times
		./truth split 0.4 >/dev/null
		times >>times
		for ((i = 0; i < 800; i++)); do ./short; done
		times >>times
		[[ -z ${1:-} ]] || { : >done; exec sleep 100; }
	END
	chmod +x script
	chmod a+w .
}

# Checks the stream in "samples" against "times", whose lines are the shell's and the children's in turn.
adds_up() {
	local total long short
	read -r total long short < <(tr 'ms' '  ' <./times | awk '{ ms[NR] = 1000 * (60 * ($1 + $3) + $2 + $4) } END {
		all = ms[5] + ms[6] - ms[1] - ms[2]
		printf "%d %d %d\n", all, 100 * (ms[4] - ms[2]) / all + 0.5, 100 * (ms[6] - ms[4]) / all + 0.5 }')
	pcollapse samples >folded
	share_is '^truth;' $((long - 5)) $((long + 5))
	share_is '^short;' $((short - 5)) $((short + 5))
	weighs_about "$total"
}

# weighs_about MILLISECONDS: within 5%, and a few of /proc's ticks.
weighs_about() {
	local drawn=$(($(total_weight folded) / 1000000)) slack=$(($1 / 20 + 30))
	((drawn >= $1 - slack && drawn <= $1 + slack)) || fail "the profile has $drawn ms, and not $1"
}

test_short_processes_have_their_share_and_stacks() {
	need_kernel_samples
	write_script
	prec -o samples ./script
	adds_up
	share_is '^short;(_start|.*_execve);' 5
	share_is '^short;\[unsampled\]$' 1
	lacks folded '\[system\]'
	same "$(awk '/ cpu-clock: $/ { print $(NF - 1) }' samples | sort -u)" 1003009
}

test_short_processes_of_an_ordinary_user() {
	write_script
	need_ordinary_user
	as_user ./prec -o samples ./script
	adds_up
	share_is '^short;\[system\]$' 5
}

test_short_processes_under_ptrace() {
	NEED_SAMPLER=need_ptrace write_script
	prec --sampler ptrace -o samples ./script
	adds_up
}

test_short_processes_in_a_raw_recording() {
	write_script
	prec --raw -o data ./script
	prec -i data >samples
	adds_up
	has folded '^short;\[unsampled\] '
}

test_short_processes_of_a_running_shell() {
	write_script
	background ./script wait
	prec -p "$pid" -o samples sh -c ': >go; until [ -e done ]; do sleep 0.05; done'
	adds_up
}

# The kernel fills the buffer, so nearly all of the time is its own.
test_system_time_of_an_ordinary_user() {
	local user system
	need_perf_events
	need_ordinary_user
	as_user ./prec bash -c 'dd if=/dev/urandom of=/dev/null bs=1M count=300 2>/dev/null; times' \
		>samples 2>err
	read -r user system < <(sed -n '2 { s/0m//g; s/[s.]//g; p }' err)
	pcollapse samples >folded
	share_is '^dd;\[system\]$' 85
	weighs_about $((10#$user + 10#$system))
	same "$(meta unseen_system_time)" "$(grep -F '[system]' folded | total_weight -)"
	preport folded >table
	has table '  \[system\]$'
	lacks table '  dd$'
}

test_system_time_is_drawn_while_the_thread_runs() {
	need_perf_events
	need_ordinary_user
	as_user ./prec -d 1 timeout 1.2 dd if=/dev/urandom of=/dev/null bs=1M >samples || true
	pcollapse --range 0,0.7 samples >folded
	share_is '^dd;\[system\]$' 80
}

test_long_program_has_no_marker() {
	cached truth
	record ./truth split 0.6
	share_is '\[(unsampled|system)\]' 0 3
}

test_user_time_alone_when_asked_for() {
	write_script
	prec -e cpu-clock:u -o samples ./script
	lacks samples '\[(unsampled|system)\]'
}

test_time_of_a_child_that_was_left_out_is_not_drawn() {
	cached truth
	background sh -c './truth split 0.5; : >done; exec sleep 100'
	eventually pgrep -P "$pid" -x truth
	prec -p "$pid" --no-children -o samples sh -c 'until [ -e done ]; do sleep 0.05; done'
	(($(meta samples) < 20)) || fail "$(meta samples) samples of an idle shell"
}

# Two programs that share one CPU each wait for as long as the other runs.
test_waiting_for_a_cpu_is_counted() {
	local cpu
	cached truth
	cpu=$(sed -n 's/^Cpus_allowed_list:\s*\([0-9]*\).*/\1/p' /proc/self/status)
	record taskset -c "$cpu" sh -c './truth split 0.5 & ./truth split 0.5; wait'
	(($(meta runnable_time) > $(meta weight) / 3)) || fail "$(tail -n 1 samples)"
	pcollapse samples | preport >table
	lacks table 'waiting for a CPU'
}
