#!/bin/bash
# Frames get the right names, from wherever the symbols are kept.
source tests/live.sh

inlined_frames_with() {
	build truth "$@"
	record ./truth inline 0.2
	share_is ';main;outer;inlined_a;inlined_b;spin' 95
}

test_inlined_frames_of_gcc() {
	inlined_frames_with gcc
	has samples $'^\t +[0-9a-f]+ inlined_b\\+0x[0-9a-f]+ \\(inlined\\)$'
	has samples $'^\t +[0-9a-f]+ outer\\+0x[0-9a-f]+ \\(/.*/truth\\)$'
}

test_inlined_frames_of_clang() { inlined_frames_with clang; }
test_inlined_frames_in_dwarf_4() { inlined_frames_with gcc -gdwarf-4; }
test_inlined_frames_after_lto() { inlined_frames_with gcc -flto; }
test_inlined_frames_in_split_dwarf() { inlined_frames_with gcc -gsplit-dwarf; }
test_inlined_frames_in_compressed_dwarf() { inlined_frames_with gcc -gz; }

test_no_inline() {
	build truth
	record --no-inline ./truth inline 0.2
	share_is ';main;outer($|;)' 95
	lacks samples 'inlined'$'[_)]'
}

test_inlined_functions_without_linkage_names_are_qualified() {
	need g++
	need_perf_events
	g++ -O2 -g "$PROGRAMS/scopes.cc" -o scopes
	record ./scopes
	has samples ' _ZN3app3runEi\+0x'
	share_is ';main;app::run;app::\(anonymous namespace\)::Hidden::work' 20 30
	share_is ';main;app::run;app::file_local' 20 30
	share_is ';main;app::run;app::run::[{]lambda[^;]*[}]::operator\(\)' 42 58
	same "$(grep -Eo '[{]lambda[^}]*[}]' folded | sort -u | wc -l)" 2
}

test_lines_have_whole_paths() {
	local call_line
	need_perf_events
	mkdir src
	cp "$PROGRAMS/truth.c" src/
	call_line=$(grep -n 'inlined_b(s);' src/truth.c | cut -d : -f 1)
	for compiler in gcc clang; do
		need $compiler
		$compiler -O2 -g -pthread -Dnoipa=noinline src/truth.c -o truth
		record --lines ./truth inline 0.2
		pcollapse --count --srcline samples >folded
		share_is ";outer:$(pwd -P)/src/truth.c:[0-9]+;inlined_a:$(pwd -P)/src/truth.c:$call_line;" 95
	done
}

test_public_alias_is_preferred() {
	for link in -pie -static; do
		build corners gcc $link
		record ./corners callback
		share_is ';main;sort_things;(qsort;)?qsort_r;.*compare$' 50
		lacks folded '__GI_|__qsort_r'
	done
}

split_off_debug_file() {
	objcopy --only-keep-debug truth "$1"
	objcopy --strip-all truth
}

test_debug_file_by_build_id() {
	build truth gcc -Wl,--build-id=0x0123456789abcdef
	mkdir -p debug/.build-id/01
	split_off_debug_file debug/.build-id/01/23456789abcdef.debug
	record --debug-dir debug ./truth inline 0.2
	share_is ';main;outer;inlined_a;inlined_b' 95
}

test_debug_file_by_link() {
	for id in sha1 none; do
		build truth gcc -Wl,--build-id=$id
		mkdir -p .debug
		split_off_debug_file .debug/truth.debug
		objcopy --add-gnu-debuglink=.debug/truth.debug truth
		record ./truth inline 0.2
		share_is ';main;outer;inlined_a;inlined_b' 95
	done
}

test_debug_file_of_another_build_is_not_used() {
	for id in sha1 none; do
		build truth gcc -Wl,--build-id=$id
		split_off_debug_file truth.debug
		objcopy --add-gnu-debuglink=truth.debug truth
		gcc -O1 -g -pthread -Wl,--build-id=$id "$PROGRAMS/truth.c" -o truth.debug
		record ./truth split 0.2
		share_is ';\[truth\][^;]*;\[truth\][^;]*;\[truth\]' 95
	done
}

