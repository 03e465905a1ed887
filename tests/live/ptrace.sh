#!/bin/bash
# The ptrace sampler, as an ordinary user to whom a seccomp filter denies perf events; and --deep.
# shellcheck disable=SC2016 # the inner shells expand their own variables
source tests/live.sh

NEED_SAMPLER=need_ptrace

# Sets up a directory that the user may use, with these programs in it.
prepare() {
	local name
	need_ptrace
	if [[ ! -d $CACHE/bin ]]; then
		mkdir "$CACHE/bin"
		cp "$(command -v prec)" "$(command -v without_perf)" "$CACHE/bin"
	fi
	locked_in=("${NOBODY[@]}" "$CACHE/bin/without_perf" "$CACHE/bin/prec")
	for name; do
		[[ -f $CACHE/bin/$name ]] || (cd "$CACHE/bin" && build "$name")
		cp "$CACHE/bin/$name" .
	done
	chmod -R a+rX "$CACHE"
	chmod a+w .
}

keep_to_one_cpu() {
	locked_in=(taskset -c "$(first_cpu)" "${locked_in[@]}")
}

# trace PREC_ARGUMENT...: as record, but the stacks are weighed by time.
trace() {
	timeout 60 "${locked_in[@]}" "$@" >samples 2>err || fail "prec gave $?: $(cat err)"
	pcollapse samples >folded
}

# weight_is LEAST_MS MOST_MS
weight_is() {
	local ms=$(($(meta weight) / 1000000))
	((ms >= $1 && ms <= $2)) || fail "the samples weigh $ms ms, not $1 to $2"
}

is_traced() {
	! grep -q $'^TracerPid:\t0$' "/proc/$1/status"
}

is_untraced() {
	! grep -hs '^TracerPid' /proc/"$1"/task/*/status | grep -v $'\t0$' >/dev/null
}

has_state() {
	[[ $(sed 's/.*) \(.\).*/\1/' "/proc/$1/stat") == ["$2"] ]]
}

test_fallback_is_told_once_and_weighs_cpu_time() {
	prepare truth
	trace ./truth split 0.5
	split_is_right
	weight_is 460 540
	same "$(meta sampler)" ptrace
	has <(pcollapse --count samples 2>&1) '^pcollapse: --count bends the shares'
	same "$(grep -c 'perf events' err)" 1
	has err '^prec: perf events are denied.*; sampling with ptrace'
}

test_waiting_for_a_cpu_weighs_nothing() {
	prepare truth
	keep_to_one_cpu
	trace ./truth threads 0.4
	weight_is 330 440
	share_is '^worker_3;.*;work;burn' 8 16
}

test_both_denied() {
	prepare
	# In a sanitized prec, the leak check needs ptrace too.
	LSAN_OPTIONS=detect_leaks=0 run 125 without_perf --nor-ptrace prec touch started
	has err 'perf events are denied.*PERFMON.*ptrace fails too: cannot trace the program: .*SYS_PTRACE'
	[[ ! -e started ]] || fail "the program was started"
}

test_what_ptrace_cannot_do_is_refused() {
	local call words
	prepare
	for call in '-a' '-C 0' '-e page-faults'; do
		read -ra words <<<"$call"
		run 125 "${locked_in[@]}" "${words[@]}" touch started
		has err "^prec: ${words[0]} .*cannot work with ptrace alone, and perf events are denied"
	done
	for call in '--deep -a' '--deep --sampler perf' '--deep --call-graph dwarf,8192' \
		'--sampler ptrace -e cache-misses' '--sampler ptrace -F 20000'; do
		read -ra words <<<"$call"
		run 125 prec "${words[@]}" touch started
		has err '^prec: .*(--deep|ptrace)'
	done
	[[ ! -e started ]] || fail "the program was started"
}

test_exit_status() {
	prepare
	run 7 "${locked_in[@]}" sh -c 'exit 7'
	run 137 "${locked_in[@]}" sh -c 'kill -KILL $$'
	run 133 "${locked_in[@]}" sh -c 'ulimit -c 0; kill -TRAP $$'
	run 127 "${locked_in[@]}" ./missing
}

