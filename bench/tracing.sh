# shellcheck shell=bash disable=SC2154 # bench/run sets part and program
# For bench/run: the ptrace sampler, and --deep.

# Builds ./truth, or says why nothing can be measured.
prepare_tracing() {
	if ! prec -q --sampler ptrace -o /dev/null true 2>log; then
		echo "  skipped: $(head -n 1 log)"
		return 1
	fi
	cc -O2 -g -fomit-frame-pointer -pthread "$ROOT/tests/programs/truth.c" -o truth
}

# percent_matching FILE REGEX: of the weight of folded stacks.
percent_matching() {
	PATTERN=$2 awk '!/^#/ { all += $NF; if ($0 ~ ENVIRON["PATTERN"]) matched += $NF }
		END { printf "%.6f", 100 * matched / all }' "$1"
}

# target_traced_slowdown NAME PREC_OPTION COMMAND...: times the program alone, without prec's start.
target_traced_slowdown() {
	local name=$1 option=$2 round
	shift 2
	rm -f times/{bare,traced}
	for ((round = 0; round < RUNS; round++)); do
		quietly measure times/bare "$@"
		quietly prec "$option" --folded -o traced.folded measure times/traced "$@"
	done
	target "slowdown of $name" "100 * $(median traced "$WALL") / $(median bare "$WALL") - 100" '<' 10 %
}

bench_ptrace() {
	local pair
	heading "$part: the sampler for machines that deny perf events"
	if ! prepare_tracing; then
		unmeasured 'shares and slowdown'
		return
	fi
	target_traced_slowdown 'truth split' --sampler=ptrace ./truth split 1
	for pair in half:50 third:30 fifth:20; do
		target "error in the share of ${pair%:*}" \
			"sqrt(($(percent_matching traced.folded ";main;${pair%:*};") - ${pair#*:}) ^ 2)" '<' 3 ' points'
	done
	if found python3; then
		choose_python
		target_traced_slowdown CPython --sampler=ptrace "${program[@]}"
	fi
}

bench_deep() {
	heading "$part: whole stacks"
	if ! prepare_tracing; then
		unmeasured 'whole stacks'
		return
	fi
	target_traced_slowdown 'truth deep' --deep ./truth deep 1
	grep descend traced.folded >descend.folded
	target 'truth deep: stacks that reach main' "$(percent_matching descend.folded ';main;descend')" '>=' 100 %
	if ! found rustc; then
		unmeasured "rustc's stacks"
		return
	fi
	choose_rustc
	quietly prec --deep --folded -o rustc.folded "${program[@]}"
	figure 'rustc: lost samples' "$(meta_count rustc.folded lost)"
	target_rooted rustc.folded 99.9
}
