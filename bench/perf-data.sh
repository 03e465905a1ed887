# shellcheck shell=bash disable=SC2154 # bench/run sets part and program
# For bench/run: reading perf.data with -i, and writing it with --raw.

# perf script takes minutes on rustc. Stopping it makes the ratio a lower bound.
PERF_SCRIPT_LIMIT=30

# race_on_perf_data TOOL: records the workload of python3 or rustc with perf, and reads that.
race_on_perf_data() {
	local perf_script="timeout $PERF_SCRIPT_LIMIT perf script -i perf.data"
	local samply='samply import --save-only -o samply.json perf.data'
	heading "$part"
	if ! found "$1" || ! found perf; then
		unmeasured 'against perf script and samply'
		return
	fi
	"choose_${1%3}"
	# perf's cache of binaries goes here, not in the user's home.
	local -x PERF_BUILDID_DIR=$PWD/perf-cache
	if ! perf --buildid-dir "$PERF_BUILDID_DIR" record -q -F 997 --call-graph dwarf,16384 -o perf.data -- "${program[@]}" >log 2>&1; then
		unmeasured 'against perf script and samply (needs a perf that can record)'
		return
	fi
	figure perf.data "$(calculate %.1f "$(wc -c <perf.data) / 1e6") MB"
	race 'prec --no-inline -i perf.data' "$samply"
	target_speedup 'without inlined frames, against samply' 1.2 "$samply"

	race 'prec -i perf.data'
	# shellcheck disable=SC2086 # the words are the command
	measure times/perf $perf_script >/dev/null 2>log || (($? == 124)) || die "perf script failed: $(tail -n 5 log)"
	figure "perf script, stopped after $PERF_SCRIPT_LIMIT s at most" "$(calculate %.3f "$(median perf "$WALL")") s"
	target_speedup 'with inlined frames, against perf script' 20 perf
	rm -rf perf.data perf-cache samply.json
}

bench_perf_data_python() { race_on_perf_data python3; }
bench_perf_data_rustc() { race_on_perf_data rustc; }

bench_raw() {
	heading "$part: CPython on interpreter.py"
	if ! found python3 || ! can_record; then
		unmeasured 'size'
		return
	fi
	choose_python
	prec --raw -o raw.data "${program[@]}" >log 2>&1 || die "prec --raw failed: $(tail -n 5 log)"
	figure 'prec --raw' "$(sed -nE 's/^prec: (.*) saved.*/\1/p' log)"
	if found perf && perf record -q -z -N -F 997 --call-graph dwarf,65528 -o perf.data -- "${program[@]}" >log 2>&1; then
		figure 'perf record -z, with the same window' "$(calculate %.2f "$(wc -c <perf.data) / 1e6") MB"
	fi
	rm -f raw.data perf.data
}