test_program_inherits_nothing() {
	local report='ls /proc/$$/fd; grep -E "^Sig(Blk|Ign)" /proc/self/status; cat /proc/self/limits; env | grep -v ^_='
	prepare
	ulimit -S -n 200
	"${NOBODY[@]}" sh -c "$report" >expected
	run 0 "${locked_in[@]}" -o samples sh -c "$report"
	diff expected out
}

test_signals_stops_children_and_blocked_threads() {
	local mode
	prepare traced
	for mode in signals stops blocked shared spawn; do
		run 0 timeout 60 "${locked_in[@]}" ./traced $mode
	done
}

test_frequent_signals_are_told() {
	need_ptrace
	gcc -O2 -pthread "$ROOT/tests/cross/workload.c" -o workload
	run 0 prec --sampler ptrace ./workload 100000 signal
	has err 'signals came so often'
	run 0 prec --sampler ptrace ./workload 100000
	lacks err 'came so often'
}

test_call_that_is_just_beginning_does_not_fail() {
	prepare traced
	trace -F 10000 ./traced entering
	share_is ';main;.*computes;burn' 80
}

test_calls_that_are_cut_short_are_finished() {
	local mode
	prepare cut_calls
	for mode in whole sources short timeout handled; do
		run 0 timeout 60 "${locked_in[@]}" -F 10000 ./cut_calls $mode
	done
}

test_call_that_is_being_finished_outlasts_prec() {
	local job
	prepare cut_calls
	"${locked_in[@]}" -o samples sh -c 'echo $$ >pid; ./cut_calls stalled; echo $? >status' 2>err &
	job=$!
	trap 'touch enough' EXIT
	eventually test -e ready
	kill -KILL $job
	eventually is_untraced "$(cat pid)"
	touch enough
	eventually test -s status
	same "$(cat status)" 0
}

test_time_in_calls_goes_to_their_callers() {
	prepare traced
	trace ./traced transfers
	share_is ';main;transfers;.*(read|getrandom)' 85
}

test_calls_that_wake_another_thread_are_not_blamed() {
	prepare traced
	keep_to_one_cpu
	trace ./traced handoff
	share_is ';burn' 75
}

test_unreadable_program_is_told() {
	prepare truth
	chmod 111 truth
	run 0 "${locked_in[@]}" ./truth split 0.1
	has err '^prec: truth is undumpable'
}

test_exec_from_a_second_thread() {
	prepare traced
	trace ./traced exec
	share_is '^exe;_start;.*;main;after_exec;burn' 70 95
}

test_libraries_that_come_and_go() {
	local name
	prepare corners
	for name in one two; do
		gcc -O2 -g -shared -fPIC -DWORK=plugin_$name "$PROGRAMS/plugin.c" -o $name.so
	done
	trace ./corners dlopen ./one.so ./two.so
	share_is ';main;call_plugin;.*plugin_one' 35 65
	share_is ';main;call_plugin;.*plugin_two' 35 65
}

# The time is in libc, so only the return addresses tell the two apart.
test_libraries_that_take_turns_among_many_mappings() {
	local name
	prepare mappings
	for name in one two; do
		gcc -O2 -g -shared -fPIC -DWORK=plugin_$name "$PROGRAMS/mappings.c" -o $name.so
	done
	trace ./mappings plugins
	share_is ';call_one;plugin_one' 25
	share_is ';call_two;plugin_two' 25
	share_is ';call_one;plugin_two|;call_two;plugin_one' 0 3
}

test_waits_in_libraries_that_take_turns() {
	local name
	prepare mappings
	for name in one two; do
		gcc -O2 -g -shared -fPIC -DSLEEP -DWORK=plugin_$name "$PROGRAMS/mappings.c" -o $name.so
	done
	trace --off-cpu ./mappings plugins
	share_is ';call_one;plugin_one|;call_two;plugin_two' 80
	need_perf_events
	prec --off-cpu --sampler perf --folded -o folded ./mappings plugins 2>err
	share_is ';call_one;plugin_one|;call_two;plugin_two' 80
}