test_gnu_debugdata() {
	need xz
	build truth gcc -g0
	split_off_debug_file symbols
	xz symbols
	objcopy --add-section .gnu_debugdata=symbols.xz truth
	record ./truth split 0.3
	split_is_right
}

test_dynsym() {
	build truth gcc -rdynamic -s
	record ./truth split 0.3
	split_is_right
}

test_local_function_does_not_take_an_exported_neighbours_name() {
	build plugin gcc -shared -fPIC -s -fno-toplevel-reorder
	build corners
	record ./corners dlopen ./plugin
	share_is ';call_plugin;plugin_enter;\[plugin\]' 90
}

# unnamed NAME: that function of ./symbols, as a pattern for its frame once the name is stripped.
unnamed() {
	printf '\\[truth\\]\\+0x%x' "0x$(nm symbols | awk -v name="$1" '$3 == name { print $1 }')"
}

test_stripped_functions_are_frames_of_their_own() {
	for flags in -pie '-static -Wl,--no-eh-frame-hdr'; do
		# shellcheck disable=SC2086
		build truth gcc $flags
		mv truth symbols
		strip -o truth symbols
		record ./truth split 0.3
		share_is ";$(unnamed main);$(unnamed half);$(unnamed burn)\$" 40 60
		share_is ";$(unnamed main);$(unnamed fifth);$(unnamed burn)\$" 12 28
		(($(meta unnamed) * 10 >= $(meta samples) * 9)) || fail "few count as unnamed"
		has err 'unnamed in .*truth, which is stripped'
	done
	pcollapse --addrs samples >addresses
	has addresses ';\[truth <[0-9a-f]+>\] [0-9]+$'
	lacks addresses '\]\+0x'
}

test_stripped_program_is_explained() {
	build truth gcc -s
	record ./truth split 0.2
	share_is '\[truncated\]' 0 1
	(($(meta unnamed) * 10 > $(meta samples) * 9)) || fail "too few samples count as unnamed"
	has err '[0-9.]+% unnamed'
	has err 'unnamed in .*/truth, which is stripped; install its debug symbols'
}

test_program_that_is_replaced_keeps_its_own_names() {
	build corners
	mv corners other
	build truth
	record sh -c './truth split 0.3; mv other truth; ./truth realign'
	share_is ';main;half;burn' 20 30
	share_is ';main;realigned;burn' 43 57
}

test_program_that_is_overwritten_keeps_its_own_names() {
	for id in sha1 none; do
		build corners gcc -Wl,--build-id=$id
		build truth gcc -Wl,--build-id=$id
		record sh -c 'cp truth app; ./app split 0.3; cp corners app; ./app realign; : >app; sleep 0.1'
		share_is ';main;half;burn' 20 30
		share_is ';main;realigned;burn' 43 57
	done
}

test_large_program_that_is_emptied_does_not_end_prec() {
	build truth
	truncate -s 9M truth
	record sh -c './truth split 0.3; : >truth; sleep 0.1'
	has err 'truth was overwritten while in use'
}

test_program_that_is_deleted_before_it_starts() {
	build truth
	record sh -c 'exec 9<truth; rm truth; exec /proc/self/fd/9 split 0.3'
	share_is ';main;half;burn' 43 55
}

test_awkward_program_name() {
	build truth
	mkdir 'a (b) c'
	mv truth 'a (b) c/#1 x;y 2'
	record 'a (b) c/#1 x;y 2' split 0.2
	share_is '^_#1_x:y_2;_start;.*;main;half;burn' 43 55
}

test_kernel_frames_sit_on_user_frames() {
	need_kernel_samples
	build corners
	record ./corners syscalls
	pcollapse --count --kernel samples >folded
	share_is '^corners;_start;.*;main;read_zeros;read;.*vfs_read_\[k\]' 80
}
