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
