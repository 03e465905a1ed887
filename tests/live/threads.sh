#!/bin/bash
# Runs every thread that the tools start. "make test SANITIZE=thread" runs only this file, under TSan,
# and builds only the Makefile's THREADED_TOOLS.
source tests/live.sh

export TSAN_OPTIONS='exitcode=99 halt_on_error=1'

# gcc 12's TSan cannot start where addresses are as random as newer kernels make them.
if setarch -R true 2>/dev/null; then
	prec() { setarch -R prec "$@"; }
	pcollapse() { setarch -R pcollapse "$@"; }
	pflame() { setarch -R pflame "$@"; }
fi

# finds REGEX PREC_ARGUMENT...: in a stack. libc's DWARF would take most of the time.
finds() {
	run 0 prec --no-inline "${@:2}"
	pcollapse out >folded
	has folded "$1"
}

test_pcollapse_reads_in_parallel() {
	need zstd
	zstd -dc "$ROOT"/sample-data/{python,node}.perf.zst >in
	pcollapse -q -n 1 --all in >expected
	pcollapse -q -n 4 --all in | cmp - expected
	pcollapse -q -n 3 --all < <(cat in) | cmp - expected
	# A line that sends the work back to the first thread.
	sed '60000i stray' in >stray
	run 0 pcollapse -n 4 --all stray
	has err 'stray:60000: '
}

test_pflame_builds_and_packs_its_tree_beside_reading_and_drawing() {
	local format
	need zstd
	zstd -dc "$ROOT/sample-data/python.perf.zst" | pcollapse -q >in
	for format in svg html; do
		pflame --format $format in >graph
		pcollapse graph | cmp - in
	done
}

test_prec_names_and_writes_beside_reading() {
	run 0 prec -i "$ROOT/tests/fixtures/raw/version-1-kernel.data" --sysroot "$ROOT/tests/fixtures/demo" --lines
	has out ' main\+'
}

test_prec_names_and_writes_beside_sampling() {
	cached truth
	finds ';work;burn' sh -c './truth threads 0.03; ./truth fork 0.1'
	run 0 prec --no-inline --folded --archive files ./truth split 0.1
	has out ';half;burn'
}

test_prec_follows_generated_code_and_waits() {
	build jit
	finds ';jit_second;second' ./jit dump reuse 0.1
	cached truth
	finds ';sleeps;.*\[off-cpu\]' --wall ./truth sleep 0.2
}

test_prec_packs_raw_data_beside_sampling() {
	cached truth
	run 0 prec --raw --archive files -o raw.data ./truth threads 0.03
	finds ';work;burn' -i raw.data
}

test_prec_samples_with_ptrace() {
	NEED_SAMPLER=need_ptrace cached truth
	finds ';work;burn' --sampler ptrace ./truth threads 0.05
}

test_prec_stops_writing_when_its_reader_has_gone() {
	cached truth
	{ prec --no-inline -F 4000 ./truth split 0.4 2>err && echo 0 >status || echo $? >status; } | head -c 1 >out
	has status '^(0|141)$'
	lacks err ThreadSanitizer
}
