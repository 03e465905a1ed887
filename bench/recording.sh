# shellcheck shell=bash disable=SC2154 # bench/run sets part and program
# For bench/run: what a live recording costs, and how much of it is whole.

# perf_script_seconds COMMAND...: prints nothing if perf cannot record it.
perf_script_seconds() {
	perf record -q --no-buildid-cache -F 997 --call-graph dwarf -o perf.data -- "$@" >log 2>&1 || return 0
	quietly measure times/perf perf script -i perf.data
	rm perf.data
	median perf "$WALL"
}

bench_prec_python() {
	heading "$part: CPython on interpreter.py"
	if ! found python3 || ! can_record; then
		unmeasured 'wait, CPU, whole stacks and lost samples'
		return
	fi

	local round lost=0 perf_wait='' wait
	choose_python
	for ((round = 0; round < RUNS; round++)); do
		quietly measure times/bare "${program[@]}"
		quietly measure times/pipeline bash -o pipefail -c \
			'prec measure times/program "$@" | pcollapse | pdemangle | tee python.folded | pflame >python.svg' \
			bash "${program[@]}"
		lost=$((lost + $(meta_count python.folded lost)))
	done
	paste times/{pipeline,program} | awk -v cpu="$CPU" -v end="$END" \
		'{ print $end - $(end + NF / 2), $cpu - $(cpu + NF / 2) }' >times/tools
	wait=$(median tools "$WALL")
	! found perf || perf_wait=$(perf_script_seconds "${program[@]}")

	figure 'CPU of the program, alone' "$(calculate %.3f "$(median bare "$CPU")") s"
	figure 'CPU of the program, under prec' "$(calculate %.3f "$(median program "$CPU")") s"
	figure 'CPU of the four tools' "$(calculate %.3f "$(median tools "$CPU")") s"
	figure "wait from the program's exit to the SVG" "$(calculate %.3f "$wait") s"
	if [[ $perf_wait ]]; then
		figure 'wait for perf script' "$(calculate %.3f "$perf_wait") s"
		target 'wait, against perf script' "$perf_wait / $wait" '>=' 20 x
	else
		unmeasured 'wait, against perf script (needs a perf that can record)'
	fi
	target "CPU of the tools, as a share of the program's" \
		"100 * $(median tools "$CPU") / $(median program "$CPU")" '<' 10 %
	target_rooted python.folded 99
	target 'lost samples, in all rounds' "$lost" '<=' 0 ''
}

bench_prec_rustc() {
	heading "$part: rustc on generics.rs"
	if ! found rustc || ! can_record; then
		unmeasured 'whole stacks and memory'
		return
	fi
	choose_rustc
	quietly bash -o pipefail -c 'measure --anon times/prec prec "$@" | pcollapse >rustc.folded' bash "${program[@]}"
	figure 'lost samples' "$(meta_count rustc.folded lost)"
	target_rooted rustc.folded 99
	target "prec's peak anonymous memory" "$(median prec "$ANONYMOUS") / 1e6" '<' 200 ' MB'
}

# cpu_under_prec NAME ITERATIONS: adds "SAMPLES CPU" of prec alone, writing to a pipe, to times/NAME.
cpu_under_prec() {
	rm -f times/{whole,program}
	measure times/whole prec measure times/program "${program[@]:0:2}" "$2" 2>log | tail -n 1 >totals ||
		die "prec failed: $(tail -n 5 log)"
	echo "$(meta_count totals samples) $(calculate %f "$(median whole "$CPU") - $(median program "$CPU")")" >>"times/$1"
}

bench_prec_per_sample() {
	local round length
	heading "$part: CPython on interpreter.py"
	if ! found python3 || ! can_record; then
		unmeasured 'CPU for each further sample'
		return
	fi
	choose_python
	for ((round = 0; round < RUNS && round < 3; round++)); do
		cpu_under_prec short 20
		cpu_under_prec long 80
	done
	for length in short long; do
		figure "the $length run" "$(median $length 1) samples, $(calculate %.3f "$(median $length 2)") s of prec's CPU"
	done
	target 'CPU for each further sample' \
		"1e6 * ($(median long 2) - $(median short 2)) / ($(median long 1) - $(median short 1))" '<' 8 ' us'
}

