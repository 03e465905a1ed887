# shellcheck shell=bash
# The benchmark's reporting. The figures themselves are for make bench to judge.

test_each_target_gets_a_verdict() {
	# shellcheck source=bench/report.sh
	source "$ROOT/bench/report.sh"
	heading part
	printf '%s 0 0 0 0\n' 0.9 0.1 0.2 >times/ours
	echo '1.0 0 0 0 0' >times/peer
	ours=ours
	{
		target_speedup low 5 peer
		target_speedup high 5.1 peer
		target_speedup absent 1 other
		summarise
	} >out
	has out 'low +5x, target >= 5x: met$'
	has out 'high +5x, target >= 5.1x: MISSED$'
	has out '^Targets: 1 met, 1 missed, 1 not measured$'
}

failing_race() {
	(race 'echo ours' false)
}

test_a_missing_peer_is_skipped_and_a_failing_one_is_an_error() {
	source "$ROOT/bench/report.sh"
	export PATH="$BUILD/bench:$PATH" RUNS=2
	heading part
	race 'echo ours' 'no-such-peer file' >out
	has out 'no-such-peer +skipped: not on PATH'
	same "$(wc -l <'times/echo ours')" 2
	run 1 failing_race
	has err 'false failed'
}
