# shellcheck shell=bash
# For bench/run: how often pgate is wrong. docs/benchmarks.md has the method.

GATE_SAMPLES=4000
GATE_PAIRS=30
GATE_PLANTED=5
# In workloads/gate/. Do not tune the gate on the second list, or its figures mean nothing.
GATE_TUNED=(routes.js pages.js orders.js Ledger.java Sales.java Formulas.java index.go sources.go)
GATE_HELD_OUT=(logs.js Cache.java reports.go)

# gate_fails ARGUMENT...: leaves the report in gate.json. Trouble is neither an alarm nor a pass.
gate_fails() {
	local status=0
	pgate --json -o gate.json "$@" 2>log || status=$?
	((status < 2)) || die "pgate $* failed: $(tail -n 5 log)"
	((status))
}

# Prints how the worst regression stands to the function: "named", "below" it, or "elsewhere".
gate_blame() {
	jq -r --arg name "$1" '.regressions[0] |
		if .name == $name then "named" elif .path | index($name) then "below" else "elsewhere" end' gate.json
}

# gate_trials PROFILE COUNT: prints a word for each outcome. A large function has over 10%.
gate_trials() {
	local seed share name outcome
	for ((seed = 1; seed <= $2; seed++)); do
		resample "$seed" $GATE_SAMPLES "$1" base.folded new.folded
		if gate_fails base.folded new.folded; then echo alarm; else echo quiet; fi
		((seed <= $2 / 2)) || continue

		resample --grow "$((seed + $2))" $GATE_SAMPLES "$1" base.folded new.folded >grown
		read -r share name <grown
		outcome=missed
		! gate_fails base.folded new.folded || outcome="caught $(gate_blame "$name")"
		((${share/./} <= 100)) || outcome+=" large large-${outcome%% *}"
		echo "$outcome"
	done
}

# gate_count WORD FILE...
gate_count() {
	cat "${@:2}" | tr ' ' '\n' | grep -cx "$1" || true
}

bench_gate_resampled() {
	local profile caught trials=$((RUNS * 60))
	heading "pgate on resamplings of $GATE_SAMPLES samples a side"
	if ! found jq; then
		unmeasured 'false alarms and growths caught'
		return
	fi
	for profile in python rustc node; do
		pcollapse -q "$ROOT/sample-data/$profile.perf.zst" >"$profile.folded"
		gate_trials "$profile.folded" "$trials" >"times/$profile"
		target "$profile: false alarms, of $trials" "100 * $(gate_count alarm "times/$profile") / $trials" '<=' 1 %
		caught=$(gate_count caught "times/$profile")
		target "$profile: growths caught, of $((trials / 2))" "200 * $caught / $trials" '>=' 95 %
	done
	figure 'caught, of functions with 10 to 12%' "$(gate_count large-caught times/*) of $(gate_count large times/*)"
	figure 'blamed first: it; a callee, through it; other' \
		"$(gate_count named times/*); $(gate_count below times/*); $(gate_count elsewhere times/*)"
}

# gate_record FILE COMMAND...
gate_record() {
	quietly prec --folded -o "$1" "${@:2}"
}

bench_gate_live() {
	local program pair alarms=0 named=0
	heading 'pgate on recordings of CPython'
	if ! found python3 || ! found jq || ! can_record; then
		unmeasured 'false alarms and planted slowdowns'
		return
	fi
	choose_python
	quietly cc -O2 -g -shared -fPIC -o slow_malloc.so "$ROOT/bench/workloads/slow_malloc.c"
	for ((pair = 0; pair < GATE_PAIRS; pair++)); do
		gate_record base.folded "${program[@]}"
		gate_record new.folded "${program[@]}"
		! gate_fails base.folded new.folded || alarms=$((alarms + 1))
		jq -r '.total | "\(.change_percent | fabs) \(.base.samples)"' gate.json >>times/pairs
		((pair < GATE_PLANTED)) || continue

		gate_record new.folded env LD_PRELOAD="$PWD/slow_malloc.so" "${program[@]}"
		if gate_fails base.folded new.folded && [[ $(gate_blame planted_slowdown) == named ]]; then
			named=$((named + 1))
			jq '.regressions[0].points' gate.json >>times/planted
		fi
	done
	figure 'samples in a recording' "$(median pairs 2)"
	figure "change in a pair's total, up or down" "$(calculate %.1f "$(median pairs 1)")%"
	target "false alarms in $GATE_PAIRS pairs" "$alarms" '<=' 1 ''
	((!named)) || figure 'the planted slowdown' "$(calculate %.1f "$(median planted 1)") points"
	target "slowdowns caught and named, of $GATE_PLANTED" "$named" '>=' $GATE_PLANTED ''
}

# gate_build FILE: sets program to the command that runs a workload, less its argument.
gate_build() {
	local source=$ROOT/bench/workloads/gate/$1
	case $1 in
	*.js) program=(node --perf-basic-prof --interpreted-frames-native-stack --no-logfile-per-isolate "$source") ;;
	*.java)
		quietly javac -d . "$source"
		program=(java -XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit -cp . "${1%.*}")
		;;
	*.go)
		quietly go build -o "${1%.*}" "$source"
		program=("./${1%.*}")
		;;
	esac
}

# gate_pairs FILE: judges every ordered pair of a workload's runs, and prints a word for each outcome.
gate_pairs() {
	local program run base new
	gate_build "$1"
	rm -f same-*.folded slow-*.folded
	for ((run = 0; run < 4 * RUNS; run++)); do
		gate_record "same-$run.folded" "${program[@]}" 1
		((run % 2)) || gate_record "slow-$run.folded" "${program[@]}" 2
	done
	for base in same-*.folded; do
		for new in same-*.folded; do
			[[ $base != "$new" ]] || continue
			if gate_fails "$base" "$new"; then echo same alarm; else echo same; fi
		done
		for new in slow-*.folded; do
			if gate_fails "$base" "$new" && grep -q '"rise"' gate.json; then echo slow caught; else echo slow; fi
		done
	done
}

# gate_rate WORD WHOLE FILE...: an expression for the percentage.
gate_rate() {
	echo "100 * $(gate_count "$1" "${@:3}") / $(gate_count "$2" "${@:3}")"
}

# gate_group NAME FILE...
gate_group() {
	local file outcomes=()
	for file in "${@:2}"; do
		gate_pairs "$file" >"times/$file"
		outcomes+=("times/$file")
		figure "$file: false alarms; doublings caught" \
			"$(calculate %.1f "$(gate_rate alarm same "times/$file")")%; $(calculate %.1f "$(gate_rate caught slow "times/$file")")%"
	done
	target "$1: false alarms" "$(gate_rate alarm same "${outcomes[@]}")" '<=' 2 %
	target "$1: doublings caught" "$(gate_rate caught slow "${outcomes[@]}")" '>=' 90 %
}

bench_gate_managed() {
	heading "pgate on Node.js, Java and Go: $((4 * RUNS)) unchanged runs each, and $((2 * RUNS)) slower"
	if ! found node || ! found javac || ! found go || ! can_record; then
		unmeasured 'false alarms and doublings caught'
		return
	fi
	gate_group 'used in tuning' "${GATE_TUNED[@]}"
	gate_group 'held out' "${GATE_HELD_OUT[@]}"
}
