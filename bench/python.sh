# shellcheck shell=bash disable=SC2154 # bench/run sets part and program
# For bench/run: prec --python, beside py-spy. PYTHONS lists more interpreters for the known shares.

# python_slowdown NAME: in percent, by the times that the program itself has measured.
python_slowdown() {
	calculate %.1f "100 * $(median "$1" 1) / $(median bare 1) - 100"
}

# race_py_spy IDLE_THREADS GOAL
race_py_spy() {
	local round name run spy=(py-spy record -r 997 -f raw -o spy.folded) peers=()
	rm -f times/*
	! found py-spy || peers=(py-spy 'py-spy --native')
	for ((round = 0; round < RUNS; round++)); do
		for name in bare prec "${peers[@]}"; do
			run=("${program[0]}" "$ROOT/bench/workloads/timed.py" "times/$name" "$1" "${program[@]:1}")
			case $name in
			bare) quietly "${run[@]}" ;;
			prec) quietly prec --python --folded -o traced.folded "${run[@]}" ;;
			# It often fails as the program ends, and is slow enough for one round.
			py-spy) "${spy[@]}" -- "${run[@]}" &>log || true ;;
			*) ((round)) || "${spy[@]}" --native -- "${run[@]}" &>log || true ;;
			esac
		done
	done
	target "slowdown, with $1 idle threads" "$(python_slowdown prec)" '<' "$2" %
	for name in "${peers[@]}"; do
		[[ ! -f times/$name ]] || figure "  under $name" "$(python_slowdown "$name")%"
	done
	target '  whole stacks' "100 - $(percent_matching traced.folded '\[truncated\]')" '>=' 99.5 %
}

bench_python() {
	local python pair error worst
	heading "$part: Python's frames, at 997 Hz"
	if ! found python3 || ! prepare_tracing; then
		unmeasured 'shares and slowdown'
		return
	fi
	choose_python
	for python in "${program[0]}" ${PYTHONS:-}; do
		quietly prec --python --folded -o mixed.folded "$python" "$ROOT/bench/workloads/mixed.py" 2
		grep 'py::main:' mixed.folded >main.folded
		worst=0
		for pair in arithmetic:50 squeeze:30 order:20; do
			error=$(calculate %f "sqrt(($(percent_matching main.folded ";py::${pair%:*}:") - ${pair#*:}) ^ 2)")
			holds "$error < $worst" || worst=$error
		done
		target "$("$python" -V): largest error in a share" "$worst" '<' 3 ' points'
		target '  whole stacks' "100 - $(percent_matching mixed.folded '\[truncated\]')" '>=' 99.5 %
	done
	race_py_spy 0 12
	race_py_spy 100 15
}
