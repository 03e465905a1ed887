#!/bin/bash
# prec -p, -t, -a and -C through perf events, on processes that the tests start.
# shellcheck source=tests/live.sh
source "$ROOT/tests/live.sh"

# Every fault is a sample, and each thread of "attached" takes two in touch().
EXACT=(-e faults:u -c 1 --call-graph none)
# A command for prec to run beside the target: it lets that work, and ends when it has.
LET_IT_WORK=(sh -c 'sleep 0.1; : >go; until [ -e done ]; do sleep 0.02; done')

start_attached() {
	cached attached gcc -ldl
	background ./attached "$@"
	eventually test -e ready
}

runs_truth() {
	[[ $(cat "/proc/$pid/comm") == truth ]]
}

start_truth() {
	cached truth
	background "$@" ./truth split 100
	eventually runs_truth
}

# Prints, for each number of samples in touch() that some thread has, "THREADS SAMPLES".
touches_by_thread() {
	pcollapse --count --tid samples | awk '/;touch [0-9]+$/ { threads[$NF]++ }
		END { for (samples in threads) print threads[samples], samples }'
}

need_descriptors() {
	local limit needed=$(($1 * $(getconf _NPROCESSORS_CONF) + $1 + 200))
	limit=$(ulimit -Hn)
	[[ $limit == unlimited ]] || ((limit >= needed)) || skip "ulimit -Hn is below $needed"
}

need_whole_machine() {
	need_perf_events
	need_root
}

test_running_process_has_names_and_whole_stacks_and_runs_on() {
	start_truth
	record -p "$pid" -d 0.3
	share_is '^truth;_start;.*;main;half;burn' 90
	same "$(meta command)" './truth …'
	kill -0 "$pid"
}

test_thousand_threads_beyond_the_soft_limit_of_descriptors() {
	need_descriptors 1001
	start_attached crowd 1000
	ulimit -Sn 256
	record -p "$pid" "${EXACT[@]}" "${LET_IT_WORK[@]}"
	same "$(touches_by_thread)" '1000 2'
}

test_too_few_descriptors_is_a_clear_error() {
	local limit=$((100 + $(getconf _NPROCESSORS_CONF)))
	start_attached crowd 200
	ulimit -n "$limit"
	run 125 prec -p "$pid" touch ran
	has err "^prec: sampling 201 threads on [0-9]+ CPUs takes about [0-9]+ file descriptors, and the limit is $limit; raise ulimit -Hn"
	[[ ! -e ran ]]
}

test_threads_born_while_attaching_are_sampled_once() {
	need_descriptors 1600
	start_attached births
	record -p "$pid" "${EXACT[@]}" "${LET_IT_WORK[@]}"
	same "$(touches_by_thread)" "$(cat 'done') 2"
}

test_threads_born_before_a_late_start_are_sampled_once() {
	need_descriptors 3200
	start_attached births
	# shellcheck disable=SC2016
	record -p "$pid" --start-after 0.01 "${EXACT[@]}" sh -c 'sleep 0.3; exec "$@"' - "${LET_IT_WORK[@]}"
	same "$(touches_by_thread)" "$(cat 'done') 2"
}

test_child_forked_later_has_its_parents_names() {
	start_attached forks
	record -p "$pid" "${EXACT[@]}" "${LET_IT_WORK[@]}"
	has folded '^attached;touch [23]$'
}

test_process_whose_first_thread_has_ended() {
	start_attached orphan
	record -p "$pid" -d 0.2
	share_is '^attached;.*start_thread;survive' 95
	rm attached
	record -p "$pid" -d 0.2
	share_is '^attached;.*start_thread;survive' 95
}

test_one_thread_alone_with_code_that_another_loads() {
	need gcc
	gcc -O2 -g -shared -fPIC "$PROGRAMS/plugin.c" -o plugin.so
	start_attached plugin
	record -t "$(cat ready)" "${LET_IT_WORK[@]}"
	share_is ';run_plugin;plugin_enter;plugin_work' 90
	same "$(grep -ao '^attached [0-9]*/[0-9]*' samples | sort -u)" "attached $pid/$(cat ready)"
}

test_one_thread_of_many_needs_few_descriptors() {
	start_attached crowd 400
	ulimit -n $((100 + 4 * $(getconf _NPROCESSORS_CONF)))
	run 0 prec -t "$pid" -d 0.05
	has err "cannot follow the process's other threads"
}

