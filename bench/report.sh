# shellcheck shell=bash
# For bench/run: timing commands, and printing figures and targets. Each file in times/ holds the
# lines that `measure` wrote for one command.

# The columns of those lines.
# shellcheck disable=SC2034
WALL=1 CPU=2 RESIDENT=3 ANONYMOUS=4 END=5
# A command that takes this many seconds is steady enough to run only once.
SLOW=4

met=0 missed=0 not_measured=0

die() {
	echo "bench: $*" >&2
	exit 1
}

# calculate FORMAT EXPRESSION
calculate() {
	awk "BEGIN { printf \"$1\", ($2) }"
}

holds() {
	awk "BEGIN { exit !($1) }"
}

# median NAME COLUMN
median() {
	cut -d ' ' -f "$2" "times/$1" | sort -g | awk '{ value[NR] = $1 } END { print value[int(NR / 2) + 1] }'
}

# quietly COMMAND...: discards the output, and shows the messages only if it fails.
quietly() {
	"$@" >/dev/null 2>log || die "$* failed: $(tail -n 5 log)"
}

found() {
	command -v "$1" >/dev/null && return
	figure "$1" 'skipped: not on PATH'
	return 1
}

describe_machine() {
	echo "$(nproc) cores of $(awk -F ': ' '/^model name/ { name = $2 } END { print name ? name : "a CPU" }' /proc/cpuinfo)," \
		"$(uname -sm), load $(cut -d ' ' -f 1 /proc/loadavg); medians of $RUNS rounds"
}

# Starts a new set of measurements.
heading() {
	rm -rf times && mkdir times
	printf '\n%s\n' "$1"
}

# figure NAME TEXT
figure() {
	printf '  %-48s %s\n' "$1" "$2"
}

# race OURS PEER...: runs the commands in turn, round after round, so that drift hits them alike.
race() {
	local command commands=() round
	ours=$1
	for command; do
		! found "${command%% *}" || commands+=("$command")
	done
	for ((round = 0; round < RUNS; round++)); do
		for command in "${commands[@]}"; do
			((round == 0)) || holds "$(median "$command" $WALL) < $SLOW" || continue
			eval "quietly measure \"times/\$command\" $command"
		done
	done
	figure '' '     wall        CPU       peak   to ours'
	for command in "${commands[@]}"; do
		figure "$command" "$(printf '%7.3f s  %7.3f s  %6.1f MB  %7.1fx' \
			"$(median "$command" $WALL)" "$(median "$command" $CPU)" \
			"$(calculate %f "$(median "$command" $RESIDENT) / 1e6")" "$(calculate %f "$(speedup "$command")")")"
	done
}

# speedup PEER: an expression for its wall time over ours, in the last race.
speedup() {
	echo "$(median "$1" $WALL) / $(median "$ours" $WALL)"
}

# target NAME EXPRESSION RELATION GOAL UNIT
target() {
	local verdict=met
	if holds "($2) $3 $4"; then
		met=$((met + 1))
	else
		verdict=MISSED missed=$((missed + 1))
	fi
	figure "$1" "$(calculate %.4g "$2")$5, target $3 $4$5: $verdict"
}

unmeasured() {
	not_measured=$((not_measured + 1))
	figure "$1" 'not measured'
}

# target_speedup NAME GOAL PEER
target_speedup() {
	if [[ -f times/$3 ]]; then
		target "$1" "$(speedup "$3")" '>=' "$2" x
	else
		unmeasured "$1"
	fi
}

# target_memory_share NAME PERCENT PEER: our peak over the peer's, in the last race.
target_memory_share() {
	if [[ -f times/$3 ]]; then
		target "$1" "100 * $(median "$ours" $RESIDENT) / $(median "$3" $RESIDENT)" '<=' "$2" %
	else
		unmeasured "$1"
	fi
}

summarise() {
	printf '\nTargets: %d met, %d missed, %d not measured\n' "$met" "$missed" "$not_measured"
}
