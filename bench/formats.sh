# shellcheck shell=bash
# For bench/run: each way in, each importer and each exporter, against the plain way on the same stacks.

EXPORT_FORMATS=(pprof speedscope firefox callgrind json)

# race_ways_in TOOL FILE
race_ways_in() {
	start_work "$2"
	gzip -c "$2" >"$2.gz"
	zstd -qc "$2" >"$2.zst"
	race "$1 $2" "$1 < <(cat $2)" "$1 $2."{gz,zst}
	rm "$2".{gz,zst}
}

# race_exchange NAME: writes NAME.folded in each format, and reads back those that can be read.
race_exchange() {
	local format exports=()
	start_work "$1.folded"
	for format in "${EXPORT_FORMATS[@]}"; do
		exports+=("pexport -f $format $1.folded")
		quietly pexport -f "$format" "$1.folded" -o "$1.$format"
	done
	quietly pflame "$1.folded" -o "$1.svg"
	race "pmerge $1.folded" "${exports[@]}"
	race "pcollapse $1."{folded,pprof,speedscope,firefox,callgrind,svg}
	rm "${EXPORT_FORMATS[@]/#/$1.}" "$1.svg"
}

# No tool here writes these formats, so bench/other-formats.awk does.
race_other_formats() {
	local format formats=(bpftrace bcc dtrace gdb eu-stack massif opreport cpuprofile trace)
	start_work mix1.folded
	for format in "${formats[@]}"; do
		awk -v format="$format" -f "$ROOT/bench/other-formats.awk" mix1.folded >"mix1.$format"
	done
	race 'pcollapse mix1.folded' "${formats[@]/#/pcollapse mix1.}"
	rm "${formats[@]/#/mix1.}"
}

bench_formats() {
	race_ways_in pcollapse mix1.perf
	race_ways_in pmerge big.folded
	race_exchange mix1
	race_exchange timed
	race_exchange big
	race_other_formats
}
