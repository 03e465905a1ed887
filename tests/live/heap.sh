#!/bin/bash
# shellcheck disable=SC2016,SC2153 # Inner shells expand their own words, and tests/run sets ROOT.
# prec --heap, on programs whose heaps are known.
# shellcheck source=tests/live.sh
source "$ROOT/tests/live.sh"

NEED_SAMPLER=need_x86_64
STATIC_PREC=$(realpath "${STATIC:-build/static}")/prec
export TMPDIR=$CACHE

# heap STATUS PREC_ARGUMENT...: records into "samples".
heap() {
	run "$1" prec --heap -o samples "${@:2}"
}

exact() {
	heap "$1" --heap-interval 1 "${@:2}"
}

# weight EVENT REGEX: of the stacks that match.
weight() {
	pcollapse -q --event-filter "heap-$1" samples | PATTERN=$2 awk '
		!/^#/ { n = $NF; sub(/ [0-9]+$/, ""); if ($0 ~ ENVIRON["PATTERN"]) sum += n }
		END { printf "%.0f\n", sum }'
}

weight_is() {
	local found
	found=$(weight "$1" "$2")
	((found >= $3 && found <= ${4:-$3})) || fail "heap-$1 of $2 is $found, not $3${4:+ to $4}"
}

# is_near KEY TRUTH: within five of the standard deviations that the metadata states.
is_near() {
	local found error
	found=$(meta "$1") error=$(meta "$1_error")
	((error > 0 && found - $2 <= 5 * error && $2 - found <= 5 * error)) ||
		fail "$1 is $found with an error of $error, not $2"
}

# The paths of those that are installed.
other_allocators() {
	PATH=$PATH:/sbin ldconfig -p | awk '/x86-64/ && $1 ~ /^lib(jemalloc|tcmalloc_minimal|mimalloc)\.so\.[0-9]$/ { print $NF }'
}

test_known_heap_is_exact() {
	cached heap
	exact 0 ./heap known
	pcollapse -q --no-meta samples | sed 's/^heap;_start;.*;main;//' >folded
	lines_are folded 'forget 10000000' 'grow_index 30000000' 'load_table;take 60000000'
	weight_is unfreed . 10000000
	weight_is allocated 'scratch;take$' 400000000
	weight_is allocations . 610403
	same "$(meta heap_peak) $(meta heap_unfreed) $(meta heap_allocated) $(meta heap_peak_error)" \
		'100000000 10000000 530000000 0'
	(($(meta peak_resident) > 70000000)) || fail "peak_resident is $(meta peak_resident)"
	has err '^prec: heap peak 95.4 MiB, peak resident .* in exactly 610,403 blocks'
	same "$(tail -n 1 samples | grep -oE '"heap_sizes":"[0-9,]*' | tr -c '0-9' '\n' | sort -n | tail -n 1)" 100000000
}

test_known_heap_is_within_its_error() {
	local interval
	cached heap
	for interval in '' 16384; do
		heap 0 ${interval:+--heap-interval $interval} ./heap known
		is_near heap_peak 100000000
		is_near heap_unfreed 10000000
		is_near heap_allocations 610403
		weight_is peak . "$(meta heap_peak)"
		weight_is allocations . "$(meta heap_allocations)"
		weight_is peak 'grow_index$' 30000000
		(($(meta heap_peak_error) < 2000000)) || fail "the error is $(meta heap_peak_error)"
		has err 'heap peak [0-9.]+ MiB ± '
	done
}

test_small_heap_has_a_useful_picture() {
	cached allocations
	heap 0 ./allocations small
	weight_is peak 'small_blocks$' 1200000 1800000
	weight_is peak 'larger_blocks$' 350000 650000
	heap 0 ./allocations later
	is_near heap_peak 2000000
	(($(meta heap_peak_error) < 350000)) || fail "the error is $(meta heap_peak_error)"
}

