# shellcheck shell=bash disable=SC2154 # bench/run sets part and program
# For bench/run: whether prec's memory stays flat.

# watch_memory PREC_ARGUMENT...: leaves prec's anonymous memory in "memory", five readings a second.
watch_memory() {
	local pid
	prec "$@" >/dev/null 2>log &
	pid=$!
	while awk '/^RssAnon/ { print $2 * 1024; found = 1 } END { exit !found }' "/proc/$pid/status" 2>/dev/null; do
		sleep 0.2
	done >memory
	wait $pid || die "prec $* failed: $(tail -n 5 log)"
}

# The first quarter of a run is left for symbols to load and caches to fill.
target_flat() {
	local early late
	early=$(head -n $(($(wc -l <memory) / 4 + 1)) memory | sort -n | tail -n 1)
	late=$(sort -n memory | tail -n 1)
	figure "$1" "$(sed -nE 's/^prec: ([0-9,]+ samples in [^;]*).*/\1/p' log)"
	figure '  peak in the first quarter; in all' "$(calculate %.1f "$early / 1e6") MB; $(calculate %.1f "$late / 1e6") MB"
	target '  growth after the first quarter' "($late - $early) / 1e6" '<' 8 ' MB'
}

bench_long_run() {
	local seconds=$((${MINUTES:-1} * 60))
	heading "$part: CPython on interpreter.py, in one process"
	if ! found python3 || ! can_record; then
		unmeasured 'memory'
		return
	fi
	choose_python
	watch_memory "${program[0]}" -c 'import runpy, sys, time
end = time.monotonic() + int(sys.argv.pop(1))
del sys.argv[0]
while time.monotonic() < end:
    runpy.run_path(sys.argv[0])' "$seconds" "${program[1]}" 1
	target_flat 'the sample stream'
}

bench_many_processes() {
	heading "$part: make, with 10,000 processes"
	if ! can_record; then
		unmeasured 'memory'
		return
	fi
	# Each step starts 40 processes: the compiler's, a program that was never seen before, and tools.
	rm -rf steps && mkdir steps
	cat >steps/Makefile <<-'EOF'
		.RECIPEPREFIX = >
		all: $(addprefix step,$(shell seq 250))
		step%:
		> @echo 'int main(void) { for (volatile int i = 0; i < 1000000 + $*; i++); }' >$@.c
		> @cc -g $@.c -o $@.out
		> @./$@.out
		> @for i in $$(seq 16); do sed s/main/other/ $@.c | sort >/dev/null; done
	EOF
	watch_memory make -s -C steps
	target_flat 'the sample stream'
	watch_memory --folded make -s -C steps
	target_flat '--folded'
	rm -rf steps
}

bench_short_processes() {
	local round total long
	heading "$part: a script that runs one program for 1 s, and then 2,000 short ones"
	if ! can_record; then
		unmeasured 'shares and slowdown'
		return
	fi
	cc -O2 -pthread "$ROOT/tests/programs/truth.c" -o truth
	# The second line of "times" is the CPU time of the shell's children.
	cat >script <<-'EOF'
		./truth split 1 >/dev/null 2>&1
		times >long.times
		for ((i = 0; i < 2000; i++)); do /bin/true; done
		times >all.times
	EOF
	rm -f times/{bare,sampled}
	for ((round = 0; round < RUNS; round++)); do
		quietly measure times/bare bash script
		quietly prec --folded -o script.folded measure times/sampled bash script
	done
	long=$(tail -n 1 long.times | tr ms '  ' | awk '{ print $2 + $4 }')
	total=$(tr ms '  ' <all.times | awk '{ sum += $2 + $4 } END { print sum }')
	target "error in the long program's share" \
		"sqrt(($(percent_matching script.folded '^truth;') - 100 * $long / $total) ^ 2)" '<' 5 ' points'
	target 'error in the total' \
		"sqrt((100 * $(meta_count script.folded weight) / 1e9 / $total - 100) ^ 2)" '<' 2 %
	figure 'weight with no stack' "$(percent_matching script.folded 'unsampled|system' | cut -d. -f1)%"
	target 'slowdown of the script' "100 * $(median sampled "$WALL") / $(median bare "$WALL") - 100" '<' 20 %
}