test_generated_pages_cost_the_tracer_a_share_of_the_time() {
	local own tracer
	prepare mappings
	run 0 "${locked_in[@]}" -o samples ./mappings pages
	read -r own tracer <out
	((tracer < own)) || fail "the tracer ran for $tracer ns, and the program for $own"
}

test_other_call_graphs() {
	prepare
	build truth gcc -fno-omit-frame-pointer
	trace --call-graph fp ./truth deep 0.1
	share_is ';main;(descend;)+' 90
	share_is ";main;$(printf 'descend;%.0s' {1..299})" 60
	trace --call-graph fp,20 ./truth deep 0.1
	share_is '^truth;\[truncated\];' 80
	trace --call-graph none ./truth split 0.1
	share_is 'main' 0 0
	share_is '^truth;burn' 85
	trace --call-graph dwarf,8192 ./truth deep 0.1
	has err 'deeper than the 8192 bytes copied'
}

test_waits_are_named_too() {
	prepare truth
	trace --off-cpu ./truth sleep 0.3
	share_is '^truth;_start;.*;main;sleeps;' 85
}

test_ctrl_z_and_fg() {
	local job pid
	prepare
	set -m
	"${locked_in[@]}" -o samples sh -c 'trap "touch handled; kill -STOP $$" TSTP; echo $$ >pid
		while [ ! -e enough ]; do :; done; exit 4' 2>err &
	job=$!
	set +m
	eventually test -s pid
	pid=$(cat pid)
	kill -TSTP -- "-$job"
	# The handler runs although prec is stopped.
	eventually test -e handled
	eventually has_state "$pid" tT
	eventually has_state $job T
	touch enough
	kill -CONT -- "-$job"
	eventually test -e samples
	run 4 wait -f $job
}

test_child_that_outlives_the_program_is_let_go() {
	local pid
	prepare
	run 0 "${locked_in[@]}" -o samples sh -c 'sleep 20 & echo $!'
	pid=$(cat out)
	has err 'not followed: 1 '
	is_untraced "$pid"
	eventually has_state "$pid" S
	kill "$pid"
}

# start_server THREADS
start_server() {
	prepare traced
	need_to_attach
	[[ ! -e /proc/sys/kernel/yama ]] || locked_in=(without_perf prec)
	"${NOBODY[@]}" ./traced server "$1" &
	server=$!
	trap 'touch enough' EXIT
	eventually test -e ready
}

server_was_unharmed() {
	eventually is_untraced "$server"
	touch enough
	wait "$server"
}

test_attach_to_a_thousand_threads() {
	local with_few
	# On a busy machine the tracer waits for a CPU, and some time goes unsampled with any number.
	start_server 2
	trace -p $server --start-after 0.05 -d 0.8
	with_few=$(share ';burn_in_thread;burn')
	((with_few > 0))
	server_was_unharmed
	rm ready enough
	start_server 1000
	trace -p $server --start-after 0.05 -d 0.8
	share_is ';burn_in_thread;burn' $(((with_few + 1) / 2))
	share_is '\[truncated\]' 0 5
	server_was_unharmed
}

test_attach_to_one_thread() {
	start_server 1
	"${locked_in[@]}" -t $server -d 0.2 >samples 2>err
	lacks samples burn_in_thread
	server_was_unharmed
}

test_target_survives_any_kill() {
	local round job victim
	start_server 20
	for round in {1..12}; do
		"${locked_in[@]}" -q -p $server -F 10000 >/dev/null &
		job=$!
		((round < 5)) || eventually is_traced $server
		sleep "0.0$((round % 4))$round"
		victim=$job
		((round < 9)) || victim=$(sed -n 's/^TracerPid:\t//p' /proc/$server/status)
		((victim > 0))
		kill -KILL "$victim"
		wait $job || true
		eventually is_untraced $server
	done 2>/dev/null
	server_was_unharmed
}

