#!/bin/bash
# What the tests in tests/live share. They record real programs, whose right stacks are known.

PROGRAMS=$ROOT/tests/programs

# Words that run a command without privileges.
NOBODY=()
((EUID)) || NOBODY=(setpriv --reuid=65534 --regid=65534 --clear-groups)

# need_sampler NAME REGEX: a refusal that matches skips the test, and any other failure fails it.
need_sampler() {
	need_x86_64
	prec --sampler "$1" --no-cache -o /dev/null true 2>"$CACHE/probe" && return
	has "$CACHE/probe" "$2"
	skip "$(cut -d ';' -f 1 "$CACHE/probe")"
}

need_perf_events() { need_sampler perf 'perf events'; }
need_ptrace() { need_sampler ptrace 'cannot trace'; }

need_kernel_samples() {
	need_perf_events
	! grep -q 'system time not seen' "$CACHE/probe" || skip "this user may not sample the kernel"
}

yama_is_off() {
	! grep -qsvx 0 /proc/sys/kernel/yama/ptrace_scope
}

need_to_attach() {
	((EUID == 0)) || yama_is_off || skip "Yama lets this user trace only descendants"
}

# Lets as_user run ./prec and ./without_perf, and see user code only.
need_ordinary_user() {
	[[ $(cat /proc/sys/kernel/perf_event_paranoid) == 2 ]] || skip "perf_event_paranoid is not 2"
	chmod a+rx "$CACHE" .
	[[ -e prec ]] || cp "$BUILD/bin/prec" "$BUILD/tests/tools/without_perf" .
}

as_user() {
	"${NOBODY[@]}" "$@"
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

# fold_user_frames [PCOLLAPSE_OPTION...]: from "samples" into "folded".
fold_user_frames() {
	pcollapse --kernel "$@" samples | sed -E '/^#/b; s/;[^;]*_\[k\]//g' | pdemangle >folded
}

# record PREC_ARGUMENT...: leaves the stream in "samples", prec's messages in "err", and the user
# frames, with a sample count for each stack, in "folded".
record() {
	prec "$@" >samples 2>err || fail "prec failed: $(cat err)"
	fold_user_frames --count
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

# background COMMAND...: sets pid, leaves the output in "out", and ends the process with the test.
background() {
	"$@" >out 2>&1 &
	pid=$!
	trap 'kill "$pid" 2>/dev/null || true' EXIT
}

# perf_record ARGUMENT...: into perf.data, with the program's output in "out" and perf's cache here.
perf_record() {
	need perf
	export HOME=$PWD
	perf record -q -o perf.data "$@" >out 2>log || skip "perf cannot record this: $(head -n 1 log)"
}

# Perf maps must be in /tmp. Each program that writes one lists its pids in "pid", or on its output.
remove_maps() {
	local pid
	while read -r pid; do
		rm -f "/tmp/perf-$pid.map"{,.other}
	done < <(grep -ahsEx '[0-9]+' pid out err)
}
