# shellcheck shell=bash disable=SC2016
# The program runs as it does alone, and the profile says how the run ended.
# shellcheck source=tests/live.sh
source "$ROOT/tests/live.sh"

# start COMMAND...: as a job with a process group of its own.
start() {
	rm -f running enough samples
	set -m
	"$@" 2>err &
	job=$!
	set +m
	eventually test -e running
}

has_lines() {
	(($(wc -l <"$1") >= $2))
}

# gets_each_once TARGET SIGNAL...: sends them, and lets ./signals end.
gets_each_once() {
	local signal sent=0
	for signal in "${@:2}"; do
		kill "-$signal" -- "$1"
		eventually has_lines got $((++sent))
	done
	sleep 0.3
	touch enough
	wait "$job" || status=$?
	same "$(sort got | xargs)" "$(kill -l "${@:2}" | xargs printf '%02d\n' | sort | xargs)"
}

SIGNALS=(HUP INT QUIT ILL TRAP ABRT FPE USR1 USR2 PIPE ALRM TERM CHLD TSTP URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS RTMIN RTMIN RTMAX)

test_each_signal_reaches_the_program_once() {
	local sampler to status=0
	cached signals
	need_ptrace
	for sampler in perf ptrace; do
		for to in '' -; do
			start prec --sampler $sampler -o samples ./signals count
			gets_each_once "$to$job" "${SIGNALS[@]}"
			same $status 0
			has samples '"partial":"the recording was cancelled by SIGHUP'
		done
	done
	start prec -o samples ./signals count own-group
	gets_each_once "-$job" INT USR1
}

test_other_signals_leave_the_recording_whole() {
	local status=0
	cached signals
	start env --ignore-signal=HUP prec -o samples ./signals count
	gets_each_once "-$job" QUIT USR1 HUP
	(($(meta duration) > 300000000)) || fail "the recording lasted $(meta duration) ns"
	lacks samples partial
}

test_copies_from_timeout_and_pflame_ci_are_one_signal() {
	local to status=0
	cached signals
	start timeout 30 prec -o samples ./signals count
	kill -TERM "$job"
	eventually has_lines got 2
	sleep 0.3
	touch enough
	wait "$job"
	same "$(sort got | xargs)" "$(kill -l TERM CONT | xargs)"
	for to in '' -; do
		start pflame-ci -o profile ./signals count
		gets_each_once "$to$job" INT TERM USR1 QUIT
		same $status 2
		has profile/summary.md 'NO VERDICT: the run was cancelled'
	done
}

test_keys_on_a_terminal_reach_the_program_once() {
	need script
	cached signals
	{
		eventually test -e running
		printf '\034'
		eventually has_lines got 1
		printf '\003'
		eventually has_lines got 2
		sleep 0.3
		touch enough
	} | SHELL=/bin/sh env --default-signal script -qec 'exec prec -o samples ./signals count' /dev/null >screen
	lines_are got 03 02
	lacks samples partial
}

is_stopped() {
	grep -q '^State:.T' "/proc/$1/status"
}

test_a_stop_for_prec_alone_stops_the_program_too() {
	need_perf_events
	start prec -o samples sh -c 'echo $$ >pid; : >running; while [ ! -e enough ]; do :; done'
	kill -TSTP "$job"
	eventually is_stopped "$(cat pid)"
	eventually is_stopped "$job"
	touch enough
	kill -CONT "$job"
	eventually test -e samples
}

test_the_program_inherits_what_it_would_alone() {
	local wrapper
	cached signals
	need_ptrace
	inherit() {
		(
			ulimit -Sn 200
			env --ignore-signal=HUP,PIPE --block-signal=USR2 a.b-c=1 dir=1 bases=2 status=3 NEW=$'a\nb' \
				'BASH_FUNC_cat%%=() { false; }' "$@" ./signals state 7<signals </dev/zero 2>err || true
		) | sort
	}
	inherit >alone
	has alone '^descriptor 7'
	for wrapper in 'prec -o samples' 'prec --raw -o samples' 'prec --sampler ptrace -o samples' \
		'prec --wall --stat -o samples' 'pflame-ci -o profile'; do
		# shellcheck disable=SC2086
		inherit $wrapper | diff alone - || fail "it differs under $wrapper"
	done
}

