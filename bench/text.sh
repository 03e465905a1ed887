# shellcheck shell=bash disable=SC2154 # race sets ours
# For bench/run: the tools that read text, beside their peers.

bench_pcollapse() {
	local inferno='inferno-collapse-perf -n 2'
	start_work mix1.perf
	race "pcollapse mix1.perf" "$inferno mix1.perf" "stackcollapse-perf.pl mix1.perf"
	target_speedup 'against inferno on two threads' 8 "$inferno mix1.perf"
	start_work mix10.perf
	race "pcollapse mix10.perf" "$inferno mix10.perf" "wc -l mix10.perf"
	target_speedup 'against inferno on two threads' 12 "$inferno mix10.perf"
	target 'as a multiple of wc -l' "1 / ($(speedup 'wc -l mix10.perf'))" '<=' 2.5 x
	quietly measure --anon times/heap pcollapse mix10.perf
	target 'peak anonymous memory' "$(median heap "$ANONYMOUS") / 1e6" '<' 64 ' MB'
}

# wc -l shows how little any reader of the pipe can take.
bench_pcollapse_pipe() {
	local inferno='inferno-collapse-perf -n 2' name='against inferno on two threads'
	start_work mix1.perf
	race {pcollapse,"$inferno",'wc -l'}' < <(cat mix1.perf)'
	target_speedup "$name" 6 "$inferno < <(cat mix1.perf)"
	start_work mix10.perf
	race {pcollapse,"$inferno",'wc -l'}' < <(cat mix10.perf)'
	target_speedup "$name" 12 "$inferno < <(cat mix10.perf)"
	target 'as a multiple of wc -l' "1 / ($(speedup 'wc -l < <(cat mix10.perf)'))" '<=' 2.5 x
}

bench_pcollapse_distinct() {
	local inferno='inferno-collapse-perf -n 2 distinct.perf'
	start_work distinct.perf
	# The kernel would still be writing the file out during the race.
	sync distinct.perf
	race "pcollapse distinct.perf" "$inferno" "wc -l distinct.perf"
	target_speedup 'against inferno on two threads' 5 "$inferno"
	target_memory_share "peak memory, as a share of inferno's" 50 "$inferno"
	rm distinct.perf
}

# race_on_pipe FILE OURS PEER: cat feeds each, and its own CPU time is not counted.
race_on_pipe() {
	race "$2 < <(cat $1)" "$3 < <(cat $1)"
}

bench_pflame() {
	start_work big.folded
	race "pflame big.folded" "inferno-flamegraph big.folded" "flamegraph.pl big.folded"
	target_speedup 'against inferno' 4 "inferno-flamegraph big.folded"
	target_memory_share "peak memory, as a share of inferno's" 50 "inferno-flamegraph big.folded"
	race_on_pipe big.folded pflame inferno-flamegraph

	local tool name='SVG bytes, as a share of inferno'\''s'
	local -A bytes
	start_work mix1.folded
	for tool in pflame inferno-flamegraph flamegraph.pl; do
		found "$tool" || continue
		bytes[$tool]=$("$tool" mix1.folded 2>log | wc -c)
		figure "$tool" "${bytes[$tool]} bytes"
	done
	if [[ -v 'bytes[inferno-flamegraph]' ]]; then
		target "$name" "100 * ${bytes[pflame]} / ${bytes[inferno-flamegraph]}" '<=' 33.3 %
	else
		unmeasured "$name"
	fi
}

bench_pdemangle() {
	local same_names='c++filt -p -i <mangled.folded'
	start_work mangled.folded
	race "pdemangle mangled.folded" "$same_names" "c++filt <mangled.folded"
	target_speedup 'against c++filt -p -i' 8 "$same_names"
	target_speedup 'against c++filt' 10 'c++filt <mangled.folded'
	race_on_pipe mangled.folded pdemangle 'c++filt -p -i'
}

bench_precurse() {
	start_work big.folded
	race "precurse big.folded" "inferno-collapse-recursive big.folded" "stackcollapse-recursive.pl big.folded"
}

# target_slowdown COMMAND: in a race that pflame led.
target_slowdown() {
	target "${1% big.folded}, against pflame" "$(speedup "$1")" '<' 1.5 x
}

bench_analysis() {
	local command commands=(
		"pfocus --drop 'JS:.*fib' --hide ^llvm:: big.folded" 'pfocus --reverse big.folded' 'pmerge big.folded'
		'preport big.folded' 'preport --tree big.folded' 'pcallgraph big.folded'
		'pexport --format '{speedscope,callgrind,json}' big.folded'
	)
	local pprof='pexport --format pprof big.folded' gzip='gzip -c big.pb'
	start_work big.folded
	$pprof | gzip -d >big.pb
	race 'pflame big.folded' "${commands[@]}" "$pprof" "$gzip"
	for command in "${commands[@]}"; do
		target_slowdown "$command"
	done
	target 'pprof, against 1.5 times pflame plus gzip' \
		"$(median "$pprof" "$WALL") / (1.5 * $(median "$ours" "$WALL") + $(median "$gzip" "$WALL"))" '<' 1 x
	rm big.pb
}

bench_pdelta() {
	local files='big.folded changed.folded'
	start_work big.folded
	# A tenth of the stacks are gone, a tenth renamed, and the rest up to three times as heavy.
	awk 'NR % 10 == 1 { sub(/ [0-9]+$/, "_new&") }
		NR % 10 { $NF = sprintf("%.0f", $NF * (1 + NR % 3)); print }' big.folded >changed.folded
	race "pdelta $files" "pdelta -n --stable-names $files" "inferno-diff-folded $files" "difffolded.pl $files"
	pdelta big.folded changed.folded -o change.folded
	start_work change.folded
	race 'pflame change.folded' 'pflame --format text change.folded' 'preport change.folded' \
		'inferno-flamegraph change.folded'
}
