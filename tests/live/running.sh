#!/bin/bash
# How prec treats its program, its output and its user.
# shellcheck disable=SC2016 # the inner shells expand their own variables
source tests/live.sh

test_pipeline_gives_a_graph() {
	build truth
	prec ./truth split 0.3 2>err | pcollapse | pdemangle | pflame >flame.svg
	has flame.svg '<title>half '
	has flame.svg './truth …'
	has err '^truth: split done$'
	has err '^prec: [0-9]+ samples in [0-9.]+ m?s; [0-9.<]+% lost, [0-9.<]+% truncated, [0-9.<]+% unnamed'
}

test_perf_script_pipeline_gives_a_graph() {
	build truth
	perf_record -N -F 997 --call-graph dwarf ./truth split 0.3
	perf script -i perf.data | pcollapse | precurse | pdemangle | pthreshold | tee folded | pflame >flame.svg
	share_is ';main;half;burn' 43 57
	has flame.svg '<title>half '
}

test_stream_and_metadata() {
	build truth
	record -F 500 ./truth split 0.4
	same "$(head -n 1 samples)" '# ========'
	has <(sed -n 2p samples) '^# pflame \{"version":1,"event":"cpu-clock","unit":"ns","start_time":[0-9]+,"time_origin":[0-9]+,"command":"./truth …"'
	has samples '^truth [0-9]+/[0-9]+ \[[0-9]{3}\] [0-9]+\.[0-9]{6}: 2000000 cpu-clock(:u)?: $'
	same "$(meta samples)" "$(grep -c '^truth ' samples)"
	same "$(meta weight)" $(($(meta samples) * 2000000))
	same "$(meta samples folded)" "$(meta samples)"
	(($(meta samples) > 150 && $(meta samples) < 260)) || fail "$(meta samples) samples in 0.4 s"
	(($(meta duration) > 390000000)) || fail "the duration is $(meta duration)"
	has err "^prec: $(meta samples) samples"
}

test_exit_status() {
	need_perf_events
	run 0 prec true
	run 7 prec sh -c 'exit 7'
	run 137 prec sh -c 'kill -KILL $$'
	run 127 prec ./missing
	lines_are out
	has err '^prec: cannot run ./missing: No such file'
	touch plain
	run 126 prec ./plain
	run 127 prec plain
	has err 'try ./plain'
	mkdir bin
	echo '#!/no/such/shell' | install /dev/stdin bin/no-shell
	PATH=$PATH:$PWD/bin run 127 prec no-shell
	has err 'its interpreter was not found'
	run 0 prec --start-after 0.0 true
}

test_wrong_calls_start_nothing() {
	local call
	run 125 prec
	for call in '--nope' '-F 0' '-F fast' '-F 99999999' '--call-graph lbr' '--call-graph dwarf,0' \
		'--call-graph dwarf,65529' '--unwinder=other' '-o no/such/dir' '-o a%x' '-o a%'; do
		read -ra words <<<"$call"
		run 125 prec "${words[@]}" touch started
		has err '^prec: '
		[[ ! -e started ]] || fail "$call started the program"
	done
}

test_options_end_at_the_command() {
	need_perf_events
	run 0 prec --full-command -q -o samples printf '%s\n' -F --help
	lines_are out -F --help
	lines_are err
	has samples "\"command\":\"printf '%s[\\]+n' -F --help\""
}

test_program_keeps_its_input() {
	need_perf_events
	echo hello | run 0 prec -q cat
	lines_are err hello
	lacks out hello
	echo hello | run 0 prec -q -o /dev/stdout cat
	lines_are err hello
	lacks out hello
}

test_output_name() {
	need_perf_events
	run 0 prec -o 'p%p.%h.100%%' sh -c 'echo $$'
	has "p$(cat out).$(uname -n).100%" '^# pflame '
}

test_output_file_is_replaced_only_by_a_recording() {
	need_perf_events
	echo old >samples
	run 127 prec -o samples ./missing
	run 3 prec -o samples sh -c 'ls -A; cat samples; exit 3'
	lines_are out err out samples old
	has samples '"samples":'
}

test_program_inherits_nothing_from_prec() {
	local report='ls /proc/$$/fd; grep -E "^Sig(Blk|Ign)" /proc/self/status; cat /proc/self/limits'
	need_perf_events
	ulimit -S -n 200 -l 0
	sh -c "$report" >expected
	run 0 prec -o samples sh -c "$report"
	diff expected out
}

test_slow_reader_loses_nothing() {
	build truth
	# shellcheck disable=SC2094 # the reader waits for the program's last words
	prec ./truth deep 0.6 2>err | {
		eventually grep -q 'deep done' err
		cat >samples
	}
	(($(wc -c <samples) > 2000000)) || fail "the output was too small to fill a pipe"
	(($(meta lost) * 20 < $(meta samples))) || fail "$(meta lost) samples were lost"
}

test_losses_are_counted_and_explained() {
	build truth
	# The program stops prec for as long as it works, so the rings fill up.
	record -F 10000 sh -c 'kill -STOP $PPID; ./truth split 1; kill -CONT $PPID'
	(($(meta lost) > 1000)) || fail "only $(meta lost) lost samples were counted"
	has err "lost: the kernel's buffers filled up"
}

