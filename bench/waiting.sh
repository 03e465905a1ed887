# shellcheck shell=bash disable=SC2154 # bench/run sets part
# For bench/run: what --wall costs beside many idle threads.

bench_idle_threads() {
	heading "$part: --wall for 10 s, on 1,000 blocked threads"
	if ! can_record; then
		unmeasured 'CPU of prec'
		return
	fi
	cc -O2 -g -pthread "$ROOT/tests/programs/waiting.c" -o waiting
	rm -f times/idle
	quietly measure times/idle prec --wall -o idle.txt ./waiting idle 10 1000
	figure 'the sample stream' "$(calculate %.1f "$(wc -c <idle.txt) / 1e6") MB"
	target 'CPU of prec and the program, as a share of one core' \
		"100 * $(median idle "$CPU") / $(median idle "$WALL")" '<' 15 %
}
