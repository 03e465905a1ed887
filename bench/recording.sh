# shellcheck shell=bash disable=SC2154 # bench/run sets part and program
# For bench/run: what prec costs for each sample, at a high rate, and on a very short program.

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
		"1e6 * ($(median long 2) - $(median short 2)) / ($(median long 1) - $(median short 1))" '<' 20 ' us'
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
