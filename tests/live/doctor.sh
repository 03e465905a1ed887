#!/bin/bash
# prec --doctor, on this machine and on programs that lack one thing each.
source tests/live.sh

# finding VERDICT TOPIC REGEX [FIX]: the report in "out" has that line, and that fix under it.
finding() {
	grep -E -A 1 "^  $1 +$2 +.*$3" out >found || fail "no \"$1 $2 $3\" in:"$'\n'"$(cat out)"
	[[ -z ${4:-} ]] || has found "^ +fix: .*$4"
}

# compile NAME FLAG...
compile() {
	need gcc
	need_x86_64
	gcc -O1 -pthread "$PROGRAMS/truth.c" -o "$@"
}

test_machine_is_as_a_recording_finds_it() {
	local topic
	need_perf_events
	run 0 prec --doctor
	for topic in 'perf events' kptr_restrict 'locked memory' seccomp ptrace_scope PMU; do
		finding '(ok|note|warn)' "$topic" .
	done
	finding '(ok|note|warn)' perf_event_paranoid "$(cat /proc/sys/kernel/perf_event_paranoid)[:,]"
	prec -o samples true 2>err
	has out "prec will sample with $(meta sampler)"
	same "$(grep -c 'system time is not seen' out || true)" "$(grep -c 'system time not seen' err || true)"
	lacks out 'The program'
}

test_ordinary_user_with_little_locked_memory() {
	need_perf_events
	(($(cat /proc/sys/kernel/perf_event_mlock_kb) <= 516)) || skip "perf_event_mlock_kb is raised"
	need_ordinary_user
	(ulimit -l 0 && as_user ./prec --doctor >out)
	lacks out 'sample with ptrace'
	finding warn perf_event_paranoid '2: user code only' 'perf_event_paranoid=1'
	# Another recording by this user may have taken the whole allowance.
	grep -q 'too little locked memory' out ||
		finding warn 'locked memory' 'only [0-9]+ KiB of each stack' 'ulimit -l'
}

test_ordinary_user_whose_locked_memory_is_taken() {
	need_ptrace
	need_perf_events
	need_ordinary_user
	ulimit -l 0
	as_user ./prec -q -o /dev/null ./prec --doctor >out
	grep -q 'too little locked memory' out || skip "the allowance holds two recordings"
	has out '^prec can record here only with --sampler ptrace'
}

test_seccomp_filter_and_what_tracing_does_to_a_program() {
	need_ptrace
	compile leaky -fsanitize=leak 2>log || skip "gcc has no LeakSanitizer"
	without_perf prec --doctor ./leaky >out
	finding warn 'perf events' seccomp 'cap-add PERFMON'
	finding warn seccomp 'blocks perf_event_open' 'cap-add PERFMON'
	finding warn 'under ptrace' LeakSanitizer 'detect_leaks=0'
	has out '^prec will sample with ptrace'
}

test_program_that_has_everything() {
	compile truth -g
	run 0 prec --doctor ./truth split
	finding ok 'unwind tables' 'cover its code'
	finding ok symbols 'have names'
	finding ok 'debug info' 'in the program itself'
	objcopy --only-keep-debug truth truth.debug
	objcopy --strip-all --add-gnu-debuglink=truth.debug truth
	run 0 prec --doctor ./truth
	finding ok symbols 'have names'
	finding ok 'debug info' 'debug file .*/truth\.debug'
}

test_debug_information_for_a_sliver_is_not_enough() {
	need gcc
	echo 'int sliver(int x) { return 3 * x; }' >sliver.c
	for i in {1..40}; do echo "int more$i(volatile int *x) { return x[$i] / x[1] % x[2] / x[3]; }"; done >more.c
	echo 'int main(void) { return 0; }' >>more.c
	gcc -g -c sliver.c
	gcc sliver.o more.c -o mixed
	run 0 prec --doctor ./mixed
	finding note 'debug info' 'for little of its code'
}

test_program_that_has_nothing() {
	compile truth -s -fno-asynchronous-unwind-tables
	run 0 prec --doctor ./truth
	finding warn 'unwind tables' 'missing for most' '-fasynchronous-unwind-tables'
	finding warn symbols stripped 'debug-dir'
	finding note 'debug info' none ' -g'
}

