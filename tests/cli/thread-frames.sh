# shellcheck shell=bash
# The metadata's count of the frames that name a thread, from its producer through every filter.

# counts N COMMAND...: the command writes that count; "none" for no count.
counts() {
	"${@:2}" >counted
	same "$(grep -o '"thread_frames":[0-9]*' counted || echo none)" "$([[ $1 == none ]] || echo -n '"thread_frames":')$1"
}

# profile FILE COUNT STACK...: with "none", as a release that had no such key wrote it.
profile() {
	printf '%s\n' "# pflame {\"version\":1,\"unit\":\"samples\",\"thread_frames\":$2}" "${@:3}" |
		sed 's/,"thread_frames":none//' >"$1"
}

test_producers() {
	local imports=$ROOT/tests/fixtures/imports
	printf '%b\n' 'app 7/7 [001] 1.000001: 3 cycles:' '\t4005d0 work (/app)' '\t4005e0 main (/app)' >samples
	counts 1 pcollapse --meta samples
	counts 2 pcollapse --meta --by-cpu --tid samples
	counts 0 pcollapse --meta --no-comm samples
	counts 1 pcollapse --meta --no-comm --pid samples
	counts 0 pcollapse --meta --skip-after work samples
	counts 1 pcollapse --meta "$imports/bpftrace.txt"
	counts 1 pcollapse --meta "$imports/gdb.txt"
	counts 0 pcollapse --meta "$imports/eu-stack.txt"
	counts 0 pcollapse "$imports/go-cpu.pb.gz"
	counts 1 prec -q --folded -i "$ROOT/tests/fixtures/raw/version-1.data" --sysroot "$ROOT/tests/fixtures/demo"
	counts none pcollapse --meta <<<'app;main 1'
}

test_filters() {
	profile in 2 'cpu0;app;main;f 50' 'cpu1;pool;g 1'
	counts 2 pcollapse in
	counts 0 pcollapse --skip-after main in
	counts 2 pfocus --hide main --until f --rename app=x in
	counts 1 pfocus --hide ^cpu in
	counts 1 pfocus --hide pool in
	counts 2 pfocus --drop pool --hide cpu1 -q in
	counts 1 pfocus --from app in
	counts 0 pfocus --from main in
	counts 0 pfocus --reverse in
	counts 3 pmerge --label in
	counts 2 pthreshold --min 10% in
	preport counted >report 2>&1
	lacks report 'cpu0|app'
	has report 'in no known function'
}

test_joins() {
	profile one 1 'app;f 1'
	profile two 2 'cpu0;app;f 1'
	profile old none 'app;f 1'
	counts 1 pmerge two one
	counts 1 pcollapse two one
	counts none pmerge one old one
	counts none pcollapse old one
}

test_graphs_and_exports_give_it_back() {
	local command
	profile in 1 'app;main;f 5'
	for command in pflame 'pflame --reverse' 'pflame --format html --reverse' 'pexport -f '{pprof,speedscope}; do
		$command in >saved
		counts 1 pcollapse saved
	done
	pflame --base main in >saved
	counts 0 pcollapse saved
}

test_a_thread_is_no_call_of_the_function_of_its_name() {
	profile in 1 'fib;fib;fib;g 1'
	run 0 precurse --no-meta in
	lines_are out 'fib;fib;g 1'
}

test_a_differential_with_a_side_that_has_no_count() {
	profile old none 'cpu0;app-1;f 1'
	profile new 2 'cpu0;app-2;f 2'
	counts 2 pdelta --stable-names old new
	has counted '^cpu0;app;f 1 2$'
	preport counted >report
	lacks report 'cpu0|app'
	counts 2 pdelta new old
	profile bare none 'f 1'
	counts none pdelta bare new
}

test_work_that_moves_between_threads_passes_with_no_count() {
	profile base none 'red;run;f 3000' 'blue;run;f 1000'
	profile new none 'red;run;f 1000' 'blue;run;f 3000'
	run 0 pgate base new
	profile base none 'main 500' 'main;f 3000'
	profile new none 'main 1500' 'main;f 3000'
	run 1 pgate base new
	has out 'self rose'
}

test_a_verdict_with_a_side_that_has_no_count() {
	local sides
	for sides in 'none 1' '1 none'; do
		profile base "${sides% *}" 'app;main;a 3000' "$(seq -f 'pool;f%g 4' 50)"
		profile new "${sides#* }" 'app;main;a 3000' "$(seq -f 'workers;f%g 16' 50)"
		run 0 pgate base new
		profile new "${sides#* }" 'app;main;a 3000' 'app;main;b 900' "$(seq -f 'pool;f%g 4' 50)"
		run 1 pgate --json base new
		has out '"name": "b"'
		lacks out '"name": "(app|pool)"'
	done
	# The root of a profile with no comm is a function.
	profile base 1 'app;a 3000' 'app;b 500'
	profile new none 'a 3000' 'b 1500'
	run 1 pgate --json base new
	has out '"name": "b"'
}
