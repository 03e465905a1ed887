# shellcheck shell=bash disable=SC2154 # bench/run sets part and program
# For bench/run: what --raw saves, against perf's own compressed recording.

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
