# shellcheck shell=bash
# The unwinder, on snapshots that programs take of themselves under qemu-user. One instruction at a
# time, so that signals also come in prologues and epilogues. UPDATE=1 rewrites the fixtures.

# shellcheck source=tests/cross/targets.sh
source "$ROOT/tests/cross/targets.sh"
# shellcheck source=tests/cross/stacks.sh
source "$ROOT/tests/cross/stacks.sh"

NO_TABLES='-fno-asynchronous-unwind-tables -fno-unwind-tables'

build_sampler() {
	[[ -e $CACHE/$TARGET.so ]] || (
		cd "$ROOT" || exit
		"$TRIPLE-gcc" -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DWITHOUT_XXHASH -I. -O1 -fPIC -shared \
			-fvisibility=hidden -ffunction-sections -fdata-sections -Wl,--gc-sections,-z,defs -o "$CACHE/$TARGET.so" \
			tests/cross/snapshots.c record/raw/{encoder,notes}.c record/{os,arch}/*.c lib/{base,io,cli,elf}/*.c
	)
}

# snapshot COUNT ARGUMENT...: runs root/bin/workload, and writes perf.data.
snapshot() {
	cp "$CACHE/$TARGET.so" snapshots.so
	env -i "$(command -v "qemu-$QEMU")" -singlestep -L "/usr/$TRIPLE" -E LD_PRELOAD=./snapshots.so -E "SNAPSHOTS=$1" \
		root/bin/workload "${@:2}" >perf.data
}

unwind() {
	prec -i perf.data --sysroot root --no-inline | pcollapse >folded
}

# A line for each sample, leaf first, which ends in 0 if it is truncated.
addresses() {
	prec -q -i perf.data --sysroot root --no-inline | awk '/^\t/ { printf " %s", /\[truncated\]/ ? 0 : $1 } !NF { print "" }'
}

# unwinds TARGET FIXTURE FLAG...: with symbols, and then stripped, to the same addresses.
unwinds() {
	local fixture=$ROOT/tests/fixtures/machines/$2 compiler
	choose "$1"
	compiler=("$TRIPLE-gcc")
	[[ -z ${WITH_CLANG:-} ]] || compiler=(clang "--target=$TRIPLE")
	build_sampler
	mkdir -p root/bin root/lib
	"${compiler[@]}" -O2 "-ffile-prefix-map=$ROOT=." "-fdebug-prefix-map=$PWD=." "${@:3}" -pthread "$ROOT/tests/cross/workload.c" -o root/bin/workload
	cp "$CACHE/$TARGET.so" root/lib/snapshots.so
	find "/usr/$TRIPLE"/lib{,64}/ -maxdepth 1 \( -name 'libc.so.6' -o -name 'ld*.so*' \) -exec cp -L -t root/lib {} + 2>/dev/null || true
	if [[ -n ${UPDATE:-} && $2 != - ]]; then
		snapshot 400 1000
		mkdir -p "${fixture%/*}"
		tar -c --owner=0 --group=0 --numeric-owner --mtime=@0 perf.data root/bin/workload | xz -9 >"$fixture.tar.xz"
	fi
	# Where qemu is slow, as with signatures, the thread alone takes thousands.
	snapshot 20000 4000 thread
	unwind
	stacks_are_right folded 99
	has folded ';in_thread;work;choose;growing;leaf '
	has folded ';main;forever;work;sort;.*;compare;leaf '

	addresses >named
	"$TRIPLE-strip" root/bin/workload
	# Without symbols a stack may stop sooner, and be marked, but never go another way.
	addresses | paste -d '|' named - | awk -F '|' '
		$1 != $2 { short++; if (!sub(/ 0$/, "", $2) || index($1, $2) != 1) { print; wrong++ } }
		END { exit wrong || short > NR / 100 }'
}

# shellcheck disable=SC2086
{
	test_aarch64() { unwinds aarch64 -; }
	test_aarch64_without_frame_pointers() { unwinds aarch64 - -fomit-frame-pointer; }
	test_aarch64_signed() { unwinds aarch64 aarch64-signed -mbranch-protection=pac-ret+leaf; }
	test_aarch64_signed_with_the_other_key() { unwinds aarch64 - -march=armv8.3-a -mbranch-protection=pac-ret+b-key; }
	test_aarch64_without_tables() { unwinds aarch64 aarch64-bare -mbranch-protection=standard $NO_TABLES; }
	test_aarch64_without_either() { unwinds aarch64 - -fomit-frame-pointer $NO_TABLES; }
	test_aarch64_by_clang() { WITH_CLANG=1 unwinds aarch64 aarch64-clang; }
	test_thumb() { unwinds arm thumb-bare; }
	test_thumb_with_exidx() { unwinds arm - -funwind-tables; }
	test_thumb_with_debug_frame() { unwinds arm - -g; }
	test_thumb_with_frame_pointers() { unwinds arm - -fno-omit-frame-pointer; }
	test_thumb_by_clang() { WITH_CLANG=1 unwinds arm - -mthumb -g -funwind-tables; }
	test_arm() { unwinds arm - -marm; }
	test_arm_with_exidx() { unwinds arm arm-exidx -marm -funwind-tables -fno-omit-frame-pointer; }
	test_mips() { unwinds mips mips-bare $NO_TABLES; }
	test_mips_with_frame_pointers() { unwinds mips - -fno-omit-frame-pointer -fno-pie -no-pie $NO_TABLES; }
	test_mips_with_eh_frame() { unwinds mips - -fasynchronous-unwind-tables; }
	test_mipsel() { unwinds mipsel - $NO_TABLES; }
	test_mipsel_with_debug_frame() { unwinds mipsel mipsel-debug-frame -g -gz $NO_TABLES; }
	test_mipsel_by_clang() { WITH_CLANG=1 unwinds mipsel - -g -mllvm -mips-tail-calls; }
	test_mips64el() { unwinds mips64el - $NO_TABLES; }
	test_mips64el_with_eh_frame() { unwinds mips64el mips64el-eh-frame -fasynchronous-unwind-tables; }
}
