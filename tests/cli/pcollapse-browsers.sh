# shellcheck shell=bash
# shellcheck disable=SC2016 # backquotes are part of frame names
# pcollapse on the Firefox Profiler's format and on Chrome's traces.

FILES=$ROOT/tests/fixtures/imports

stacks_are() {
	grep -v '^#' out >stacks
	lines_are stacks "$@"
}

# The expected counts are those of perf script on the recording that samply imported.
test_samply_addresses_are_named_from_the_binaries() {
	sed "s|/opt/demo|$ROOT/tests/fixtures/demo|g; s|/usr/lib/|/missing/|g" "$FILES/samply.json" >in
	run 0 pcollapse --count in
	has err 'libc.so.6 is missing or is another build'
	stacks_are 'demo;[libc.so.6];main;lib_compress;lib_mix 5' 'demo;[libc.so.6];main;parse;dispatch;scan 5' \
		'demo;[libc.so.6];main;render;checksum 4' 'demo;[libc.so.6];main;render;dispatch;paint 1' \
		'demo;[libc.so.6];worker;checksum 5'
	same "$(pcollapse -q --timeline in | grep -c '^# @[0-9]')" 2
	sed -i 's|/demo/demo"|/demo/demo-pg"|g' in
	run 0 pcollapse --count in
	has err 'demo-pg is missing or is another build'
	has out '^demo;\[libc.so.6\];\[demo\];\[demo\] 5$'
}

# firefox SAMPLES [STACKS]: the latest layout, with shared tables and flags in place of nulls.
firefox() {
	cat <<-END
		{"meta": {"preprocessedProfileVersion": 75, "interval": 10, "startTime": 5000},
		"shared": {"stringArray": ["main", "work", "app", "https://host/a.js"], "sources": {"filename": [3]},
		"resourceTable": {"name": [2]},
		"funcTable": {"name": [0, 1], "flags": [4, 9], "resource": [0, 0], "source": [0, 0]},
		"frameTable": {"func": [0, 1], "flags": [0, 16], "line": [0, 7]},
		"stackTable": {"frame": [0, 1], "prefixOffset": [${2:-0, 1}]}},
		"threads": [{"name": "t", "pid": "4.1", "tid": 5, "samples": {$1}}]}
	END
}

test_later_versions_of_the_firefox_format() {
	firefox '"stack": [1, 0, 0], "timeDeltas": [100, 10, 90], "weight": [1, 1, 9], "threadCPUDelta": [9, 0, 0]' >in
	run 0 pcollapse --modules --srcline --jit --tid in
	stacks_are 't-4/5;app`main 100000000' 't-4/5;app`main;work_[j]:host/a.js:7 10000000'
	# The last row stands for the nine samples up to its time.
	run 0 pcollapse --range 0.05,0.07 in
	stacks_are 't;main 20000000'
	run 0 pcollapse < <(firefox '"stack": [1], "time": [0], "weight": [48], "weightType": "bytes"')
	has out '"unit":"bytes"'
	stacks_are 't;main;work 48'
}

refuses() {
	run 1 pcollapse
	has err "$1"
}

test_damaged_firefox_profiles() {
	refuses "stack is missing" < <(firefox '"stack": [2], "time": [0]')
	refuses 'one time for each' < <(firefox '"stack": [1], "time": []')
	refuses 'its caller' < <(firefox '"stack": [1], "time": [0]' '0, 2')
	refuses 'negative' < <(firefox '"stack": [1], "time": [0], "weight": [-1]')
	refuses 'raw profile' <<<'{"meta": {"version": 30, "interval": 1, "processType": 0}, "threads": []}'
}

test_firefox_export_of_stacks_without_times_comes_back() {
	printf '%s\n' 'a;lib.so`f_[k]:a.c:3 2.5' 'a;lib.so`f_[k]:a.c:4 1' 'b "q" x 7' >in
	pexport -f firefox in >exported
	pcollapse exported | cmp - in
	run 1 pcollapse --timeline exported
}

# The expected numbers are the sums of the file's own samples and timeDeltas.
test_chrome_trace() {
	run 0 pcollapse --count "$FILES/chrome-trace.json"
	lines_are err
	same "$(total_weight out)" 209
	run 0 pcollapse --timeline "$FILES/chrome-trace.json"
	has out '^CrRendererMain;\(anonymous\);second 16564000$'
	has out '^# @1 31990 31990 [0-9]+ 1000 CrRendererMain\|$'
	cp out expected
	# As a bare array, and with its events in another order.
	sed '1d; $s/]}$/,/' "$FILES/chrome-trace.json" | tac | sed '1s/^/[\n/; $s/,$/]/' | pcollapse --timeline | cmp - expected
}

# Chromium prints a negative delay as unsigned.
test_chrome_trace_with_an_integer_of_64_bits() {
	sed '1a {"args":{"task_delay_us":18446744073709548456},"name":"RunTask","ph":"X"},' "$FILES/chrome-trace.json" >in
	run 0 pcollapse --count in
	same "$(total_weight out)" 209
}

test_a_thread_with_two_profiles_at_once_counts_once() {
	sed '/"id":"0x1"/{p; s/"0x1"/"0x9"/}' "$FILES/chrome-trace.json" | sed '$!s/]}$/,/' >in
	run 0 pcollapse --count in
	has err 'two CPU profiles at the same time'
	same "$(total_weight out)" 209
}

test_chrome_trace_that_lacks_a_part() {
	refuses 'no CPU profile' <<<'{"traceEvents": [{"ph": "X", "name": "Layout"}]}'
	run 1 pcollapse < <(grep -v '"id":"0x1","name":"Profile"' "$FILES/chrome-trace.json")
	has err 'lacks the start of a CPU profile'
}
