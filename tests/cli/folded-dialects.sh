# shellcheck shell=bash disable=SC2016
# Folded stacks as other profilers write them.

test_the_tiers_of_a_java_method_are_one_function() {
	printf '%s\n' 'run_[0];total_[0] 4' 'run_[0];total_[1] 16' 'run_[0];total_[j] 70' \
		'run_[0];total_[j];rate_[i] 10' >in
	run 0 preport in
	has out '^ *90 .* total$'
	lacks out '_\['
	run 0 pfocus --keep '^total$' in
	cmp out in
	pflame in >graph
	has graph '>JIT<'
	lacks graph '>native<|total_\[[01]] \('
}

test_heaptrack_ends_each_frame_with_a_semicolon() {
	local tool
	printf '%s\n' 'main (a.c); 30' 'main (a.c);keep(int) (a.c); 120' 'main (a.c);keep(int) (a.c) 1' >in
	for tool in pcollapse pdemangle; do
		run 0 $tool --strict in
		lines_are out 'main (a.c) 30' 'main (a.c);keep(int) (a.c) 121'
		lines_are err
	done
}

test_py_spy_writes_an_empty_stack() {
	local tool
	for tool in pcollapse pdemangle; do
		run 0 $tool --strict <<<$' 9\n<module> (a.py:4);f (a.py:2) 55'
		lines_are out '<module> (a.py:4);f (a.py:2) 55' '[unknown] 9'
		lines_are err
		run 0 $tool --strict <<<$'<module> (a.py:4) 55\n 9'
		lines_are out '<module> (a.py:4) 55' '[unknown] 9'
	done
	run 0 pdemangle <<<$'a;b 1\n9'
	has err 'stdin:2: .*skipped this line'
}

test_every_tool_refuses_a_negative_weight() {
	local tool file status
	echo 'a;b 4' >plain
	printf '%s\n' 'a;b 40' 'a;c -310' >mixed
	printf '%s\n' 'a -1.5' 'b -3' >all
	printf '%s\n' 'a;b 1 2' 'a;c 1 -2' >after
	printf '%s\n' 'a;b 1 2' 'a;c -1 2' >before
	for tool in "$BUILD"/bin/*; do
		set -- "$tool"
		status=1
		case ${tool##*/} in
		prec | pflame-*) continue ;;
		pexport) set -- pexport --format json ;;
		pdelta) set -- pdelta plain ;;
		pgate) set -- pgate plain && status=2 ;;
		esac
		for file in mixed all after before; do
			run $status "$@" $file
			has err 'weight is negative'
			lines_are out
		done
	done
}

test_a_negative_cost_matters_only_in_the_event_that_is_kept() {
	printf '%s\n' 'events: Time Memory' 'fn=main' '1 5 64' 'fn=release' '2 3 -32' >in
	run 0 pcollapse in
	has out '^release 3$'
	run 1 pcollapse --event-filter Memory in
	has err 'in:5: a weight is negative'
}