test_program_that_started_during_a_loss_is_still_named() {
	build truth
	record -F 10000 sh -c 'kill -STOP $PPID; ./truth threads 1
		./truth inline 0.8 & sleep 0.1; kill -CONT $PPID; wait'
	has folded '^truth;_start;.*;main;outer;inlined_a'
}

test_closed_pipe_lets_the_program_finish() {
	build truth
	for mode in --no-inline --raw; do
		{ prec $mode sh -c './truth deep 0.3; exit 3' 2>err || echo $? >status; } | head -c 1 >/dev/null
		lines_are status 3
		lines_are err 'truth: deep done'
	done
}

test_a_kill_leaves_the_old_file_and_no_litter() {
	need_perf_events
	mkdir place
	echo old >place/file
	for mode in --no-inline --folded --raw; do
		run 137 prec $mode -o place/file sh -c 'i=0; while [ $((i += 1)) -le 20000 ]; do :; done; kill -KILL $PPID'
		lines_are place/file old
		same "$(ls -A place)" file
	done
}

test_full_disk_is_an_error() {
	build truth
	run 125 prec -o /dev/full ./truth split 0.1
	has err 'No space left on device'
	lines_are out 'truth: split done'
}

# Starts a job in a process group of its own, and waits until the program is well under way.
start_job() {
	set -m
	bash -c "set -o pipefail; $1" 2>err &
	job=$!
	set +m
	eventually test -e running
}

job_ends_with() {
	local status=0
	wait "$job" || status=$?
	same $status "$1"
}

BUSY='./truth split 0.2 >/dev/null; touch running; exec ./truth inline 30'

test_ctrl_c_still_gives_a_graph() {
	build truth
	start_job "prec sh -c '$BUSY' | pcollapse | pdemangle | pflame >flame.svg"
	kill -INT -- "-$job"
	job_ends_with 130
	has flame.svg '<title>half '
	has flame.svg '</svg>'
	has err '^prec: [0-9,]+ samples'
}

test_signals_to_prec_alone_flush_and_reach_the_program() {
	build truth
	for signal in TERM HUP INT; do
		rm -f running samples
		start_job "exec prec -o samples sh -c '$BUSY'"
		kill -$signal "$job"
		job_ends_with $((128 + $(kill -l $signal)))
		(($(meta samples) > 100)) || fail "SIG$signal left $(meta samples) samples"
	done
}

test_second_interrupt_aborts() {
	need_perf_events
	start_job "exec prec -o samples sh -c 'trap \"\" INT; echo \$\$ >pid; touch running; exec sleep 30'"
	kill -INT "$job"
	eventually test -e samples
	sleep 0.1
	kill -INT "$job"
	job_ends_with 130
	kill "$(cat pid)"
}

test_time_in_very_short_processes_is_reported() {
	need_perf_events
	run 0 prec -F 50 sh -c 'i=0; while [ $((i += 1)) -le 400 ]; do awk "BEGIN { while (i++ < 80000); }"; done'
	has err 'unsampled: .* at the ends of short threads and processes'
	(($(meta unsampled_time out) > 0)) || fail "the metadata does not tell"
}

test_child_that_outlives_the_program_is_reported() {
	need_perf_events
	run 0 prec -o samples sh -c 'sleep 20 & echo $!'
	kill "$(cat out)"
	has err "not followed: 1 of the program's children outlived it"
	run 0 prec -o samples sh -c 'sleep 0.01 & wait'
	lacks err 'not followed'
}

test_denied_by_seccomp() {
	run 125 without_perf prec --sampler perf touch started
	has err 'perf events are denied: a seccomp filter .* --cap-add PERFMON'
	[[ ! -e started ]] || fail "the program was started"
}

test_ordinary_user() {
	build truth
	build corners
	need_ordinary_user
	as_user ./prec ./truth split 0.3 2>err | pcollapse --count >folded
	split_is_right
	as_user ./prec ./corners syscalls >samples 2>err
	has err '[0-9]+ ms of system time not seen'
	has err 'perf_event_paranoid=1'
	(($(meta unseen_system_time) > 150000000)) || fail "$(meta unseen_system_time) ns unseen"
}

test_ordinary_user_with_little_locked_memory() {
	build large_frame
	need_ordinary_user
	ulimit -l 64
	as_user ./prec ./large_frame return 0.2 1000 >samples 2>err
	has err 'deeper than the [0-9]+ bytes copied; .*raise ulimit -l'
}

test_samples_never_flood_a_terminal() {
	need script
	need_perf_events
	run 125 script -qec 'prec touch ran' /dev/null
	has out '\| pcollapse \| pdemangle \| pflame.*pflame-run'
	[[ ! -e ran ]] || fail "the program was started"
	run 0 script -qec 'prec -o /dev/stdout touch ran' /dev/null
	has out '^# pflame'
}

test_lbr_is_refused_where_it_cannot_work() {
	need_perf_events
	run 125 prec --call-graph lbr -e cpu-clock touch ran
	has err '--call-graph lbr needs'
	run 125 prec --call-graph lbr --sampler ptrace touch ran
	has err '--call-graph lbr needs perf events'
	run 125 prec --call-graph lbr --wall touch ran
	has err 'no branch records'
	[[ ! -e ran ]] || fail "the program was started"
}