test_late_start_in_a_started_program_knows_its_children() {
	cached truth
	record --start-after 0.5 -d 0.2 sh -c './truth inline 0.01; timeout 1.2 ./truth split 100; true'
	share_is '^truth;_start;.*;main;half;burn' 90
	lacks folded 'outer'
}

test_start_that_never_comes_is_not_blamed_on_the_program() {
	need_perf_events
	run 0 prec --start-after 100 true
	has err 'ended before --start-after'
	lacks err 'hardly'
}

test_chosen_cpus_only() {
	local cpus
	read -ra cpus < <(awk -F '[^0-9]+' '/^Cpus_allowed_list/ { print $2, $NF }' /proc/self/status)
	((cpus[0] != cpus[1])) || skip "there is only one CPU"
	start_truth taskset -c "${cpus[0]}"
	record -p "$pid" -C "${cpus[0]}" -d 0.2
	share_is ';main;half;burn' 90
	prec -p "$pid" -C "${cpus[1]}" -d 0.1 >samples 2>err
	same "$(meta samples)" 0
	has err 'hardly ran on those CPUs'
}

test_whole_machine_names_processes_that_were_there() {
	need_whole_machine
	start_truth
	prec -q -a -d 0.3 -F 199 >all
	awk -v RS= -v ORS='\n\n' -v own="truth $pid/" 'index($0, own)' all | pcollapse --count >folded
	share_is '^truth;_start;.*;main;half;burn' 90
	# Whether a CPU was idle is not up to the test.
	lacks all '^:0 '
}

test_what_a_user_may_not_sample_is_a_clear_error() {
	need_whole_machine
	start_truth
	need_ordinary_user
	run 125 as_user ./prec -p "$pid" -d 1
	has err "^prec: process $pid belongs to another user \(uid 0\); run prec with sudo"
	run 125 as_user ./prec -a -d 1
	has err "^prec: -a and -C sample other users' processes too, which kernel.perf_event_paranoid 2 forbids"
}

test_ordinary_user_attaches_to_their_own_process() {
	cached truth
	need_ordinary_user
	# shellcheck disable=SC2016
	as_user sh -c './truth split 100 & sleep 0.1; ./prec -p $! -d 0.2; kill $!' >samples
	pcollapse --count samples >folded
	share_is '^truth;_start;.*;main;half;burn' 90
}

# An idle parent, with a busy child called "truth" and a busy grandchild called "worker".
start_family() {
	cached truth
	cp truth worker
	# shellcheck disable=SC2016
	background setsid sh -c './truth split 100 & echo $! >pids
		sh -c "./worker split 100 & echo \$! >>pids; wait" & wait'
	trap 'kill -- "-$pid" 2>/dev/null || true' EXIT
	eventually family_runs
}

family_runs() {
	[[ -e pids && $(xargs -I '{}' cat '/proc/{}/comm' <pids | sort | xargs) == 'truth worker' ]]
}

existing_children_are_sampled() {
	start_family
	record --sampler "$1" -p "$pid" -d 0.5
	has folded '^truth;_start;.*;main;half;burn'
	has folded '^worker;_start;.*;main;half;burn'
	share_is ';main;half;burn' 85
	record --sampler "$1" -p "$pid" -d 0.2 --wall
	has folded '^worker;_start;.*;main;half;burn'
	has folded '^sh;.*\[off-cpu\]'
	prec --sampler "$1" -p "$pid" -d 0.2 --no-children >samples 2>err
	same "$(meta samples)" 0
}

test_existing_children_are_sampled() {
	need_to_attach
	existing_children_are_sampled perf
}

test_existing_children_are_sampled_under_ptrace() {
	need_to_attach
	NEED_SAMPLER=need_ptrace existing_children_are_sampled ptrace
}

test_child_of_another_user_is_left_out_with_a_warning() {
	need_root
	cached truth
	need_ordinary_user
	# shellcheck disable=SC2016
	background setsid sh -c './truth split 100 & exec "$@" ./truth split 100' - "${NOBODY[@]}"
	trap 'kill -- "-$pid" 2>/dev/null || true' EXIT
	eventually runs_truth
	as_user ./prec -p "$pid" -d 0.2 >samples 2>err
	has err '^prec: leaving out 1 of the children'
	same "$(grep -ao '^truth [0-9]*' samples | sort -u)" "truth $pid"
}

test_attaching_to_its_own_shell_leaves_prec_out() {
	cached truth
	# shellcheck disable=SC2016
	sh -c './truth split 100 & sleep 0.1; prec -q -p $$ -d 0.3; kill $!' >samples
	has samples '^truth '
	lacks samples '^prec '
}