test_tracer_outlasts_signals_to_the_whole_cgroup() {
	prepare truth
	trace sh -c 'tracer=$(sed -n "s/^TracerPid:\t//p" /proc/$$/status | grep -vx 0)
		for signal in HUP QUIT USR1 USR2 ALRM TSTP 40; do kill -$signal $tracer; done; ./truth split 0.2'
	lacks err 'ended early'
	share_is ';main;half;burn' 30
}

test_samples_outlast_the_tracer() {
	prepare truth
	trace sh -c './truth split 0.1; sleep 0.1; kill -KILL $(sed -n "s/^TracerPid:\t//p" /proc/$$/status | grep -vx 0); sleep 0.1'
	has err 'sampling ended early'
	has folded '"partial":'
	share_is ';main;half;burn' 30
}

test_process_with_a_tracer_is_refused() {
	local job
	start_server 1
	"${locked_in[@]}" -q -p $server >/dev/null &
	job=$!
	eventually is_traced $server
	run 125 "${locked_in[@]}" -p $server
	has err "cannot trace $server: process [0-9]+ traces it already"
	kill $job
	wait $job
	server_was_unharmed
}

test_leak_sanitizer_still_checks() {
	local flags words
	prepare
	unset ASAN_OPTIONS LSAN_OPTIONS
	for flags in -fsanitize=leak '-fsanitize=address -static-libasan'; do
		read -ra words <<<"$flags"
		build traced gcc -O0 "${words[@]}"
		"${NOBODY[@]}" ./traced leak 2>err || skip "the sanitizer does not work here: $(head -n 1 err)"
		trace ./traced leak
		has err '^prec: ./traced has LeakSanitizer'
		share_is ';burn_in_thread;burn' 20
	done
	run 1 timeout 60 "${locked_in[@]}" sh -c 'LEAK=1 ASAN_OPTIONS=symbolize=0 ./traced leak'
	has err '^prec: traced has LeakSanitizer'
	has err 'detected memory leaks'
}

test_debugger_keeps_its_children() {
	prepare
	build traced gcc -DWITH_PTRACE
	run 0 "${locked_in[@]}" ./traced debugger
	has err '^prec: ./traced can use ptrace itself'
}

test_setuid_is_told_before_the_run() {
	prepare
	need_root
	[[ $(findmnt -no OPTIONS -T .) != *nosuid* ]] || skip "this file system ignores setuid"
	cp "$(type -P echo)" say
	chown 65533 say
	chmod 4555 say
	run 0 "${locked_in[@]}" ./say hello
	has <(grep -B 1 -x hello err) '^prec: ./say is setuid'
	run 0 "${locked_in[@]}" sh -c './say; ./say'
	same "$(grep -c '^prec: say is setuid' err)" 1
}

test_deep_reaches_main_and_is_suggested() {
	prepare truth
	prec --deep ./truth deep 0.2 >samples 2>err
	pcollapse samples >folded
	same "$(meta truncated)" 0
	same "$(grep -c '^truth;_start;.*;main;descend' folded)" "$(grep -c descend folded)"
	share_is ";main;$(printf 'descend;%.0s' {1..300})burn" 75
	lacks err 'deep$'
	need_perf_events
	build large_frame
	record ./large_frame return 0.2 500
	has err 'record with --deep$'
}

test_deep_crosses_signal_stacks() {
	prepare corners traced
	trace --deep ./corners altstack
	share_is '^corners;_start;.*;main;signal_on_other_stack;.*;on_signal;burn' 95
	trace --deep ./traced nested
	share_is '^traced;_start;.*;main;with_stack_inside;.*;on_signal;burn' 90
}

test_deep_recursion_up_to_what_the_tools_read() {
	prepare traced
	trace --deep -F 100 ./traced recursion 30000
	same "$(meta truncated)" 0
	same "$(grep -m 1 ';in_thread;.*;burn' folded | tr ';' '\n' | grep -c '^recurse$')" 30000
	trace --deep -F 100 ./traced recursion 120000
	has err 'stacks of 100000 frames at most'
	has folded '^traced;\[truncated\];recurse;recurse;'
}
