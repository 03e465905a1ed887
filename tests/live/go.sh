#!/bin/bash
# Go's stacks are whole across its switches of stacks, and marked where they are not.
source tests/live.sh

MAIN='^app;runtime\.goexit;runtime\.main;main\.main'
TO_C='main\._Cfunc_[a-z_]*[^;]*;runtime\.cgocall;runtime\.asmcgocall'

# build_go NAME CGO_ENABLED [FLAG...]: into ./app, once for each name.
build_go() {
	local built=$CACHE/go-$1 cgo=$2
	shift 2
	need go gcc
	"${NEED_SAMPLER:-need_perf_events}"
	[[ -x $built ]] || (cd "$PROGRAMS/go" && GOPATH=$CACHE/go-path \
		GOFLAGS='' GOTOOLCHAIN=local CC=gcc CGO_ENABLED=$cgo go build -buildvcs=false -o "$built" "$@")
	cp "$built" app
}

plain() { build_go plain 0; }
with_c() { build_go cgo 1; }

# all_of REGEX WHOLE: there are stacks that match the first, and nearly all of them match the second.
all_of() {
	grep -E "$1" folded >some || fail "no stack has $1:"$'\n'"$(cut -c 1-300 folded | head -n 30)"
	(($(share "$2" some) >= 90)) || fail "not $2:"$'\n'"$(cut -c 1-300 some | head -n 30)"
}

is_whole() { share_is '\[truncated\]' 0 3; }

# These take prec's options.
collector_is_whole() {
	record -F 4000 "$@" ./app collect 0.4
	all_of 'gcBgMarkWorker\.func2' \
		'^app;runtime\.goexit;([^;]*gowrap[^;]*;)?runtime\.gcBgMarkWorker;runtime\.systemstack;runtime\.gcBgMarkWorker\.func2'
	is_whole
}

clock_is_whole() {
	record "$@" ./app clock 0.2
	all_of ';time\.now' "$MAIN;main\.clock;time\.Now;"
	is_whole
}

scheduler_is_a_root() {
	record "$@" ./app yield 0.2
	all_of 'runtime\.goschedImpl' '^app;runtime\.mcall;runtime\.gosched_m;'
	record "$@" ./app grow 0.2
	all_of 'runtime\.copystack' '^app;runtime\.morestack;runtime\.newstack;'
}

test_goroutines_are_whole_and_can_be_gated() {
	plain
	record ./app goroutine 0.4
	share_is "$MAIN;main\.goroutine;main\.burn" 25
	share_is '^app;runtime\.goexit;[^;]*;main\.worker;main\.burn' 25
	is_whole
	same "$(meta frame_pointer)" ""
	pcollapse samples >profile
	run 0 pgate profile profile
}

test_system_stack() { plain && collector_is_whole && clock_is_whole && scheduler_is_a_root; }

test_frame_pointers_alone() {
	plain
	collector_is_whole --call-graph fp
	scheduler_is_a_root --call-graph fp
}

test_ptrace() {
	NEED_SAMPLER=need_ptrace plain
	collector_is_whole --sampler ptrace
	clock_is_whole --sampler ptrace
}

test_raw() {
	plain
	prec -q --raw -o data ./app clock 0.2
	record -i data
	all_of ';time\.now' "$MAIN;main\.clock;time\.Now;"
}

test_perf_data_lacks_the_goroutine_and_says_so() {
	plain
	perf_record --call-graph dwarf -e cpu-clock:u ./app clock 0.2
	record -i perf.data
	share_is '^app;\[truncated\];time\.now' 30
	has err "goroutine's stack.*record with prec itself"
}

test_signal_handler() {
	plain
	record -F 4000 ./app signal 0.3
	all_of 'runtime\.sigtramp' "$MAIN;main\.signal;syscall\.Tgkill;.*;runtime\.sigreturn[^;]*;runtime\.sigtramp"
}

test_calls_that_a_signal_injects() {
	plain
	record ./app fault 0.2
	all_of 'main\.burn' "$MAIN;main\.fault;main\.load;runtime\.sigpanic;"
	record -F 4000 ./app preempt 0.3
	all_of 'main\.burn' '^app;runtime\.goexit;main\.preempt\.func1;main\.burn'
}

test_fault_at_the_start_of_a_function_makes_no_root() {
	need_kernel_samples
	plain
	record -F 4000 ./app faults 0.4
	all_of 'main\.load;runtime\.sigpanic0' "$MAIN;main\.faults;main\.load;"
}

