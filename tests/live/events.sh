#!/bin/bash
# prec -e, -c, --list-events and --stat.
# shellcheck source=tests/live.sh
source "$ROOT/tests/live.sh"

need_no_pmu() {
	need_perf_events
	prec --list-events >listed 2>/dev/null
	! grep -q ' hardware' listed || skip "this machine has a PMU"
}

need_tracepoints() {
	need_perf_events
	prec --list-events >listed 2>/dev/null
	grep -q '^sched:sched_process_exec ' listed || skip "this user has no tracepoints"
}

need_perf() {
	need perf
	perf stat -e faults:u true 2>/dev/null || skip "perf does not run here"
}

# between VALUE LEAST MOST
between() {
	(($1 >= $2 && $1 <= $3)) || fail "$1 is not between $2 and $3"
}

# weight_in FUNCTION: in the file "weights".
weight_in() {
	grep ";$1" weights >part || true
	total_weight part
}

# counted NAME [FILE]: the whole part of its row's number.
counted() {
	awk -v name="$1" '/^ / && ($2 == name || $3 == name) { gsub(/,|\..*/, "", $1); print $1; exit }' "${2:-err}"
}

test_faults_by_period_weigh_what_happened() {
	cached truth
	record -e page-faults:u -c 200 ./truth faults
	pcollapse samples >weights
	between "$(weight_in touch_many)" 28500 31500
	between "$(weight_in touch_few)" 8500 11500
	same "$(meta event weights) $(meta unit weights)" 'page-faults:u events'
	lacks err unsampled
}

test_faults_by_frequency_weigh_their_periods() {
	cached truth
	record -e faults -F 2000 ./truth faults
	pcollapse samples >weights
	between "$(total_weight weights)" 30000 50000
	between "$(meta samples)" 20 10000
}

test_oprofile_specification_sets_period_and_levels() {
	cached truth
	record -e page-faults:0x190:0:0:1 ./truth faults
	same "$(grep -a '^truth ' samples | cut -d ' ' -f 5- | sort -u)" '400 page-faults:u: '
}

test_several_events_are_never_added_up() {
	cached truth
	record -e task-clock:u,major-faults:u -e faults/period=100/u ./truth split 0.1
	has err '^prec: [0-9]+ samples \([0-9]+ of task-clock:u, [0-9]+ of major-faults:u, [0-9]+ of faults:u\)'
	same "$(meta weight)$(meta unit)$(meta event)" ''
	lacks err unsampled
}

# The faults of the program's start come before the first tick of the clock.
test_pcollapse_keeps_the_event_named_first() {
	cached truth
	prec -q -e cpu-clock:u,faults/period=1/u ./truth split 0.05 >samples
	same "$(grep -am 1 '^truth ' samples | cut -d ' ' -f 6)" 'faults:u:'
	pcollapse samples >folded 2>err
	has err 'kept cpu-clock:u .* left out faults:u'
	same "$(meta event folded) $(meta unit folded) $(meta first_event folded)" 'cpu-clock:u ns '
	pcollapse --event-filter faults:u samples >folded
	same "$(meta event folded) $(meta unit folded)" 'faults:u events'
	prec -q --folded -e cpu-clock:u,faults/period=1/u ./truth split 0.05 >folded
	same "$(meta event folded)" 'cpu-clock:u'
	sed 's/"first_event":"cpu-clock:u"/"first_event":"cs"/' samples >other
	run 1 pcollapse other
	has err "no sample is of the event 'cs'; the input has .*faults:u.*--event-filter"
}

test_event_given_twice_is_sampled_once() {
	cached truth
	record -e faults:u,faults:u -c 200 ./truth faults
	has err 'faults:u is given more than once'
	between "$(meta weight)" 38000 42000
}

test_tracepoint_samples_every_occurrence() {
	need_tracepoints
	record -e 'sched:sched_process_ex[e]?' sh -c 'env true; true'
	same "$(meta event) $(meta samples)" 'sched:sched_process_exec 3'
}

test_without_a_pmu_cycles_fall_back_and_others_say_why() {
	need_no_pmu
	cached truth
	record -e CPU_CLK_UNHALTED:100000 ./truth split 0.05
	has err 'no PMU that samples cycles, so the cpu-clock timer stands in'
	same "$(meta event) $(meta unit)" 'cpu-clock ns'
	has samples ' 1003009 cpu-clock'
	run 125 prec -e cache-misses touch ran
	has err "^prec: cannot sample cache-misses: it needs the CPU's performance counters .* offers none"
	[[ ! -e ran ]]
}

test_without_perf_events_cycles_fall_back_too() {
	cached truth
	without_perf prec -e cycles -c 100000 ./truth split 0.05 >samples 2>err
	has err 'ptrace cannot count cycles'
	same "$(meta event) $(meta sampler)" 'cpu-clock ptrace'
	without_perf prec -e cycles:u true >samples 2>err
	has err 'cannot leave out time in the kernel'
	without_perf prec -e task-clock/freq=50/ ./truth split 0.1 >samples 2>err
	same "$(meta event)" task-clock
	(($(meta samples) < 50))
	run 125 without_perf prec -e cpu-clock:k true
}

test_wrong_event_or_rate_stops_everything() {
	need_perf_events
	run 125 prec -e faults,cylces -o samples touch ran
	has err "^prec: -e cylces: no event is called 'cylces'; prec --list-events"
	run 125 prec -c 100 -o samples touch ran
	has err '^prec: the period of cpu-clock is in nanoseconds, and 100 is below'
	run 125 prec -e faults -F 5000000 -o samples touch ran
	has err "^prec: -F 5000000 is above this kernel's limit"
	[[ ! -e ran && ! -e samples ]]
}

