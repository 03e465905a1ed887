# shellcheck shell=bash
# 32-bit programs on x86-64, through their own vDSO.

# shellcheck source=tests/live.sh
source "$ROOT/tests/live.sh"
# shellcheck source=tests/cross/stacks.sh
source "$ROOT/tests/cross/stacks.sh"

build_32_bit() {
	[[ -e $CACHE/workload ]] || cc -m32 -O2 -pthread "$ROOT/tests/cross/workload.c" -o "$CACHE/workload" ||
		skip "libc6-dev-i386 is not installed"
	cp "$CACHE/workload" .
	./workload 1 || skip "this kernel runs no 32-bit programs"
}

# The tables of glibc's memcpy() for i686 leave out a push, so some stacks stop there.
stream_is_right() {
	pcollapse --no-meta "$1" | sed 's/_\[k\]//g' >folded
	stacks_are_right folded 70
	has folded ';main;forever;work;interrupted;.*;__kernel_(rt_)?sigreturn;on_signal(_with_info)?;leaf'
	has folded ';in_thread;work;choose;'
}

test_perf_events() {
	need_perf_events
	build_32_bit
	prec -q --no-inline -o stream ./workload 100000 thread signal clock
	stream_is_right stream
}

test_ptrace() {
	need_ptrace
	build_32_bit
	prec -q --no-inline --sampler ptrace -o stream ./workload 100000 thread signal clock
	stream_is_right stream
}

test_raw_holds_the_vdsos_of_both_word_sizes() {
	need_perf_events
	build_32_bit
	prec -q --raw -o raw.data sh -c './workload 100000 thread signal clock; :'
	run 0 prec -i raw.data --no-inline
	lacks err vDSO
	stream_is_right out
}

test_waits() {
	need_ptrace
	build_32_bit
	prec -q --no-inline --wall -o stream ./workload 3 sleep
	pcollapse stream >folded
	has folded '^workload;_start;.*;main;forever;work;doze;.*__kernel_vsyscall.*;\[off-cpu\] '
}
