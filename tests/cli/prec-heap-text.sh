#!/bin/bash
# prec -i on the heap profiles of gperftools and jemalloc.

JEMALLOC=$ROOT/tests/fixtures/heap/jemalloc.heap

build() {
	cat >app.c <<-'END'
		#include <stdlib.h>
		#define FRAME __attribute__((noipa))
		void *volatile kept;
		FRAME void keep(void) { for (int i = 0; i < 30; i++) kept = malloc(65536); }
		FRAME void scratch(void) { for (int i = 0; i < 10; i++) free(kept = malloc(4096)); }
		FRAME void down(int depth) { if (depth) down(depth - 1); else kept = malloc(1024); }
		int main(void) { keep(); scratch(); down(200); return 0; }
	END
	cc -g -O0 app.c -o app
}

# library NAME: its path.
library() {
	[[ -f $(cc -print-file-name="$1") ]] || skip "$1 is not installed"
	cc -print-file-name="$1"
}

# fold FILE EVENT: into "folded".
fold() {
	prec -i "$1" 2>err | pcollapse --event-filter "heap-$2" >folded
}

check_known_heap() {
	prec -q -i "$1" | pcollapse 2>err >folded
	lines_are err
	has folded '"event":"heap-unfreed","unit":"bytes"'
	has folded '^app;_start;.*;main;keep 1966080$'
	has folded '^app;\[truncated\](;down)+ 1024$'
	lacks folded scratch
	fold "$1" allocated
	has folded ';main;scratch 40960$'
	fold "$1" allocations
	has folded ';main;scratch 10$'
}

test_gperftools_profile_of_a_fresh_run() {
	library libtcmalloc.so.4 >path
	build
	LD_PRELOAD=$(<path) HEAPPROFILE=tc ./app 2>log
	check_known_heap tc.0001.heap
	pflame-run -q -i tc.0001.heap -o report.html
	pcollapse report.html >folded
	has folded ';keep:.*app.c:4 1966080$'
}

test_jemalloc_dump_of_a_fresh_run() {
	library libjemalloc.so.2 >path
	build
	LD_PRELOAD=$(<path) MALLOC_CONF=prof:true,prof_accum:true,lg_prof_sample:0,prof_final:true,prof_prefix:je ./app
	check_known_heap je.*.heap
}

# google-pprof gives 5,509,056 bytes for these 84 blocks, which it rounds down.
test_samples_are_scaled_by_their_chance() {
	printf '%s\n' 'heap profile: 84: 8064 [ 84: 8064] @ heap_v2/65536' '84: 8064 [84: 8064] @ 0x10' '' MAPPED_LIBRARIES: >tc.heap
	fold tc.heap unfreed
	has folded ' 5509057$'
	has folded '"heap_unfreed_error":600648'
	lacks folded heap_allocated
	printf '%s\r\n' heap_v2/1024 ' t*: 2: 2048 [0: 0]' '@ 0x10' ' t*: 2: 2048 [0: 0]' ' t0: 1: 1024 [0: 0] a' ' t1: 1: 1024 [0: 0]' MAPPED_LIBRARIES: >je.heap
	fold je.heap unfreed
	has folded ' 3240$'
}

test_cut_dump_is_partial() {
	head -n 10 "$JEMALLOC" | head -c -9 >cut.heap
	fold cut.heap unfreed
	has err 'ends before its memory map'
	has folded '"partial"'
	same "$(total_weight folded)" 2004553
}

test_bad_dumps_are_refused() {
	sed '5s/58:/x:/' "$JEMALLOC" >bad.heap
	run 125 prec -i bad.heap
	has err 'bad.heap:5: the counts cannot be read'
	sed 5d "$JEMALLOC" >bad.heap
	run 125 prec -i bad.heap
	has err 'bad.heap:5: expected the counts of the stack above'
	echo 'heap profile: 1: 8 [1: 8] @ heap/1048576' >go.heap
	run 125 prec -i go.heap
	has err 'if Go wrote it'
	run 1 pcollapse "$JEMALLOC"
	has err 'jemalloc file.*prec -i'
}
