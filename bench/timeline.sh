# shellcheck shell=bash disable=SC2154 # bench/run sets part
# For bench/run: what it costs to keep the samples' times.

bench_timeline() {
	local plain='pcollapse mix1.perf' timed='pcollapse --timeline mix1.perf'
	start_work mix1.perf
	race "$plain" "$timed"
	target 'more time than without' "100 * $(speedup "$timed") - 100" '<=' 50 %
	target 'more bytes than without' "100 * $($timed -q | wc -c) / $($plain -q | wc -c) - 100" '<=' 25 %
}

# measure_once NAME COMMAND...
measure_once() {
	quietly measure "times/$1" "${@:2}"
	figure "$1" "$(printf '%7.3f s  %7.3f s  %6.1f MB' "$(median "$1" "$WALL")" "$(median "$1" "$CPU")" \
		"$(calculate %f "$(median "$1" "$RESIDENT") / 1e6")")"
}

bench_timeline_hour() {
	local samples
	heading "$part: ten busy threads at 997 Hz"
	figure '' '     wall        CPU       peak'
	measure_once 'pcollapse --timeline' pcollapse --timeline -o hour.folded < <(busy-threads 10 3600)
	measure_once pdemangle pdemangle hour.folded
	measure_once 'pfocus --range' pfocus --range 1800,1810 hour.folded
	measure_once preport preport hour.folded
	measure_once 'pflame, a report' pflame -o hour.html hour.folded
	samples=$(meta_count hour.folded samples)
	figure samples "$samples"
	target 'folded text, for each sample' "$(wc -c <hour.folded) / $samples" '<=' 6 ' bytes'
	target 'the report, for each sample' "$(wc -c <hour.html) / $samples" '<=' 6 ' bytes'
	rm hour.folded hour.html
}