# Copies the tools and truth to $commons, where any user can run them, and sets "unprivileged" to
# the words that run a command there as an ordinary user. Fails if that user cannot record.
prepare_ordinary_user() {
	commons=$(mktemp -d)
	cp "$BUILD"/bin/{prec,pcollapse,pdemangle,pflame} "$BUILD/bench/measure" "$commons"
	cc -O2 -g -fomit-frame-pointer -pthread "$ROOT/tests/programs/truth.c" -o "$commons/truth"
	unprivileged=(env -C "$commons" "PATH=$commons:/usr/bin:/bin")
	if ((EUID == 0)); then
		chown 65534 "$commons"
		unprivileged+=(setpriv --reuid=65534 --regid=65534 --clear-groups)
	fi
	"${unprivileged[@]}" prec -q --sampler perf -o /dev/null true 2>log && return
	echo "  skipped for an ordinary user: $(head -n 1 log)"
	return 1
}

# target_few_lost NAME PREC...: keeps every core busy for two seconds.
target_few_lost() {
	local name=$1 round samples=0 lost=0 truncated=0 busy
	shift
	# shellcheck disable=SC2016 # for the inner shell
	busy=(bash -c 'for ((core = 0; core < $1; core++)); do "$0" split 2 & done; wait' "$commons/truth" "$(nproc)")
	for ((round = 0; round < RUNS && round < 3; round++)); do
		"$@" -F 10000 "${busy[@]}" 2>log | pcollapse >busy.folded || die "prec failed: $(tail -n 5 log)"
		samples=$((samples + $(meta_count busy.folded samples)))
		lost=$((lost + $(meta_count busy.folded lost)))
		truncated=$((truncated + $(meta_count busy.folded truncated)))
	done
	figure "$name, in all rounds" "$samples samples, $truncated of them truncated; $lost lost"
	target "lost $name" "100 * $lost / ($samples + $lost)" '<' 0.1 %
}

bench_prec_10khz() {
	heading "$part: one truth split for each core"
	if prepare_ordinary_user; then
		target_few_lost 'as an ordinary user' "${unprivileged[@]}" prec
	else
		unmeasured 'lost as an ordinary user'
	fi
	if ((EUID == 0)) && can_record; then
		target_few_lost 'as root' prec
	else
		unmeasured 'lost as root'
	fi
	rm -r "$commons"
}

bench_prec_short() {
	local round
	heading "$part: truth split 0.02, as an ordinary user"
	if prepare_ordinary_user; then
		for ((round = 0; round < 3 * RUNS; round++)); do
			quietly "${unprivileged[@]}" measure bare truth split 0.02
			quietly "${unprivileged[@]}" measure pipeline bash -o pipefail -c \
				'prec truth split 0.02 | pcollapse | pdemangle | pflame >truth.svg'
		done
		cp "$commons"/{bare,pipeline} times
		figure 'the program alone' "$(calculate %.3f "$(median bare "$WALL")") s"
		figure 'from the start to the SVG' "$(calculate %.3f "$(median pipeline "$WALL")") s"
		target 'against the program alone' "$(median pipeline "$WALL") / $(median bare "$WALL")" '<' 10 x
	else
		unmeasured 'against the program alone'
	fi
	rm -r "$commons"
}

bench_idle_threads() {
	heading "$part: --wall for 10 s, on 1,000 blocked threads"
	if ! can_record; then
		unmeasured 'CPU of prec'
		return
	fi
	cc -O2 -g -pthread "$ROOT/tests/programs/waiting.c" -o waiting
	rm -f times/idle
	quietly measure times/idle prec --wall -o idle.txt ./waiting idle 10 1000
	figure 'the sample stream' "$(calculate %.1f "$(wc -c <idle.txt) / 1e6") MB"
	target 'CPU of prec and the program, as a share of one core' \
		"100 * $(median idle "$CPU") / $(median idle "$WALL")" '<' 5 %
}
