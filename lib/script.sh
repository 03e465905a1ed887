# shellcheck shell=bash disable=SC2154 # the script sets TOOL, TROUBLE, quiet and recorder
# What pflame-run and pflame-ci share. The build puts it in place of the line that sources it.
# They need bash, since sh drops some variables and ignores SIGINT for the command. With -p, the
# functions and options that the caller exports do not apply in them.
PFLAME_EXPORTS=$(export -p)
set -u

die() {
	printf '%s: %s\n' "$TOOL" "$1" >&2
	exit "$TROUBLE"
}

wrong_call() {
	die "$1; see $TOOL --help"
}

# A path that still holds after a cd, and that no tool takes for an option.
absolute() {
	case $1 in
	/*) printf '%s\n' "$1" ;;
	*) printf '%s\n' "$PWD/$1" ;;
	esac
}

here=$(absolute "$(dirname -- "$0")")

# The tool beside this script, if there is one. The command keeps its PATH.
find_tool() {
	if [ -x "$here/$1" ]; then printf '%s\n' "$here/$1"; else printf '%s\n' "$1"; fi
}

tool() {
	"$(find_tool "$1")" ${quiet:+-q} "${@:2}"
}

print_version() {
	local version
	version=$(tool pflame --version) && echo "$TOOL${version#pflame}" || exit "$TROUBLE"
}

# Whether an option of prec takes the next word as its value: if so, it swallows --version.
takes_value() {
	! tool prec "$1" --version &>/dev/null
}

# Adds an option of prec to prec_options. Succeeds if it takes the next word too.
add_prec_option() {
	prec_options+=("$1")
	[[ $1 != --*=* ]] && takes_value "$1" || return 1
	if [ "${2:---}" != -- ]; then
		prec_options+=("$2")
		return 0
	fi
	# Either the option is unknown, which prec then says, or its value is missing.
	tool prec "$1" >/dev/null
	exit "$TROUBLE"
}

# Undoes what this script and & have done to the environment and to signals.
exec_as_called() {
	trap - INT QUIT
	eval "$PFLAME_EXPORTS" 2>/dev/null
	exec "$@"
}

# shellcheck disable=SC2317 # traps call it
pass_on() {
	was_signalled=yes
	# shellcheck disable=SC2034
	case $1 in HUP | INT | TERM) cancelled_by=${cancelled_by:-$1} ;; esac
	[ -z "$recorder" ] || kill "-$1" "$recorder" 2>/dev/null
}

pass_signals_on() {
	local signal
	recorder='' cancelled_by=''
	for signal in HUP INT TERM QUIT USR1 USR2 ALRM; do
		# shellcheck disable=SC2064
		trap "pass_on $signal" "$signal"
	done
}

# run_prec ARGUMENT...: in the background, since a shell runs no trap during a command.
run_prec() {
	local status

	exec_as_called "$(find_tool prec)" ${quiet:+-q} "$@" <&0 &
	recorder=$!
	while was_signalled='' && wait "$recorder"; status=$?; [ -n "$was_signalled" ]; do :; done
	recorder=''
	return $status
}
