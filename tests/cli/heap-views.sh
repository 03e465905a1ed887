#!/bin/bash
# Heap profiles after the recorder: folding, drawing, comparing and gating.

# record EVENT TIME BYTES FUNCTION
record() {
	printf 'app 7/7 %s: %s heap-%s: \n\t10 %s (/app)\n\t20 main (/app)\n\n' "$2" "$3" "$1" "$4"
}

stream() {
	echo '# pflame {"version":1,"time_origin":100000000000,"sampler":"heap","first_event":"heap-peak"}'
	record allocated 100.500000 3145728 load
	record allocated 101.500000 1048576 scratch
	record allocations 100.500000 12 load
	record peak 100.600000 3145728 load
	echo '# pflame {"version":1,"samples":4,"heap_peak":3145728,"heap_peak_error":1024,"heap_unfreed":0,"heap_unfreed_error":0,"heap_allocated":4194304,"heap_allocated_error":0,"heap_allocations":12,"heap_allocations_error":0,"peak_resident":104857600,"duration":2000000000,"heap_sizes":"0,3145728","heap_size_step":1000000000}'
}

# peak FILE ERROR LOAD_BYTES INDEX_BYTES
peak() {
	printf '%s\n' "# pflame {\"version\":1,\"event\":\"heap-peak\",\"unit\":\"bytes\",\"weight\":$(($3 + $4)),\"heap_peak\":$(($3 + $4)),\"heap_peak_error\":$2}" \
		"main;load $3" "main;index $4" >"$1"
}

test_peak_is_the_default_and_has_no_sample_counts() {
	stream | pcollapse >folded 2>err
	lines_are err
	has folded '^app;main;load 3145728$'
	lacks folded '"samples"|heap_size'
	preport folded >out 2>&1
	has out '^Total: 3.00 MiB ± 2.00 KiB · heap-peak · peak resident 100 MiB'
	has out 'most of the resident memory is not from malloc'
	stream | pcollapse --event-filter heap-allocations | preport >out
	has out '12 allocations · heap-allocations · heap peak 3.00 MiB · peak resident 100 MiB'
}

test_times_choose_allocations_and_count_from_the_start() {
	stream | pcollapse --range 1,2 | grep -v '^#' >out
	lines_are out 'app;main;scratch 1048576'
	stream | pcollapse --timeline >folded
	has folded '"heap_sizes":"0,3145728"'
	has folded '^# @.* 0 2000000000\|$'
	pfocus --range 0.4,0.6 folded | grep -v '^#' >out
	lines_are out 'app;main;load 3145728'
}

test_memory_has_colours_of_its_own() {
	stream | pcollapse >folded
	pflame folded >memory.svg
	sed 1d folded | pflame >time.svg
	grep -o 'fill="[^"]*"' memory.svg >memory
	grep -o 'fill="[^"]*"' time.svg >cpu
	run 1 cmp memory cpu
	pflame --colors hot folded | grep -o 'fill="[^"]*"' >memory
	sed 1d folded | pflame --colors hot | grep -o 'fill="[^"]*"' | cmp - memory
}

test_pprof_has_the_types_of_go() {
	local pair
	for pair in peak:inuse_space allocated:alloc_space allocations:alloc_objects; do
		stream | pcollapse --event-filter "heap-${pair%:*}" >folded
		pexport --format pprof -o heap.pb.gz folded
		gunzip <heap.pb.gz >plain
		has plain "${pair#*:}"
		pcollapse heap.pb.gz | diff folded -
	done
}

test_growth_is_told_from_sampling_error() {
	peak old 100000 6000000 4000000
	peak new 100000 6150000 5000000
	pdelta old new | preport --csv >out
	has out '^index,.*grew'
	has out '^load,.*noise'
	peak old 0 6000000 4000000
	peak new 0 6150000 5000000
	pdelta old new | preport --csv >out
	has out '^load,.*grew'
}

test_gate_fails_on_a_total_that_is_beyond_its_error() {
	peak old 100000 6000000 4000000
	peak new 100000 6000000 4300000
	run 0 pgate old new
	has out 'within its noise'
	peak new 100000 6000000 5000000
	run 1 pgate old new
	has out "the heap's peak rose by more than 2%"
	has out '^Heap peak: \+10.0%, from 9.54 MiB ± 195 KiB to 10.5 MiB ± 195 KiB$'
	has out '^index$'
	has out 'self rose by 977 KiB'
	run 0 pgate --max-total 11% old new
}

test_gate_passes_memory_that_only_moved_or_is_slight() {
	peak old 0 6000000 4000000
	peak new 0 1000000 9000000
	run 0 pgate old new
	peak new 0 6000000 4300000
	run 1 pgate old new
	peak old 0 1000 1024
	peak new 0 1000 4096
	run 0 pgate old new
	run 1 pgate --min-change 0 old new
}

test_nothing_unfreed_is_a_base() {
	stream | pcollapse --event-filter heap-unfreed 2>err | pdemangle >none
	has err 'heap-unfreed is 0'
	run 0 pgate none none
	has out '^Unfreed: from 0 bytes to 0 bytes$'
	peak leak 0 50000 0
	sed -i 's/heap\([-_]\)peak/heap\1unfreed/g' leak
	run 1 pgate --json none leak
	has out '"name": "load"'
	run 0 pgate leak none
}