test_a_descriptor_that_the_program_closes_is_closed() {
	need_perf_events
	prec -o samples sh -c 'exec >&- 5>&-; for i in $(seq 500); do [ -e ended ] && exit; sleep 0.02; done; exit 1' 5>&1 |
		{ cat && touch ended; }
}

test_a_file_system_can_be_unmounted_after_its_program_ends() {
	cached truth
	mkdir mnt
	need_tmpfs mnt
	local start='mount -t tmpfs none mnt && cp truth mnt'
	run 0 unshare -rm prec -o samples sh -c "$start && mnt/truth split 0.2 && umount mnt"
	has samples ' burn\+'
	# One this large is mapped and not copied.
	run 0 unshare -rm prec -o samples sh -c "$start && truncate -s 9M mnt/truth && mnt/truth split 0.2 &&
		for i in \$(seq 100); do umount mnt && exit; sleep 0.1; done; exit 1"
	has samples ' burn\+'
}

BUSY='./truth split 0.3 >/dev/null'

test_every_view_shows_a_crash_and_the_gate_gives_no_verdict() {
	local view said='partial profile: the program was killed by SIGSEGV'
	cached truth
	prec -q --lines --folded -o whole sh -c "$BUSY"
	run 139 prec -q --lines -o samples sh -c "ulimit -c 0; $BUSY; kill -SEGV \$\$"
	lines_are err 'prec: sh was killed by SIGSEGV (Segmentation fault), so the profile is partial'
	pcollapse --srcline samples | pdemangle | precurse | pthreshold | pfocus --hide half | pmerge whole - >crashed
	for view in pflame 'pflame --format html' 'pflame --format text' preport 'preport --json' 'preport --markdown' \
		'preport --csv' pcallgraph pannotate 'pexport --format speedscope' 'pexport --format callgrind'; do
		COLUMNS=200 $view crashed >shown 2>&1
		has shown "$said"
	done
	pexport --format pprof crashed | gunzip >shown
	has shown "$said"
	echo 'main 1' >plain
	pmerge plain crashed | preport >shown
	has shown "$said"
	pdelta crashed whole | pflame >shown
	has shown "$said"
	pdelta plain crashed | preport >shown
	has shown "$said"
	run 0 pgate whole whole
	run 2 pgate whole crashed
	has err 'crashed: it is only a part of a run'
	run 2 pgate crashed whole
}

test_a_raw_recording_says_how_it_ended() {
	cached truth
	run 137 prec --raw -o raw.data sh -c "$BUSY; kill -KILL \$\$"
	record -i raw.data
	has folded '"partial":"the program was killed by SIGKILL'
	prec --raw sh -c "$BUSY" >raw.data
	record -i raw.data
	lacks folded partial
	head -c -2000 raw.data | record -i -
	has folded '"partial":"the recording was cut short"'
}

test_runs_that_exit_differently_are_not_compared() {
	cached truth
	prec -q --folded -o whole sh -c "$BUSY"
	run 101 prec --folded -o failed sh -c "$BUSY; exit 101"
	has <(preport failed) 'the program exited with status 101'
	run 2 pgate whole failed
	has err 'status 101 here, and 0 in the first'
	run 0 pgate failed failed
}

test_a_stop_on_purpose_gives_an_ordinary_profile() {
	cached truth
	run 137 prec -d 0.1 -o samples sh -c 'while [ ! -e samples ]; do :; done; kill -KILL $$'
	lacks samples 'partial|exit_status'
	start prec -o samples sh -c ': >running; exec ./truth inline 30'
	kill -INT -- "-$job"
	run 130 wait "$job"
	lacks samples 'partial|exit_status'
}
