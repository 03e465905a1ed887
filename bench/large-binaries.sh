# shellcheck shell=bash disable=SC2154 # bench/run sets part
# For bench/run: naming the frames of a program with a gigabyte of DWARF.
#   CEPH=DIR              where "bench/workloads/ceph fetch DIR" has put it
#   BASELINE=PATH         the prec of an earlier release; by default the next one on PATH
#   LLVM_SYMBOLIZER=PATH  by default the one on PATH

# record_ceph NAME PREC [OPTION...]: adds "WAIT CPU PEAK" of that prec alone to times/NAME.
record_ceph() {
	rm -f times/{whole,program}
	quietly measure times/whole "${@:2}" --debug-dir "$CEPH/usr/lib/debug" -o ceph.samples \
		measure times/program "$ROOT/bench/workloads/ceph" run "$CEPH"
	paste times/{whole,program} | awk -v cpu="$CPU" -v peak="$RESIDENT" -v end="$END" \
		'{ print $end - $(end + NF / 2), $cpu - $(cpu + NF / 2), $peak }' >>"times/$1"
}

# Names the addresses in Ceph's own files that the last recording has.
symbolize_ceph() {
	awk -v prefix="($CEPH/" '/^\t/ && index($NF, prefix) == 1 { print substr($NF, 2, length($NF) - 2), "0x" $1 }' \
		ceph.samples | sort -u >ceph.addresses
	[[ -s ceph.addresses ]] || die "$PWD/ceph.samples has no frame in $CEPH"
	quietly measure times/llvm-symbolizer "$1" --inlines --no-demangle \
		--debug-file-directory="$CEPH/usr/lib/debug" <ceph.addresses
}

bench_ceph() {
	heading "$part: making and checking an object store"
	if [[ ! -x ${CEPH:-}/usr/bin/ceph-osd ]] || ! can_record; then
		unmeasured 'CPU, memory and wait (needs CEPH=DIR)'
		return
	fi

	local round name symbolizer=${LLVM_SYMBOLIZER:-llvm-symbolizer} baseline
	baseline=${BASELINE:-$(type -aP prec | grep -vxFm 1 "$BUILD/bin/prec" || true)}
	CEPH=$(realpath "$CEPH")
	found "$symbolizer" || symbolizer=
	for ((round = 0; round < RUNS; round++)); do
		[[ -z $baseline ]] || record_ceph baseline "$baseline"
		record_ceph no-cache prec --no-cache
		rm -rf "$XDG_CACHE_HOME"
		record_ceph first-run prec
		sync -f "$XDG_CACHE_HOME"
		record_ceph later-run prec
		[[ -z $symbolizer ]] || symbolize_ceph "$symbolizer"
	done
	figure 'size of the cache' "$(calculate %.0f "$(du -sb "$XDG_CACHE_HOME" | cut -f 1) / 1e6") MB"
	rm -r "$XDG_CACHE_HOME"

	figure '' '     wait        CPU       peak'
	for name in first-run later-run no-cache baseline llvm-symbolizer; do
		[[ ! -f times/$name ]] || figure $name "$(printf '%7.3f s  %7.3f s  %6.0f MB' "$(median $name "$WALL")" \
			"$(median $name "$CPU")" "$(calculate %f "$(median $name "$RESIDENT") / 1e6")")"
	done
	target 'later run: peak memory' "$(median later-run "$RESIDENT") / 1e6" '<' 250 ' MB'
	target 'later run: wait' "1000 * $(median later-run "$WALL")" '<' 150 ' ms'
	if [[ -z $baseline ]]; then
		unmeasured 'shares of an earlier release (needs BASELINE)'
		return
	fi
	target_of_baseline 'later run: CPU' later-run "$CPU" 10
	target_of_baseline 'first run: CPU' first-run "$CPU" 50
	target_of_baseline 'first run: peak memory' first-run "$RESIDENT" 60
	target_of_baseline 'first run: wait' first-run "$WALL" 33.3
}

# target_of_baseline TITLE NAME COLUMN PERCENT
target_of_baseline() {
	target "$1, of the baseline's" "100 * $(median "$2" "$3") / $(median baseline "$3")" '<=' "$4" %
}
