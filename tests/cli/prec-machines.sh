# shellcheck shell=bash
# Snapshots that programs took of themselves under qemu: see tests/cross/unwinding.sh. Their C
# libraries are not kept, so stacks stop at its door.

# shellcheck source=tests/cross/stacks.sh
source "$ROOT/tests/cross/stacks.sh"

unwinds() {
	tar -xf "$ROOT/tests/fixtures/machines/$1.tar.xz"
	run 0 prec -i perf.data --sysroot root --no-inline
	has err '/lib/libc.so.6: not found'
	pcollapse --no-meta out >folded
	stacks_are_right folded main
	has folded '^workload;\[truncated\];\[libc.so.6\];main;forever;work;choose;growing(;leaf)? '
	golden folded "machines/$1.folded"
	has_libunwind || return 0
	prec -q -i perf.data --sysroot root --no-inline --unwinder libunwind | pcollapse --no-meta | cmp - folded
}

test_aarch64_with_signed_return_addresses() { unwinds aarch64-signed; }
test_aarch64_without_tables() { unwinds aarch64-bare; }
test_aarch64_with_tables_that_omit_epilogues() { unwinds aarch64-clang; }
test_thumb_without_tables() { unwinds thumb-bare; }
test_arm_with_exidx() { unwinds arm-exidx; }
test_big_endian_mips_without_tables() { unwinds mips-bare; }
test_mips_with_compressed_debug_frame() { unwinds mipsel-debug-frame; }
test_64_bit_mips_with_eh_frame() { unwinds mips64el-eh-frame; }

test_a_binary_for_another_cpu_is_not_used() {
	tar -xf "$ROOT/tests/fixtures/machines/mips-bare.tar.xz"
	tar -xf "$ROOT/tests/fixtures/machines/thumb-bare.tar.xz" root
	run 0 prec -i perf.data --sysroot root
	has err '/bin/workload: not using'
	pcollapse --no-meta out >folded
	lacks folded 'leaf|choose|;.*;.*;'
}