test_ordinary_user_is_told_which_events_need_the_kernel() {
	need_perf_events
	need_ordinary_user
	as_user ./prec --list-events >listed
	has listed '^page-faults +software, user code only$'
	lacks listed '^context-switches'
	run 125 as_user ./prec -e cs true
	has err '^prec: cannot sample cs: it needs the right to see the kernel'
	run 125 as_user ./prec -e faults:k true
	run 0 as_user ./prec -e faults -c 1 true
	has out ' 1 faults:u: $'
}

test_listed_events_can_be_sampled() {
	need_perf_events
	prec --list-events >listed 2>/dev/null
	has listed '^cpu-clock +software'
	prec -q -e "$(awk '$2 ~ /^software/ { print $1 }' listed | paste -sd ,)" true >samples
	run 125 prec --list-events cache
	has err 'pipe it to grep'
	run 0 without_perf prec --list-events
	has err 'perf events are denied'
	same "$(grep -c ', through ptrace$' out) $(wc -l <out)" '2 2'
}

# What perf asks the kernel for first, in the form of event_attributes.
perf_attributes() {
	{ perf stat -vv -e "$1" true 2>&1 || true; } | awk '
		/^perf_event_attr/ { blocks++ }
		blocks == 1 { sub(/ \(.*/, ""); value[$1] = $NF }
		END {
			split("type config exclude_user exclude_kernel exclude_hv precise_ip", keys)
			for (i = 1; i <= 6; i++)
				printf "%s%s", keys[i] in value ? value[keys[i]] : 0, i < 6 ? " " : "\n"
		}'
}

test_attributes_are_those_that_perf_requests() {
	local event events=(cycles:u instructions:k branch-misses:upp ref-cycles:ku LLC-load-misses:u
		l1d-write:u iTLB-misses:u r1a8:uppp faults:h migrations:u)
	need_perf
	[[ ! -e /sys/bus/event_source/devices/cpu_atom ]] || skip "perf's versions differ on hybrid CPUs"
	[[ ! -e /sys/bus/event_source/devices/msr/events/smi ]] || events+=(msr/smi/u msr/event=0x12/k)
	[[ ! -e /sys/kernel/tracing/events/sched/sched_switch ]] || events+=(sched:sched_switch:k)
	for event in "${events[@]}"; do
		same "$event $(event_attributes "$event")" "$event $(perf_attributes "$event")"
	done
}

test_stat_agrees_with_perf_stat() {
	local theirs
	need_perf
	cached truth
	perf stat -e faults:u ./truth faults 2>theirs
	theirs=$(counted faults:u theirs)
	prec -q --stat -e faults:u -o samples ./truth faults 2>err
	between "$(counted faults:u)" $((theirs - 20)) $((theirs + 20))
}

table_of_sleep_is_right() {
	between "$(counted task-clock)" 95 160
	between "$(counted context-switches)" 10 5000
	has err '^ +[0-9]+ +page-faults(:u)? +# +[0-9.]+ K?/sec$'
	has err '^ +[0-9.]+ seconds time elapsed$'
	has err '^ +0\.[01][0-9]+ seconds user$'
	lacks err 'From /proc'
}

test_stat_for_every_sampler() {
	cached truth
	prec --stat ./truth sleep 0.2 >samples 2>err
	table_of_sleep_is_right
	lacks samples elapsed
	prec --stat --wall ./truth sleep 0.2 >samples 2>err
	table_of_sleep_is_right
	without_perf prec --stat ./truth sleep 0.2 >samples 2>err
	table_of_sleep_is_right
	has err '<not permitted> +cpu-migrations'
	has err 'ptrace adds a context switch'
}

# Counted in user code only, there would be none.
test_stat_gives_an_ordinary_user_real_context_switches() {
	cached truth
	need_ordinary_user
	as_user ./prec --stat ./truth sleep 0.2 >samples 2>err
	table_of_sleep_is_right
}

# stat_of_crowd [COMMAND]: 100 threads of a running process take two faults each.
stat_of_crowd() {
	rm -f ready go 'done'
	background ./attached crowd 100
	eventually test -e ready
	"$@" prec --stat -p "$pid" sh -c ': >go; until [ -e done ]; do sleep 0.02; done' >samples 2>err
	kill "$pid"
	sed -i 's/:u//' err
	between "$(counted page-faults)" 200 300
	between "$(counted context-switches)" 100 5000
}

test_stat_of_a_running_process_counts_from_the_start_of_sampling() {
	build attached gcc -ldl
	stat_of_crowd
	((EUID == 0)) || return 0
	stat_of_crowd without_perf
	has err '^From /proc, .*: task-clock, context-switches, page-faults, user and sys'
}

test_event_that_cannot_be_sampled_is_counted() {
	need_perf_events
	prec --list-events >listed 2>/dev/null
	grep -q '^msr/tsc/ .*for --stat only' listed || skip "there is no msr/tsc/ to count"
	run 125 prec -e msr/tsc/ true
	has err 'can count it but not sample it; add --stat'
	prec --stat -e msr/tsc/ true >samples 2>err
	between "$(counted msr/tsc/)" 10000 10000000000
	same "$(meta event)" cpu-clock
}
