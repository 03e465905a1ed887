#!/bin/bash
# prec -i on gmon.out and on gperftools profiles.
# shellcheck source=tests/other-profilers.sh
source "$ROOT/tests/other-profilers.sh"

GMON=$FIXTURES/gprof/gmon.out
PROFILE=$FIXTURES/gperftools/demo.prof

# gprof_counts FILE SAMPLES_PER_UNIT: "NAME COUNT" from gprof's flat profile.
gprof_counts() {
	awk -v scale="$2" '/Call graph/ { exit }
		$1 ~ /^[0-9.]+$/ && $3 > 0 { printf "%s %.0f\n", $NF, $3 * scale }' "$1" | sort
}

pprof_counts() {
	awk '$2 ~ /%$/ && $1 > 0 { print $6, $1 }' "$1" | sort
}

gmon_header() {
	printf gmon
	put 4 1 0 0 0
}

# histogram WORD_SIZE LOW HIGH COUNT...
histogram() {
	put 1 0
	put "$1" "$2" "$3"
	put 4 $(($# - 3)) 100
	padded 15 seconds
	printf s
	put 2 "${@:4}"
}

# arc WORD_SIZE FROM TO COUNT
arc() {
	put 1 1
	put "$1" "$2" "$3"
	put 4 "$4"
}

# An optimised program with two hot functions; an argument makes its stacks that deep.
build_busy() {
	need gcc
	cat >busy.c <<-'EOF'
		#include <stdlib.h>
		#include <time.h>
		#define KEPT __attribute__((noipa))
		volatile long sink;
		KEPT void light(void) { for (int i = 0; i < 1000000; i++) sink += i; }
		KEPT void heavy(void) { for (int i = 0; i < 3000000; i++) sink ^= i; }
		KEPT void work(int depth) { if (depth) work(depth - 1); else { light(); heavy(); } sink++; }
		int main(int argc, char **argv)
		{
			while (clock() < CLOCKS_PER_SEC * 0.6)
				work(argc > 1 ? atoi(argv[1]) : 0);
			return 0;
		}
	EOF
	gcc -O2 -g busy.c -o busy "$@"
}

test_gmon_counts_equal_gprof() {
	convert -i "$GMON" --exe "$DEMO/demo-pg"
	self_counts | diff <(gprof_counts "$FIXTURES/gprof/gprof-b.txt" 100) -
	marked_as_estimates
	has samples '^demo-pg 0/0 0.000000: 10000000 cpu-clock: $'
	has folded '^demo-pg;\[estimated\];main;parse;checksum 23$'
	has folded ';main;walk;visit 32$'
	gzip <"$GMON" | prec -q -i - --exe "$DEMO/demo-pg" | cmp - samples
}

test_gmon_from_opgprof() {
	local runs=$FIXTURES/oprofile
	convert -i "$runs/callgraph/opgprof-gmon.out" --exe "$DEMO/demo"
	self_counts | diff <(gprof_counts "$runs/callgraph/opgprof-gprof-b.txt" 1) -
	has samples '"unit":"samples"'
	has folded '^demo;\[estimated\];main;parse;checksum 134$'
	convert -i "$runs/no-pie/opgprof-gmon.out" --exe "$DEMO/demo-nopie"
	same "$(self_counts)" $'checksum 422\npaint 278\nscan 394\nvisit 250'
}

test_gmon_needs_the_right_program() {
	run 125 prec -i "$GMON"
	has err 'add --exe PROGRAM'
	local exe
	for exe in demo demo-nopie libdemo.so; do
		run 125 prec -i "$GMON" --exe "$DEMO/$exe"
		has err "not a profile of .*/$exe"
		lines_are out
	done
	run 125 prec -i "$FIXTURES/oprofile/no-pie/opgprof-gmon.out" --exe "$DEMO/demo"
	has err 'addresses do not fit'
	run 125 prec -i "$GMON" --exe absent
	has err 'No such file'
	run 125 prec -i "$PROFILE" --exe "$DEMO/demo"
	has err '--exe is for gmon.out'
	run 1 pcollapse "$GMON"
	has err 'prec -i'
	[[ $(uname -m) == x86_64 ]] || return 0
	run 125 prec -i "$FIXTURES/oprofile/callgraph/opgprof-gmon.out" --exe "$DEMO/demo-pg"
	has err 'no calls where its arcs are'
}

test_gmon_of_other_cpus() {
	local variant target size first second third
	for variant in 'thumbv7-linux-gnueabi 4 little' 'mips-linux-gnu 4 big' 'aarch64_be-linux-gnu 8 big'; do
		read -r target size ORDER <<<"$variant"
		bare_program "$target"
		first=$(($(address program first) & ~1))
		second=$(($(address program second) & ~1))
		third=$(($(address program third) & ~1))
		{
			gmon_header
			histogram "$size" $third $((third + 8)) 3 4
			put 1 2
			put 4 1
			put "$size" $third 9
			histogram "$size" $first $((first + 4)) 2
			arc "$size" $((first + 8)) $((second + 4)) 1
			arc "$size" $((second + 8)) $((third + 4)) 1
		} >gmon.out
		convert -i gmon.out --exe program
		lines_are folded 'program;[estimated];first;second;third 7' 'program;first 2'
	done
	run 125 prec -i gmon.out --exe "$DEMO/demo-pg"
	has err 'byte orders differ'
}

test_gmon_bin_that_straddles_functions_is_shared_as_in_gprof() {
	# In the demo, dispatch follows checksum at 0x1314.
	{
		gmon_header
		histogram 8 0x130e 0x1316 40
	} >gmon.out
	convert -i gmon.out --exe "$DEMO/demo"
	lines_are folded 'demo;checksum 30' 'demo;dispatch 10'
	need gprof
	gprof -b -p "$DEMO/demo" gmon.out >report
	self_counts | diff <(gprof_counts report 100) -
}

test_gmon_caller_is_found_although_its_address_is_rounded() {
	need gcc
	need_x86_64
	cat >near.s <<-'EOF'
		.text
		.balign 16
		before: .skip 2
		caller: call callee
		ret
		callee: call before
		.skip 16
	EOF
	gcc -nostdlib -static -Wl,-e,0 near.s -o near
	local callee
	callee=$(address near callee)
	{
		gmon_header
		histogram 8 "$callee" $((callee + 4)) 5
		arc 8 "$(address near before)" $((callee + 5)) 1
	} >gmon.out
	convert -i gmon.out --exe near
	lines_are folded 'near;[estimated];caller;callee 5'
}

test_gmon_of_a_fresh_run() {
	need gprof strip
	local flags
	for flags in -pie '-no-pie -Wl,-z,noseparate-code'; do
		# shellcheck disable=SC2086
		build_busy -pg $flags
		./busy 3
		gprof -b -p busy gmon.out >report
		convert -i gmon.out --exe busy
		self_counts | grep -E '^(heavy|light) ' | diff <(gprof_counts report 100 | grep -E '^(heavy|light) ') -
		has folded '^busy;\[estimated\];main;work;heavy '
		strip -o stripped busy
		convert -i gmon.out --exe stripped
		has err 'stripped'
	done
	build_busy -pg -no-pie -O0
	run 125 prec -i gmon.out --exe busy
	has err 'not a profile of busy'
}

test_damaged_gmon() {
	head -c 100 "$GMON" >gmon.out
	run 125 prec -i gmon.out --exe "$DEMO/demo-pg"
	has err 'offset 0x64: it ends inside a record'
	cp "$GMON" gmon.out
	poke gmon.out 37 4 0xffffffff
	run 125 prec -i gmon.out --exe "$DEMO/demo-pg"
	has err 'ends inside a record'
	cp "$GMON" gmon.out
	survives_damage gmon.out 60 -i gmon.out --exe "$DEMO/demo-pg"
}

test_gperftools_equals_pprof() {
	convert -i "$PROFILE" --sysroot "$DEMO"
	sed 's/^demo;//' folded | diff "$FIXTURES/gperftools/expected.folded" -
	self_counts | diff <(pprof_counts "$FIXTURES/gperftools/pprof-text.txt") -
	lacks samples estimated
	has samples '^demo 0/0 0.000000: 4000000 cpu-clock: $'
	gzip <"$PROFILE" | prec -q -i - --sysroot "$DEMO" | cmp - samples
}

test_gperftools_in_every_word_size_and_byte_order() {
	local size
	mkfifo pipe
	cp "$DEMO/demo" .
	for size in 4 8; do
		for ORDER in little big; do
			{
				put $size 0 3 0 10000 0
				# 0x40314 starts dispatch, and is a return address in checksum.
				put $size 2 2 0x401d0 0x40314
				put $size 3 3 0x401d0 0x401d0 0x40314
				put $size 1 3 0x40220 0x90000 0x40500
				put $size 4 1 0x20010
				put $size 0 1 0
				echo build=/opt/demo
				echo '00010000-00011000 r-xp 00000000 00:00 5     /lib/libm.so.6'
				echo "00040000-00041000 r-xp 00001000 00:00 6     \$build/demo"
				echo '00020000-00021000 r-xp 00000000 00:00 7     /pipe'
			} >cpu.prof
			convert -i cpu.prof --sysroot .
			lines_are folded 'demo;[pipe] 4' 'demo;checksum;scan 5' 'demo;main;[unknown];paint 1'
			run 1 pcollapse cpu.prof
			has err 'prec -i'
		done
	done
}

test_gperftools_file_of_a_killed_process() {
	put 8 0 3 0 10000 0 2 2 0x401d0 0x40314 3 2 0x401d0 >cpu.prof
	convert -i cpu.prof
	has err 'ends before its memory map.*killed'
	lines_are folded ':0;[unknown];[unknown] 2'
}

test_gperftools_profile_of_a_fresh_run() {
	need google-pprof
	build_busy -Wl,--no-as-needed -l:libprofiler.so.0
	CPUPROFILE=cpu.prof CPUPROFILE_FREQUENCY=250 ./busy 2
	google-pprof --text busy cpu.prof >report
	convert -i cpu.prof
	self_counts | grep -E '^(heavy|light) ' | diff <(pprof_counts report | grep -E '^(heavy|light) ') -
	has report "^Total: $(total_weight folded) samples"
	has folded '^busy;_start;.*;main;work;work;work;heavy '
	lacks folded truncated
	CPUPROFILE=cpu.prof ./busy 400
	convert -i cpu.prof
	has folded '^busy;\[truncated\];work;work;.*;heavy '
	cp busy copy
	mv copy busy
	convert -i cpu.prof
	has err 'busy: not using it'
}

test_damaged_gperftools_profile() {
	put 8 0 3 0 10000 0 -1 1 0x401d0 0 1 0 >cpu.prof
	run 125 prec -i cpu.prof
	has err 'offset 0x28: a count of 18446744073709551615'
	put 8 0 3 0 10000 0 90000000 1 0x401d0 0 1 0 >cpu.prof
	{ timeout 20 prec -i cpu.prof 2>err || true; } | head -n 1 >out
	has err 'offset 0x28: one count is 90000000'
	put 8 0 3 0 10000 0 1 -1 0x401d0 >cpu.prof
	run 125 prec -i cpu.prof
	has err 'offset 0x28: a stack has 18446744073709551615 frames'
	cp "$PROFILE" cpu.prof
	survives_damage cpu.prof 60 -i cpu.prof --sysroot "$DEMO"
}

test_folded_equals_the_pipeline() {
	prec -q -i "$PROFILE" | pcollapse -q >expected
	prec -q --folded -i "$PROFILE" | cmp - expected
	has expected ';.* [0-9]+$'
}