# The true peak is 90 KB. Late samples each stand for more than that.
test_noise_does_not_make_a_peak() {
	local median
	cached heap
	for _ in {1..5}; do
		heap 0 ./heap churn 5
		weight peak . >>peaks
		weight_is peak . 1 200000
	done
	median=$(sort -n peaks | sed -n 3p)
	((median >= 70000)) || fail "the peaks are $(xargs <peaks)"
}

test_malloc_family_over_each_allocator() {
	local allocator interval pair
	cached allocations
	for allocator in '' $(other_allocators); do
		for interval in 1 2; do
			heap 0 --heap-interval $interval sh -c 'LD_PRELOAD=$LD_PRELOAD:$0 exec ./allocations family' "$allocator"
			for pair in calloc:1010 realloc:1020 reallocarray:1030 aligned_alloc:1040 memalign:1050 \
				valloc:1060 posix_memalign:1070 failed_realloc:1080; do
				weight_is unfreed ";by_${pair%:*}\$" "${pair#*:}"
			done
			((interval > 1)) || weight_is unfreed ';by_strdup' 13
			weight_is unfreed 'family$' 0
			lacks samples 'heap-[0-9a-f]+\.so'
		done
	done
}

test_new_and_delete_over_each_allocator() {
	local allocator status
	ulimit -c 0
	need g++
	cached allocations
	g++ -O2 -g -std=c++17 "$PROGRAMS/operators.cc" -o operators
	g++ -O2 -g -std=c++17 -shared -fPIC "$PROGRAMS/operators.cc" -o operators.so
	for allocator in '' $(other_allocators); do
		# mimalloc, built as C, aborts where new must throw.
		status=0
		LD_PRELOAD=$allocator ./operators || status=$?
		exact $status sh -c 'LD_PRELOAD=$LD_PRELOAD:$0 exec ./operators' "$allocator"
		weight_is unfreed ';by_new$' 4148
		weight_is allocations ';deleted' 4
		weight_is unfreed ';deleted' 0
		lacks samples 'heap-[0-9a-f]+\.so'
	done
	exact 137 ./allocations plugins ./operators.so
	weight_is unfreed ';by_new' 4148
	weight_is unfreed ';deleted' 0
	lacks samples 'heap-[0-9a-f]+\.so'
}

test_the_summary_weighs_unnamed_code_by_its_bytes() {
	cached heap
	strip heap -o stripped
	exact 0 ./stripped known
	has err ' (100|>?99\.[0-9])% unnamed'
	exact 0 sh -c './heap known; :'
	has err ' (0|<0\.1)% unnamed'
	lacks err 'unnamed in'
}

test_rust() {
	need rustc
	echo '#[inline(never)] fn leak() { std::hint::black_box(vec![1u8; 123456].leak()); } fn main() { leak() }' >app.rs
	rustc -O -g app.rs 2>log || skip "this rustc is too old"
	exact 0 ./app
	weight_is unfreed '_start.*app.*leak' 123456
}

test_threads_free_each_others_blocks() {
	cached allocations
	exact 0 ./allocations threads
	weight_is peak '^producer;.*;produce$' 40000000
	weight_is unfreed '^producer;.*;produce$' 10000000
	weight_is allocations '^allocations;.*;produce$' 4
	heap 0 ./allocations threads
	is_near heap_peak 40000000
	is_near heap_unfreed 10000000
}

test_forked_children_count_their_own_blocks() {
	local interval
	cached allocations
	for interval in 1 4096; do
		heap 0 --heap-interval $interval ./allocations forks
		weight_is unfreed ';first$' 3000000
		weight_is unfreed ';main;.*second$' 10000000
		has err 'summed over 6 processes'
	done
}

test_stopped_child_holds_nobody_up() {
	cached allocations
	exact 0 timeout 20 ./allocations stopped
	weight_is unfreed ';first$' 3000000
}

test_exec_frees_the_heap() {
	cached allocations
	exact 0 ./allocations exec ./allocations
	weight_is peak ';first$' 3000000
	weight_is peak ';second$' 0
	weight_is unfreed . 2000000
	weight_is allocated ';main;.*(first|second)$' 5000000
	lacks err 'not seen|summed'
}

