#!/bin/bash
# Code that is copied to other memory at the same address keeps its names and stacks.
source tests/live.sh

is_named() { share_is '^moved;_start;.*;main;(.*;)?outer;inner' 90; }

# build_library [FLAG...]: ./moved, with all its work in ./libmoved.so.
build_library() {
	build moved gcc -shared -fPIC -DLIBRARY "$@"
	mv moved libmoved.so
	echo 'int run(char **); int main(int argc, char **argv) { return run(argv); }' >main.c
	gcc main.c "$PWD/libmoved.so" -o moved
}

each_way_is_named() {
	for how in fixed mremap memfd file fork; do
		record "$@" ./moved "$how" 0.15
		is_named
		lacks err 'generated code'
	done
}

test_program() { cached moved && each_way_is_named; }
test_library() { build_library && each_way_is_named; }
test_library_under_ptrace() { NEED_SAMPLER=need_ptrace build_library && each_way_is_named --sampler ptrace; }

test_attaching_after_the_move() {
	need_to_attach
	need ld.lld
	# These lay their segments out differently.
	for flag in -Wl,-z,separate-code -Wl,-z,noseparate-code -fuse-ld=lld; do
		build_library "$flag"
		for how in fixed memfd; do
			rm -f out
			background ./moved "$how" 30
			eventually grep -qs ready out
			record -p "$pid" -d 0.15
			is_named
			kill "$pid"
		done
	done
}

test_raw() {
	build_library
	for how in fixed memfd; do
		prec -q --raw -o data ./moved "$how" 0.3 >out
		record -i data
		is_named
	done
}

test_program_in_perf_data() {
	cached moved
	for how in fixed memfd file; do
		perf_record --call-graph dwarf -e cpu-clock:u -F 999 ./moved "$how" 0.15
		record -i perf.data
		is_named
	done
}

test_generated_code_where_a_library_was() {
	build_library
	cached moved
	record ./moved reuse 0.15 ./libmoved.so
	share_is '\[anon\]$' 90
	prec -q --raw -o data ./moved reuse 0.15 ./libmoved.so >out
	record -i data
	share_is '\[anon\]$' 90
	perf_record --call-graph dwarf -e cpu-clock:u -F 999 ./moved reuse 0.15 ./libmoved.so
	record -i perf.data
	share_is '\[anon\]$' 90
}
