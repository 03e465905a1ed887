# shellcheck shell=bash disable=SC2034,SC2154 # bench/run sets part, and the parts use program
# For bench/run: the files and programs that are measured, and what a recording says of itself.

# Folded inputs are made afresh in each run, because they depend on pcollapse.
make_input() {
	[[ -f $1 ]] && return
	case $1 in
	mix1.perf) zstd -dc "$ROOT"/sample-data/{python,rustc,node}.perf.zst ;;
	mix10.perf) make_input mix1.perf && for _ in {1..10}; do cat mix1.perf; done ;;
	distinct.perf) distinct 2000000 200000 ;;
	mix1.folded) make_input mix1.perf && pcollapse -q mix1.perf ;;
	big.folded) make_input mix1.folded && for n in {1..10}; do sed "s/^/host$n;/" mix1.folded; done ;;
	timed.folded) make_input mix1.perf && pcollapse -q --timeline mix1.perf ;;
	mangled.folded) pcollapse -q "$ROOT/sample-data/rustc-mangled.perf.zst" ;;
	esac >"$1.part"
	mv "$1.part" "$1"
}

# start_work INPUT
start_work() {
	make_input "$1"
	heading "$part on $1 ($(calculate %.1f "$(wc -c <"$1") / 1e6") MB)"
}

can_record() {
	prec -q -o /dev/null true 2>log && return
	echo "  skipped: $(head -n 1 log)"
	return 1
}

# meta_count FILE KEY: a count from the metadata of folded stacks, where a missing one is 0.
meta_count() {
	local pattern="\"$2\":([0-9]+)"
	if [[ $(head -n 1 "$1") =~ $pattern ]]; then echo "${BASH_REMATCH[1]}"; else echo 0; fi
}

# target_rooted FILE PERCENT
target_rooted() {
	local samples
	samples=$(meta_count "$1" samples)
	((samples)) || die "$PWD/$1 has no count of samples"
	figure samples "$samples"
	target 'stacks that reach their root' "100 - 100 * $(meta_count "$1" truncated) / $samples" '>=' "$2" %
}

# These set "program" to the interpreter or compiler itself: a version manager's shim would be
# profiled too.
choose_python() {
	program=("$(python3 -c 'import sys; print(sys.executable)')" "$ROOT/bench/workloads/interpreter.py" 10)
}

choose_rustc() {
	program=("$(rustc --print sysroot)/bin/rustc" -O --crate-type lib -C codegen-units=1
		-o generics.rlib "$ROOT/bench/workloads/generics.rs")
}
