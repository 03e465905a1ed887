#!/bin/bash
# What the tests in tests/live share. They record real programs, whose right stacks are known.

PROGRAMS=$ROOT/tests/programs

need_perf_events() {
	[[ $(uname -m) == x86_64 ]] || skip "prec unwinds only x86-64 programs"
	prec --sampler perf -o /dev/null true 2>"$CACHE/probe" && return
	grep -Eq 'perf events' "$CACHE/probe" || fail "$(cat "$CACHE/probe")"
	skip "$(cut -d ';' -f 1 "$CACHE/probe")"
}

need_ptrace() {
	[[ $(uname -m) == x86_64 ]] || skip "prec unwinds only x86-64 programs"
	prec --sampler ptrace -o /dev/null true 2>"$CACHE/probe" && return
	grep -q 'cannot trace' "$CACHE/probe" || fail "$(cat "$CACHE/probe")"
	skip "$(cut -d ';' -f 1 "$CACHE/probe")"
}

need_kernel_samples() {
	need_perf_events
	lacks_kernel=$(grep -c 'system time not seen' "$CACHE/probe" || true)
	((!lacks_kernel)) || skip "this user may not sample the kernel"
}

# build NAME [COMPILER [FLAG...]]: compiles tests/programs/NAME.c into ./NAME, as users' programs are.
build() {
	local name=$1 compiler=${2:-gcc}
	shift $(($# > 1 ? 2 : 1))
	need "$compiler"
	"${NEED_SAMPLER:-need_perf_events}"
	[[ $compiler != clang ]] || set -- -Dnoipa=noinline "$@"
	"$compiler" -O2 -g -fomit-frame-pointer -fno-builtin -pthread "$PROGRAMS/$name.c" -o "$name" "$@"
}

# cached NAME [COMPILER [FLAG...]]: as build, but once for all tests.
cached() {
	"${NEED_SAMPLER:-need_perf_events}"
	[[ -x $CACHE/$1 ]] || (cd "$CACHE" && build "$@") || exit
	cp "$CACHE/$1" .
}

# record PREC_ARGUMENT...: leaves the stream in "samples", prec's messages in "err", and the user
# frames, with a sample count for each stack, in "folded".
record() {
	prec "$@" >samples 2>err || fail "prec failed: $(cat err)"
	pcollapse --count --kernel samples |
		sed -E '/^#/b; s/;[^;]*_\[k\]//g' | pdemangle >folded
}

# share REGEX [FILE]: the percentage of samples whose stack matches.
share() {
	PATTERN=$1 awk '!/^#/ {
		weight = $NF; all += weight; sub(/ [0-9]+$/, "")
		if ($0 ~ ENVIRON["PATTERN"]) matched += weight
	} END { printf "%d\n", all ? 100 * matched / all + 0.5 : -1 }' "${2:-folded}"
}

# share_is REGEX LEAST [MOST]
share_is() {
	local found
	found=$(share "$1")
	((found >= $2 && found <= ${3:-100})) ||
		fail "$1 has $found% of the samples, not $2 to ${3:-100}%:"$'\n'"$(cut -c 1-300 folded | head -n 30)"
}

# meta KEY [FILE]: its value in the last metadata line.
meta() {
	grep -a '^# pflame' "${2:-samples}" | tail -n 1 | sed -nE "s/.*\"$1\":\"?([^,\"}]*).*/\1/p"
}

# The usual checks of "truth split": three callers of one function, whole and in proportion.
split_is_right() {
	share_is '^truth;_start;.*;main;half;burn' 45 55
	share_is '^truth;_start;.*;main;third;burn' 25 35
	share_is '^truth;_start;.*;main;fifth;burn' 15 25
	share_is '\[truncated\]' 0 1
}

# Waits, for ten seconds at most, until the command succeeds.
eventually() {
	local try
	for ((try = 0; try < 200; try++)); do
		"$@" && return
		sleep 0.05
	done
	fail "never came true: $*"
}

# as_user COMMAND...: runs it without privileges, from a directory that anyone may use.
as_user() {
	[[ $(cat /proc/sys/kernel/perf_event_paranoid) == 2 ]] || skip "perf_event_paranoid is not 2"
	if ((EUID == 0)); then
		chmod a+rx "$CACHE" .
		setpriv --reuid=65534 --regid=65534 --clear-groups "$@"
	else
		"$@"
	fi
}