test_deep_goroutine_is_marked_unless_all_is_copied() {
	plain
	record ./app deep 0.2
	all_of 'main\.burn' '^app;\[truncated\];main\.descend;'
	need_ptrace
	record --sampler ptrace ./app deep 0.2
	all_of 'main\.burn' "$MAIN;main\.deep;main\.descend;"
}

test_blocked_threads() {
	plain
	record --wall ./app block 0.3
	all_of 'Nanosleep.*off-cpu' "$MAIN;main\.block;syscall\.Nanosleep;"
	all_of 'runtime\.stopm.*off-cpu' '^app;runtime\.(mcall|mstart)'
}

test_thread_that_is_blocked_in_c() {
	with_c
	record --off-cpu ./app wait 0.3
	all_of 'c_waits.*off-cpu' "$MAIN;main\.wait;$TO_C;(.*;)?c_waits;usleep"
}

test_starting_programs() {
	need_kernel_samples
	plain
	record -F 4000 ./app spawn 0.3
	all_of 'rawVforkSyscall' "$MAIN;main\.spawn;.*;syscall\.rawVforkSyscall"
}

test_stripped_and_position_independent() {
	for cgo in 0 1; do
		build_go "stripped-$cgo" "$cgo" -buildmode=pie -ldflags='-s -w'
		record ./app collect 0.3
		is_whole
		share_is '^app;runtime\.goexit;(runtime\.main;main\.main;main\.collect|.*runtime\.gcBgMarkWorker)' 40
		same "$(meta frame_pointer)" ""
	done
	prec --doctor ./app >out 2>&1 || true
	lacks out 'fasynchronous-unwind-tables'
	lacks out 'it is stripped'
}

# The same samples, named once by the symbols and DWARF, and once by the runtime's table alone.
test_stripping_changes_no_name_line_or_inlined_call() {
	need objcopy
	plain
	mv app app.debug
	objcopy --strip-all --add-gnu-debuglink=app.debug app.debug app
	prec -q -F 4000 --raw -o raw ./app collect 0.3
	prec -q --lines -i raw | pcollapse --srcline --no-comm | grep -v '^#' >expected
	rm app.debug
	prec -q --lines -i raw >samples
	has samples 'runtime\..* \(inlined\)$'
	pcollapse --srcline --no-comm samples | grep -v '^#' >folded
	has folded ';main\.collect:[^;]*main\.go:[0-9]+;'
	# Go's DWARF lacks a few of the calls that its table has.
	(($(grep -cFxf expected folded) * 100 >= $(wc -l <expected) * 90)) ||
		fail "$(diff expected folded | head -n 20)"
}

test_go_calls_c_and_c_calls_go() {
	with_c
	record ./app callback 0.3
	all_of 'c_leaf' "$MAIN;main\.callback;$TO_C;(.*;)?c_calls_go;c_leaf"
	all_of 'main\.burn' "$MAIN;main\.callback;.*;runtime\.cgocallback.*;main\.goCallback;main\.burn"
	record ./app thread 0.3
	all_of 'c_leaf' '^app;[^;]*clone[^;]*;[^;]*;c_thread;c_calls_go;c_leaf'
	all_of 'main\.burn' '^app;runtime\.goexit;runtime\.cgocallback'
}

test_ptrace_has_the_c_frames_of_a_callback() {
	NEED_SAMPLER=need_ptrace with_c
	record --deep ./app callback 0.3
	all_of 'main\.burn' "$MAIN;main\.callback;$TO_C;(.*;)?c_calls_go;goCallback;crosscall2;"
	record --deep ./app thread 0.3
	all_of 'main\.burn' '^app;[^;]*clone[^;]*;[^;]*;c_thread;c_calls_go;goCallback;crosscall2;'
}

test_c_that_spoils_the_frame_pointer() {
	with_c
	record ./app spoil 0.2
	all_of 'c_leaf' '^app;\[truncated\];runtime\.asmcgocall;(.*;)?c_spoils;c_leaf'
	has err "goroutine's stack.*-fno-omit-frame-pointer"
	need_ptrace
	record --deep ./app spoil 0.2
	all_of 'c_leaf' "$MAIN;main\.spoil;$TO_C;(.*;)?c_spoils;c_leaf"
}
