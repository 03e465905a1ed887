#!/bin/bash
# prec -i on what --raw writes, and --archive with saved profiles.
# shellcheck source=tests/other-profilers.sh
source "$ROOT/tests/other-profilers.sh"

# What lies above main has names only where that very build of libc is installed.
test_version_1_is_still_read() {
	convert -i "$FIXTURES/raw/version-1.data" --sysroot "$DEMO"
	sed 's/^.*;main;/main;/' folded | sort | diff "$FIXTURES/raw/expected.folded" -
	has samples '"command":"./demo","sampler":"perf"'
	has samples '"duration":4[0-9]{9}[,}]'
}

test_version_1_with_kernel_frames() {
	convert -i "$FIXTURES/raw/version-1-kernel.data" --sysroot "$DEMO"
	has folded ';do_syscall_64;'
	lacks folded '\[kernel'
}

test_version_1_with_waits_and_whole_stacks() {
	convert -i "$FIXTURES/raw/version-1-wall.data" --sysroot "$DEMO"
	has folded '^sleep;.*\[off-cpu\] '
	has folded '^demo;.*;main;parse;dispatch;scan '
	has samples '"sampler":"ptrace"'
	has err ' blocked, .* running'
}

test_version_1_is_unwound_when_cut() {
	head -c $(($(stat -c %s "$FIXTURES/raw/version-1.data") * 2 / 3)) "$FIXTURES/raw/version-1.data" >cut.data
	convert -i cut.data --sysroot "$DEMO"
	has folded ';main;parse;dispatch;scan '
}

test_version_1_gives_its_arguments_only_when_asked() {
	convert -i "$FIXTURES/raw/version-1-wall.data" --sysroot "$DEMO"
	has samples '"command":"sh …"'
	convert -i "$FIXTURES/raw/version-1-wall.data" --sysroot "$DEMO" --full-command
	has samples '"command":"sh -c .*sleep'
}

test_damage_is_noticed() {
	cp "$FIXTURES/raw/version-1.data" damaged
	survives_damage damaged 15 --no-inline -i damaged --sysroot "$DEMO"
}

# synthetic big|little 4|8 PROGRAM
synthetic() {
	local scan main
	scan=$(address "$DEMO/demo" scan) main=$(address "$DEMO/demo" main)
	write-raw "$@" $((scan + 8)),$((main + 8)) $((main + 8)) $((scan + 8)),$((main + 8))
}

test_any_byte_order_and_word_size() {
	local order size file
	for order in little big; do
		for size in 4 8; do
			synthetic $order $size "$DEMO/demo" >file.data
			synthetic $order $size "$DEMO/demo" | cat >pipe.data
			for file in file.data pipe.data; do
				convert -i $file
				lines_are folded 'app;main 1' 'app;main;scan 2'
				has samples '"lost":3,.*"duration":12345'
			done
		done
	done
}

test_perf_reads_any_byte_order_and_word_size() {
	need perf
	local order size
	for order in little big; do
		for size in 4 8; do
			synthetic $order $size "$DEMO/demo" >file.data
			HOME=$PWD perf script --no-inline -i file.data 2>err | pcollapse --count >folded
			lines_are folded 'app;main 1' 'app;main;scan 2'
		done
	done
}

# Newer versions of perf warn of each that is shorter.
test_notes_have_80_bytes_or_more() {
	need perf
	synthetic little 8 "$DEMO/demo" >file.data
	perf script -D -i file.data | grep 'event: 65$' >notes
	has notes '\[0x50\]'
	lacks notes '\[0x[0-4]?.\]'
}

# archives INPUT [OPTION...]: the tree alone gives the same stacks as the files that it was made from.
archives() {
	local input=$1
	shift
	cp -r "$DEMO" originals
	convert -i "$input" --sysroot originals --archive files "$@"
	mv folded expected
	rm -r originals
	convert -i "$input" --sysroot files
	diff expected folded
	has folded '(^|;)scan '
	cmp "$DEMO/demo" files/opt/demo/demo
	rm -r files
}

test_archive_of_each_format() {
	tar xzf "$FIXTURES/oprofile/mixed/session.tar.gz"
	archives "$FIXTURES/raw/version-1.data"
	archives "$FIXTURES/gperftools/demo.prof"
	archives "$FIXTURES/oprofile/mixed/operf.data" --kallsyms "$FIXTURES/oprofile/mixed/kallsyms.txt"
	archives oprofile_data --kallsyms "$FIXTURES/oprofile/mixed/kallsyms.txt"
}

test_archive_of_gmon_out_has_its_program() {
	cp "$DEMO/demo-pg" .
	convert -i "$FIXTURES/gprof/gmon.out" --exe demo-pg --archive files
	mv folded expected
	rm demo-pg
	convert -i "$FIXTURES/gprof/gmon.out" --exe "files$(pwd -P)/demo-pg"
	diff expected folded
}

test_archive_stays_in_its_directory() {
	mkdir -p deep/er outside
	cp "$DEMO/demo" .
	synthetic little 8 "/../../../../../..$PWD/demo" >climbs.data
	convert -i climbs.data --archive deep/er/files
	same "$(find . -name demo | sort | xargs)" "./deep/er/files$PWD/demo ./demo"

	local top=${PWD#/}
	mkdir linked
	ln -s "$PWD/outside" "linked/${top%%/*}"
	run 125 prec -i climbs.data --archive linked
	has err 'cannot archive .*links are not followed'
	same "$(ls outside)" ''
}

test_archive_needs_a_directory_of_its_own() {
	touch file
	run 125 prec --archive file/below touch ran
	has err 'file/below: cannot archive there'
	[[ ! -e ran ]]
}

test_archive_says_what_is_missing() {
	convert -i "$FIXTURES/raw/version-1.data" --archive files
	has err 'not archived, .*/opt/demo/'
}