test_every_way_to_end() {
	local pair
	cached allocations
	ulimit -c 0
	for pair in _exit:0 9:137 11:139 6:134; do
		heap "${pair#*:}" ./allocations end "${pair%:*}"
		weight_is peak . 5000000
		weight_is unfreed . 3000000
		(($(meta peak_resident) > 3000000)) || fail "peak_resident is $(meta peak_resident)"
	done
}

# The two have the same return address, and frames of different sizes.
test_library_in_place_of_another() {
	local pair interval
	cached allocations
	for pair in one:256 other:1024; do
		echo "#include <stdlib.h>
			void *volatile kept;
			__attribute__((noipa)) void ${pair%:*}(void) { volatile char room[${pair#*:}]; kept = malloc(100); room[0] = 1; }
			void run(void) { ${pair%:*}(); kept = 0; }" | gcc -O2 -shared -fPIC -xc - -o "${pair%:*}.so"
	done
	for interval in 1 2; do
		heap 137 --heap-interval $interval ./allocations plugins ./one.so ./other.so ./one.so
		weight_is unfreed '_start;.*;plugins;run;one$' 600000
		weight_is unfreed '_start;.*;plugins;run;other$' 300000
	done
}

test_awkward_stacks() {
	cached allocations
	exact 0 ./allocations stacks
	pcollapse -q --no-meta samples >folded
	same "$(grep -c descend folded) $(grep descend folded | grep -o ';descend' | wc -l)" '1 1001'
	weight_is unfreed '^allocations;_start;.*;descend$' 300000
	weight_is unfreed '^allocations;_start;.*;stacks;.*qsort.*;compare$' 3000
	weight_is unfreed '^allocations;_start;.*;stacks;.*;on_signal$' 6000
	weight_is unfreed ';coroutine$' 9000
}

# With another unwinder, the library gets no rules, and every stack is copied.
test_walked_stacks_equal_copied_ones() {
	local unwinder
	need_libunwind
	need perl
	for unwinder in rules libunwind; do
		PERL_HASH_SEED=1 exact 0 --unwinder $unwinder perl -e 'my %h; $h{$_} = [sort { $a <=> $b } split //] for 1 .. 3000'
		pcollapse -q --no-meta --event-filter heap-allocations samples >$unwinder
	done
	(($(total_weight rules) > 10000)) || fail "too few allocations"
	cmp rules libunwind
}

test_duration_gives_what_is_in_use() {
	cached allocations
	prec --heap -d 1 -o samples ./allocations serve >out 2>err &
	eventually test -s samples
	touch stop
	wait $!
	weight_is unfreed ';first$' 3000000
	weight_is allocated ';second$' 0
	lines_are out child 'done'
}

test_interrupt_gives_what_is_in_use() {
	cached allocations
	env --default-signal=INT prec --heap -o samples ./allocations serve >out 2>err &
	eventually test -e ready
	kill -INT $!
	wait $! || true
	weight_is unfreed ';first$' 3000000
	lacks samples '"partial"'
}

test_start_after_leaves_out_older_blocks() {
	cached allocations
	heap 0 --start-after 1 sh -c './allocations serve & until [ -e ready ]; do sleep 0.02; done; sleep 1.2; touch stop; wait'
	weight_is allocated ';first$' 0
	weight_is unfreed ';second$' 2000000
}

test_program_outlives_prec() {
	cached allocations
	prec --heap-interval 1 -o samples ./allocations serve >out 2>err &
	eventually test -e ready
	kill -KILL $!
	wait $! || true
	touch stop
	eventually grep -q 'done' out
	lines_are out child 'done'
	lines_are err
}

test_nothing_is_lost_while_prec_is_stopped() {
	cached allocations
	prec --heap-interval 1 -o samples ./allocations serve >out 2>err &
	eventually test -e ready
	kill -STOP $!
	touch stop
	sleep 0.3
	kill -CONT $!
	wait $!
	weight_is unfreed ';serve$' 0
	(($(weight allocations ';serve$') % 1000 == 0)) || fail "allocations were lost"
}

test_unread_output_holds_nothing_up() {
	cached allocations
	prec --heap-interval 1 sh -c './allocations stacks; touch ended' | { eventually test -e ended && cat >samples; }
	weight_is allocated ';descend$' 300000
	same "$(meta lost)" 0
}

test_damaged_ring_is_an_error() {
	cached allocations
	heap 125 ./allocations scribble
	has err 'has written over the records'
	lines_are out 'done'
	heap 125 ./allocations skip
	has err 'has written over the records'
}

test_program_sees_no_change() {
	cached allocations
	./allocations manners >alone
	exact 0 ./allocations manners
	cmp alone out
	heap 0 sh -c 'readelf -d "$LD_PRELOAD"'
	same "$(grep NEEDED out | grep -vcE 'lib(c|dl|pthread)\.so')" 0
}

test_copied_prec_without_root_or_perf_events() {
	need_ordinary_user
	cached allocations
	mkdir -m 777 tmp
	TMPDIR=$PWD/tmp as_user ./without_perf ./prec --heap ./allocations leak >samples
	weight_is peak ';second$' 2000000
}

test_folder_that_others_may_write_is_not_used() {
	mkdir tmp
	mkdir -m 777 "tmp/pflame-$EUID"
	TMPDIR=$PWD/tmp heap 0 sh -c 'echo "$LD_PRELOAD"'
	has out "/pflame-$EUID/heap-"
	lacks out "^$PWD"
}

test_programs_that_cannot_be_seen() {
	echo 'int main(void) { return 0; }' >empty.c
	gcc -static empty.c -o static
	heap 125 ./static
	has err 'static is linked statically'
	heap 0 sh -c 'exec ./static'
	has err 'not seen: static ran without being recorded'
	same "$(meta heap_unfreed)" 0
	heap 0 env -i /bin/true
	has err 'not seen: true ran without being recorded'

	echo 'void *__libc_malloc(unsigned long); void *malloc(unsigned long n) { return __libc_malloc(n); }' >own.c
	gcc -w empty.c own.c -o own
	heap 125 ./own
	has err 'own has an allocator of its own'
	heap 0 sh -c './own; true'
	has err 'not seen: own has an allocator of its own'
	echo 'void _rjem_malloc(void) {}' | gcc empty.c -xc - -o beside
	heap 0 ./beside
	has err 'not seen: beside has a jemalloc'

	cached allocations
	heap 0 ./allocations mapped
	has err 'not seen: most of the resident memory'
}

test_sanitized_child_still_runs() {
	echo 'int main(void) { __builtin_puts(__builtin_strdup("ran")); return 7; }' | gcc -fsanitize=address -xc - -o app || skip "no ASan"
	export ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0
	heap 125 ./app
	has err 'has a sanitizer'
	heap 7 sh -c './app; exit'
	has err 'not seen: app ran without being recorded'
}

test_setuid_program_is_refused() {
	need_root
	install -o 65534 -m 4755 /bin/true setuid
	findmnt -no OPTIONS -T . | grep -qv nosuid || skip "this file system is nosuid"
	heap 125 ./setuid
	has err 'is setuid'
}

test_go_is_refused() {
	need go
	heap 125 "$(go env GOROOT)/bin/gofmt"
	has err 'is a Go program'
}

test_other_options() {
	local option
	cached allocations
	for option in -p$$ -a --raw --wall --off-cpu -F99 -ecycles --sampler=ptrace --call-graph=fp; do
		heap 125 "$option" true
		has err '^prec: --heap '
	done
	heap 125 --heap-interval 0 true
	run 125 prec --heap -i samples
	run 125 "$STATIC_PREC" --heap --raw -o samples true
	has err 'heap needs the full prec'

	heap 0 --folded --stat --lines ./allocations leak
	has samples '"event":"heap-peak","unit":"bytes"'
	has samples ';second:.*allocations.c:[0-9]+ 2000000$'
	has err 'task-clock'
	echo ./allocations leak >script
	heap 0 --commands sh script
	weight_is peak '^sh script;' 1 1000000
}
