#!/bin/bash
# However the DWARF is split or compressed, each address gets the frames that plain -g gives it.
source tests/live.sh

# compile COMPILER FLAG...: ./app, whose second unit is truth.c. Its parts do not start at offset 0.
compile() {
	need "$1"
	need_perf_events
	echo 'static inline int twice(volatile int *n) { return *n ? *n * *n : 7; }
		int first(volatile int *n) { int sum = 0; while (*n) sum += twice(n); return sum; }' >first.c
	"$@" -O2 -g -fno-builtin -Dnoipa=noinline -c first.c "$PROGRAMS/truth.c"
	"$1" -pthread first.o truth.o -o app
}

# Prints the frames at every seventh byte of ./app's functions.
frames() {
	local start size name offset
	nm -S --defined-only app | while read -r start size _ name; do
		[[ $name =~ ^(main|outer|first|burn)$ ]] || continue
		for ((offset = 0; offset < 0x$size; offset += 7)); do
			printf '%s%d 1 1.0: 1 cycles:\n\t%x %s+0x%x (%s)\n\n' \
				"$name" $offset $((0x$start + offset)) "$name" $offset "$PWD/app"
		done
	done | pcollapse --inline --context 2>err | grep -v '^#'
}

# splits_alike PACKER COMPILER FLAG...: with the last flag and without. PACKER makes a .dwp, or is -.
splits_alike() {
	local packer=$1
	shift
	compile "${@:1:$#-1}"
	frames >plain
	has plain ';inlined_a.*;inlined_b.*truth.c:[0-9]+'
	compile "$@"
	if [[ $packer != - ]]; then
		need "$packer"
		"$packer" first.dwo truth.dwo -o app.dwp
		rm first.dwo truth.dwo
	fi
	frames | diff plain -
	lacks err 'missing|cannot'
}

test_dwo_files_of_gcc() { splits_alike - gcc -gdwarf-5 -gsplit-dwarf; }
test_dwo_files_of_gcc_with_type_units() { splits_alike - gcc -fdebug-types-section -gsplit-dwarf; }
test_package_of_gcc_in_dwarf_4() { splits_alike dwp gcc -gdwarf-4 -gsplit-dwarf; }
test_package_of_clang_in_dwarf_4() { splits_alike llvm-dwp clang -gdwarf-4 -gsplit-dwarf; }
test_package_of_clang_in_dwarf_5() { splits_alike llvm-dwp clang -gdwarf-5 -gsplit-dwarf; }
test_object_files_of_clang() { splits_alike - clang -gsplit-dwarf=single; }

test_every_way_of_compressing() {
	local method
	compile gcc
	frames >plain
	has plain ';inlined_b'
	mv app whole
	for method in zlib-gnu zlib zstd; do
		objcopy --compress-debug-sections=$method whole app 2>log || skip "objcopy has no $method"
		frames | diff plain -
	done
}

test_a_package_is_archived_and_must_be_of_the_same_build() {
	need dwp
	compile gcc -gdwarf-4 -gsplit-dwarf
	dwp first.dwo truth.dwo -o app.dwp
	dwp first.dwo -o other.dwp
	rm first.dwo truth.dwo
	prec -q --raw -o raw.data ./app inline 0.05 >/dev/null
	prec -q -i raw.data --archive files >/dev/null
	mv other.dwp app.dwp
	record -i raw.data
	lacks folded inlined_b
	has err '\.dwo file is missing'
	rm app app.dwp
	record -i raw.data --sysroot files
	has folded ';outer;inlined_a;inlined_b'
}
