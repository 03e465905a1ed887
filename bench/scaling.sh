# shellcheck shell=bash disable=SC2154 # bench/run sets part
# For bench/run: how time and memory grow with the input. Nothing in the larger input is repeated:
# it has ten times the stacks, nodes, names and source files, and its widest node ten times the
# callees.

# write_varied SCALE: about 65,000 nodes, 2,000 mangled names and 10 files for each unit of scale.
# Writes the sources in src/, the same samples as perf.txt, and folded stacks to standard output.
write_varied() {
	mkdir src
	awk -v scale="$1" 'function random(limit) { seed = seed * 48271 % 2147483647; return seed % limit }
	BEGIN {
		seed = 1
		for (n = 0; n < 2000 * scale; n++) {
			file = "src/part" int(n / 200) ".cc"
			own = (n % 10 ? "work" : "alloc") n
			symbol[n] = "_ZN6engine8Pipeline" length(own) own "Ev"
			frame[n] = symbol[n] ":" file ":" n % 200 + 1
			print "void " own "() { step(); }" >file
			if (n % 200 == 199)
				close(file)
		}
		print "# pflame {\"version\":1,\"unit\":\"samples\"}"
		path[0] = "app"
		for (stack = 0; stack < 10000 * scale; stack++) {
			depth = random(10) ? depth - random(depth < 12 ? depth + 1 : 13) : 0
			for (added = 1 + random(12); added > 0; added--) {
				n = random(20) || !depth ? random(2000 * scale) : n
				path[depth + 1] = path[depth] ";" frame[n]
				chain[depth + 1] = sprintf("\t%x %s+0x10 (/bin/app)\n", 4096 + 32 * n, symbol[n]) chain[depth]
				depth++
			}
			weight = 1 + random(99)
			print path[depth], weight
			printf "app 7 %.3f: %d cycles:\n%s\n", stack / 1000, weight, chain[depth] >"perf.txt"
		}
	}'
}

# record_varied SCALE: perf.data of a program with 400 functions for each unit of scale.
record_varied() {
	awk -v count=$((400 * $1)) 'BEGIN {
		for (n = 0; n < count; n++)
			print "void work" n "(void) { for (volatile int i = 0; i < 100000; i++); }"
		print "int main(void) {"
		for (n = 0; n < count; n++)
			print "work" n "();"
		print "}"
	}' | cc -g -x c - -o app
	quietly prec --raw -F 9973 --call-graph dwarf,2048 -o perf.data ./app
}

prepare_scale() (
	local format
	mkdir "x$1" && cd "x$1" || exit
	write_varied "$1" >a.folded
	awk 'NR == 1 { print; next } NR % 10 == 1 { sub(/ [0-9]+$/, ";added&") }
		NR % 10 { $NF *= 1 + NR % 3; print }' a.folded >b.folded
	pdelta a.folded b.folded -o change.folded
	pflame a.folded -o a.svg
	for format in pprof speedscope callgrind; do
		pexport --format $format a.folded -o a.$format
	done
	[[ $2 != records ]] || record_varied "$1"
)

# growth COLUMN: an expression for the larger input's figure over the smaller one's.
growth() {
	echo "$(median x10 "$1") / $(median x1 "$1")"
}

# measure_growth COMMAND: prints a row, and keeps the ratios in times/growth.
measure_growth() {
	local round scale status time memory
	rm -f times/x{1,10}
	for ((round = 0; round < RUNS && round < 3; round++)); do
		for scale in 1 10; do
			status=0
			(cd x$scale && eval "measure ../times/x$scale $1") >/dev/null 2>log || status=$?
			# That is how pgate says that it has found a regression.
			[[ $status == 0 || $status/$1 == 1/pgate* ]] || die "$1 failed: $(tail -n 5 log)"
		done
	done
	time=$(calculate %f "$(growth "$WALL")") memory=$(calculate %f "$(growth "$RESIDENT")")
	echo "$time $memory" >>times/growth
	figure "$1" "$(printf '%7.3f s  %5.1fx  %5.1fx  %6.1f MB  %5.1fx' "$(median x10 "$WALL")" "$time" \
		"$(calculate %f "$(growth "$CPU")")" "$(calculate %f "$(median x10 "$RESIDENT") / 1e6")" "$memory")"
}

bench_scaling() {
	local command records='' commands=(
		'pcollapse '{perf.txt,a.pprof,a.speedscope,a.callgrind,a.svg}
		'pdemangle '{,'--text '}a.folded
		'pflame '{,'--format html ','--format text ','--reverse ','--flamechart '}a.folded 'pflame change.folded'
		'precurse --cycles a.folded' 'pthreshold a.folded' 'pfocus --hide alloc a.folded' 'pfocus --reverse a.folded'
		{pmerge,'pmerge --label',pdelta,pgate}' a.folded b.folded'
		'preport '{,'--tree ','--json ','--csv ','--markdown ','--callers alloc '}a.folded 'preport change.folded'
		{pcallgraph,pannotate}' a.folded'
		'pexport --format '{pprof,speedscope,callgrind,json}' a.folded'
	)
	heading "$part: every tool on ten times the input"
	if can_record; then
		records=records commands+=('prec -i perf.data')
	fi
	rm -rf x1 x10
	prepare_scale 1 "$records"
	prepare_scale 10 "$records"
	figure 'a.folded' "$(calculate %.1f "$(wc -c <x1/a.folded) / 1e6") and $(calculate %.1f "$(wc -c <x10/a.folded) / 1e6") MB"
	figure 'on the larger, and against the smaller' '     wall            CPU       peak'
	for command in "${commands[@]}"; do
		measure_growth "$command"
	done
	target 'greatest growth in time' "$(cut -d ' ' -f 1 times/growth | sort -g | tail -n 1)" '<=' 12 x
	target 'greatest growth in memory' "$(cut -d ' ' -f 2 times/growth | sort -g | tail -n 1)" '<=' 11 x
	rm -rf x1 x10
}