test_tiny_program_is_judged_by_its_own_code() {
	need gcc
	need_x86_64
	echo 'int main(void) { return 0; }' >tiny.c
	gcc -O2 -g tiny.c -o with
	gcc -O2 -fno-asynchronous-unwind-tables tiny.c -o without
	run 0 prec --doctor ./with
	finding ok 'unwind tables' 'cover its code'
	finding ok 'debug info' 'in the program itself'
	run 0 prec --doctor ./without
	finding warn 'unwind tables' 'missing for most'
}

test_libraries_are_found_as_the_loader_would_and_nothing_is_run() {
	mkdir lib
	compile lib/libbare.so -shared -fPIC -s -fno-asynchronous-unwind-tables
	echo 'int creat(const char *, int); __attribute__((constructor)) void f(void) { creat("ran", 0600); }' >f.c
	# shellcheck disable=SC2016
	gcc -shared -fPIC -g f.c -Wl,--no-as-needed -Llib -lbare -Wl,-rpath,'$ORIGIN' -o lib/libouter.so
	compile truth -Wl,--no-as-needed -Llib -louter
	run 0 prec --doctor ./truth
	finding FAIL files 'cannot find libouter.so$' LD_LIBRARY_PATH
	LD_LIBRARY_PATH=lib run 0 prec --doctor ./truth
	lacks out 'cannot find'
	finding warn 'unwind tables' 'of libbare.so$' '-fasynchronous-unwind-tables'
	finding warn symbols 'only exported ones in libbare.so|, libbare.so'
	[[ ! -e ran ]] || fail "the program was run"
}

test_rpath_serves_the_libraries_further_down() {
	need gcc
	mkdir top below store
	echo 'int f(void) { return 0; }' >f.c
	gcc -shared -fPIC f.c -o below/libthird.so
	gcc -shared -fPIC f.c -Wl,--no-as-needed -Lbelow -lthird -o below/libsecond.so
	# shellcheck disable=SC2016
	gcc -shared -fPIC f.c -Wl,--no-as-needed,--disable-new-dtags,-rpath,'$ORIGIN/sub' -Lbelow -lsecond -o store/libfirst.so
	# $ORIGIN is the directory of the link.
	ln -s ../store/libfirst.so top/
	mv below top/sub
	compile truth -Wl,--no-as-needed,-rpath,"$PWD/top",-rpath-link,top/sub -Ltop -lfirst
	./truth split 0.001
	run 0 prec --doctor ./truth
	lacks out 'cannot find'
	finding note 'debug files' 'libfirst.so.*libsecond.so.*libthird.so'
}

test_nothing_is_said_of_what_was_not_seen() {
	compile libgone.so -shared -fPIC
	echo 'void _start(void) {}' >start.c
	gcc -nostdlib start.c -Wl,--no-as-needed -L. -lgone -o lone
	# With e_shoff and e_shnum at 0, it has no sections.
	head -c 8 /dev/zero | dd of=lone bs=1 seek=40 conv=notrunc status=none
	head -c 4 /dev/zero | dd of=lone bs=1 seek=60 conv=notrunc status=none
	PATH=$PATH: run 0 prec --doctor lone
	finding note 'unwind tables' 'not checked'
	finding FAIL files 'cannot find libgone.so$'
	lacks out ' in all$'
}

test_script_leads_to_its_interpreter_and_its_flags() {
	compile node -g
	printf '#!/usr/bin/env -S node --flag\n' >script
	PATH=$PWD:$PATH run 0 prec --doctor ./script
	finding note script "interpreter, $PWD/node"
	finding note 'JIT code' Node.js '--perf-basic-prof'
	printf '#!/no/such/shell\n' >script
	run 0 prec --doctor ./script
	finding FAIL script '/no/such/shell: No such file'
	echo text >script
	run 0 prec --doctor ./script
	finding FAIL format 'neither ELF nor'
}

test_wrong_calls() {
	touch here
	mkfifo fifo
	run 125 prec --doctor here
	has err 'here: not found on PATH; try ./here'
	run 125 prec --doctor ./fifo
	has err 'not a file'
	run 125 prec --doctor -p $$
	has err 'leave out -p'
	lines_are out
}
