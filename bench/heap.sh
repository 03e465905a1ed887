# shellcheck shell=bash disable=SC2154,SC2086 # bench/run sets part and program; the columns are numbers
# For bench/run: prec --heap, beside heaptrack, massif and jemalloc's own sampling.

# heaptrack can take tens of gigabytes on a program with debug information.
PEER_KIB=4000000

prepare_heap() {
	heading "$part: $1"
	cc -O2 -g -fomit-frame-pointer "$ROOT/tests/programs/heap.c" -o heap
	cc -O2 -g -fomit-frame-pointer -fno-builtin -pthread "$ROOT/tests/programs/allocations.c" -o allocations
	jemalloc=$(PATH=$PATH:/sbin ldconfig -p | awk '$1 == "libjemalloc.so.2" && !seen++ { print $NF }')
}

# heap_round WAY COMMAND...: times the whole of one run, with its tool's start and end. For
# "sampled", times/program has the program's own part of that.
heap_round() {
	local way=$1 tool=()
	shift
	case $way in
	sampled) tool=(prec --heap -o heap.txt measure times/program) ;;
	exact) tool=(prec --heap-interval 1 -o heap.txt) ;;
	heaptrack) tool=(heaptrack -o peer.heaptrack) ;;
	massif) tool=(valgrind --tool=massif --massif-out-file=peer.massif) ;;
	jemalloc) tool=(env "LD_PRELOAD=$jemalloc") ;;
	jemalloc-sampling) tool=(env "LD_PRELOAD=$jemalloc" 'MALLOC_CONF=prof:true,prof_final:true,prof_prefix:peer') ;;
	esac
	[[ $way != jemalloc* || $jemalloc ]] && command -v "${tool[0]:-true}" >/dev/null || return 0
	[[ ! -f times/$way ]] || holds "$(median "$way" $WALL) < $SLOW" || return 0
	# heaptrack opens its viewer if that is installed and has a display.
	(ulimit -v $PEER_KIB && unset DISPLAY WAYLAND_DISPLAY && quietly measure "times/$way" "${tool[@]}" "$@")
	rm -f peer.*
}

# heap_race 'WAY...' COMMAND...
heap_race() {
	local ways way round
	read -ra ways <<<"alone $1"
	shift
	for ((round = 0; round < RUNS; round++)); do
		for way in "${ways[@]}"; do heap_round "$way" "$@"; done
	done
	figure '' '     wall        CPU       peak  to alone'
	for way in "${ways[@]}" program; do
		if [[ -f times/$way ]]; then
			figure "${way/program/sampled, the program itself}" "$(printf '%7.3f s  %7.3f s  %6.1f MB  %7.2fx' "$(median "$way" $WALL)" "$(median "$way" $CPU)" \
				"$(calculate %f "$(median "$way" $RESIDENT) / 1e6")" "$(calculate %f "$(slowdown "$way")")")"
		else
			figure "$way" 'skipped: not installed'
		fi
	done
}

slowdown() {
	echo "$(median "$1" $WALL) / $(median alone $WALL)"
}

# added_cpu COMMAND...: runs it alone and sampled at once, on one CPU, so that other load hits both alike.
added_cpu() {
	local round cpu
	cpu=$(sed -nE 's/^Cpus_allowed_list:\s*([0-9]+).*/\1/p' /proc/self/status)
	for ((round = 0; round < RUNS; round++)); do
		taskset -c "$cpu" measure times/beside "$@" >/dev/null &
		quietly prec --heap -o heap.txt taskset -c "$cpu" measure times/paired "$@"
		wait $!
	done
	paste times/{paired,beside} | awk '{ print 100 * $2 / $7 - 100 }' >times/added
	figure "sampled: the program's added CPU time" "$(calculate '%.1f%%' "$(median added 1)")"
}

bench_heap_known() {
	local round pair worst=0
	prepare_heap 'a peak whose parts are known'
	for ((round = 0; round < 4 * RUNS; round++)); do
		quietly prec --heap --folded -o heap.folded ./heap known
		for pair in load_table:60 grow_index:30 forget:10; do
			worst=$(calculate %f "(e = sqrt(($(percent_matching heap.folded ";${pair%:*}") - ${pair#*:}) ^ 2)) > $worst ? e : $worst")
		done
	done
	target "sampled: worst share in $((4 * RUNS)) runs" "$worst" '<' 3 ' points'
	quietly prec --heap-interval 1 --folded -o heap.folded ./heap known
	target 'exact: error in the peak and its parts' "$(awk '/^#/ { next }
		{ error += sqrt(($NF - (/load_table/ ? 6e7 : /grow_index/ ? 3e7 : /forget/ ? 1e7 : 0)) ^ 2); all += $NF }
		END { print error + sqrt((all - 1e8) ^ 2) }' heap.folded)" '<=' 0 ' bytes'
}

