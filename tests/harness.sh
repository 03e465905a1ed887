#!/bin/bash
# Runs the functions named test_* in a test file, and reports them in TAP. Each runs in an empty
# directory, with the tools on PATH, and fails at the first command or pipeline stage that does.
# $CACHE is a directory that the file's tests share. CASE=pattern picks tests by name.

SKIP_STATUS=77

fail() {
	echo "$*" >&2
	exit 1
}

skip() {
	echo "$*" >"$CACHE/skip-reason"
	exit $SKIP_STATUS
}

# need COMMAND...: skips the test unless all are installed.
need() {
	local tool
	for tool; do
		command -v "$tool" >/dev/null || skip "$tool is not installed"
	done
}

has_libunwind() {
	grep -qaE 'libunwind(-\w+)?\.so' "$BUILD/bin/prec"
}

need_libunwind() {
	has_libunwind || skip "prec was built without libunwind-dev"
}

need_root() {
	((EUID == 0)) || skip "only root can do this"
}

need_x86_64() {
	[[ $(uname -m) == x86_64 ]] || skip "the test is written for x86-64"
}

# need_tmpfs DIR: that a tmpfs can be mounted there, under unshare -rm.
need_tmpfs() {
	unshare -rm mount -t tmpfs none "$1" 2>log || skip "no namespaces: $(cat log)"
}

# cap MEBIBYTES: limits memory for the rest of this shell. A sanitizer or qemu needs far more.
cap() {
	[[ ${SANITIZE:-}${EMULATED:-} ]] || ulimit -v $(($1 << 10))
}

# The first CPU that the test may run on.
first_cpu() {
	sed -nE 's/^Cpus_allowed_list:\s*([0-9]+).*/\1/p' /proc/self/status
}

# eventually COMMAND...: waits, for 20 seconds or a little more, until it succeeds.
eventually() {
	local try
	for ((try = 0; try < 1000; try++)); do
		"$@" && return
		sleep 0.02
	done
	fail "never came true: $*"
}

# run STATUS COMMAND...: expects that exit status, and leaves the output in the files out and err.
run() {
	local expected=$1 status=0
	shift
	"$@" >out 2>err || status=$?
	((status == expected)) || fail "$* exited with $status, not $expected: $(head -c 2000 err)"
}

# same ACTUAL EXPECTED
same() {
	[[ $1 == "$2" ]] || fail "expected: ${2:0:2000}"$'\n'"     got: ${1:0:2000}"
}

# lines_are FILE LINE...: the file holds exactly these lines.
lines_are() {
	local file=$1
	shift
	diff -au <(((!$#)) || printf '%s\n' "$@") "$file" >&2 || fail "$file differs"
}

# has FILE REGEX and lacks FILE REGEX, with extended regular expressions.
has() {
	grep -aEq -- "$2" "$1" || fail "no line of $1 matches $2:"$'\n'"$(head -c 2000 "$1")"
}

lacks() {
	[[ -f $1 ]] || fail "there is no file $1"
	! grep -aE -m 3 -- "$2" "$1" >&2 || fail "$1 matches $2"
}

# golden FILE NAME: the file equals tests/golden/NAME, which UPDATE=1 rewrites.
golden() {
	[[ -z ${UPDATE:-} ]] || install -D -m 644 "$1" "$ROOT/tests/golden/$2"
	diff -au "$ROOT/tests/golden/$2" "$1" | cut -c 1-300 >&2 || fail "$1 differs from golden file $2"
}

# total_weight FILE: the sum of the weights in folded stacks.
total_weight() {
	awk '!/^#/ { sum += $NF } END { printf "%.0f\n", sum }' "$1"
}

CACHE=$(mktemp -d)
trap 'rm -rf "$CACHE"' EXIT
# shellcheck source=/dev/null
source "$1" || exit

for name in $(compgen -A function test_); do
	[[ $name =~ ${CASE:-.} ]] || continue
	mkdir "$CACHE/$name"
	(
		cd "$CACHE/$name" || exit
		# prec would find binaries in the cache that perf keeps for the user.
		export PERF_BUILDID_DIR=$PWD/.debug
		set -Eeuo pipefail
		shopt -s inherit_errexit
		trap 'echo "${BASH_SOURCE[0]}:$LINENO: status $?: $BASH_COMMAND" >&2' ERR
		"$name"
	) >"$CACHE/log" 2>&1
	case $? in
	0) echo "ok - ${name#test_}" ;;
	"$SKIP_STATUS") echo "ok - ${name#test_} # SKIP $(cat "$CACHE/skip-reason")" ;;
	*)
		echo "not ok - ${name#test_}"
		tail -n 40 "$CACHE/log" | sed 's/^/#   /'
		;;
	esac
	rm -rf "${CACHE:?}/$name"
done