bench_heap_python() {
	prepare_heap 'CPython with PYTHONMALLOC=malloc'
	if ! found python3; then
		unmeasured 'sampled: slowdown'
		return
	fi
	choose_python
	PYTHONMALLOC=malloc heap_race 'sampled jemalloc jemalloc-sampling massif' "${program[@]}"
	PYTHONMALLOC=malloc added_cpu "${program[@]}"
	target 'sampled: slowdown' "100 * $(slowdown program) - 100" '<' 5 %
}

bench_heap_churn() {
	prepare_heap 'small blocks, 20 frames down, and no other work'
	heap_race 'sampled exact jemalloc jemalloc-sampling heaptrack massif' ./heap churn 10
	added_cpu ./heap churn 10
	target 'sampled: time, to alone' "$(slowdown program)" '<' 1.5 x
	ours=exact target_speedup 'exact: speed, to heaptrack' 2 heaptrack
}

# Each thread does the same work, so that the slowdowns can be compared.
bench_heap_threads() {
	local threads=$(($(nproc) < 4 ? 2 : 4)) one
	prepare_heap "one thread, and then $threads, that allocate at once"
	heap_race sampled ./allocations churn 1 30000000
	one=$(slowdown program)
	rm times/*
	heap_race sampled ./allocations churn $threads 30000000
	target "sampled: slowdown of $threads threads, to that of one" "$(slowdown program) / ($one)" '<=' 1.1 x
}

bench_heap_memory() {
	local millions
	prepare_heap "prec's memory in exact runs of two lengths"
	for millions in 1 10; do
		quietly measure --anon times/$millions prec --heap-interval 1 -o heap.txt ./heap churn $millions
		figure "$millions million blocks" "$(calculate '%.1f MB' "$(median $millions $ANONYMOUS) / 1e6")"
	done
	target 'the longer, to the shorter' "$(median 10 $ANONYMOUS) / $(median 1 $ANONYMOUS)" '<' 1.1 x
}

# heap_gate_runs NAME COUNT COMMAND...: leaves NAME-RUN.EVENT in times/.
heap_gate_runs() {
	local run event
	for ((run = 0; run < $2; run++)); do
		quietly prec --heap -o heap.txt "${@:3}"
		for event in peak unfreed; do
			pcollapse --event-filter "heap-$event" -o "times/$1-$run.$event" heap.txt
		done
	done
}

# heap_gate_pairs PROGRAM: gates each run against every other run of the base.
heap_gate_pairs() {
	local event side base new status pairs failures
	for event in peak unfreed; do
		for side in same larger; do
			pairs=0 failures=0
			for base in "times/$1-same"-*."$event"; do
				for new in "times/$1-$side"-*."$event"; do
					[[ $base != "$new" ]] || continue
					status=0
					pgate "$base" "$new" >/dev/null || status=$?
					((status < 2)) || die "pgate gave no verdict on $new"
					pairs=$((pairs + 1)) failures=$((failures + status))
				done
			done
			figure "$1, $side: heap-$event fails" "$failures of $pairs"
		done
	done
}

bench_heap_gate() {
	local python=(env PYTHONMALLOC=malloc python3 -c 'import json, os, sys
kept = json.loads(json.dumps([{"id": i, "name": str(i)} for i in range(int(sys.argv[1]))]))
os._exit(0)')
	prepare_heap "pgate on $((3 * RUNS)) unchanged runs, and $RUNS with a tenth more memory"
	sed 's/take(100)/take(115)/; s/calloc(10, 100)/calloc(10, 110)/' "$ROOT/tests/programs/heap.c" |
		cc -O2 -g -x c - -o larger
	heap_gate_runs known-same $((3 * RUNS)) ./heap known
	heap_gate_runs known-larger "$RUNS" ./larger known
	heap_gate_pairs known
	found python3 || return 0
	heap_gate_runs CPython-same $((3 * RUNS)) "${python[@]}" 100000
	heap_gate_runs CPython-larger "$RUNS" "${python[@]}" 111000
	heap_gate_pairs CPython
}
