# shellcheck shell=bash

# model MIN MAX_DEPTH DROP: pthreshold, done the slow and plain way.
model() {
	awk -v min="$1" -v max_depth="$2" -v drop="$3" '{
		line[NR] = $0
		count = split($1, frames, ";")
		for (i = 1; i <= count; i++) {
			path = i > 1 ? path ";" frames[i] : frames[i]
			total[path] += $2
		}
	} END {
		for (n = 1; n <= NR; n++) {
			split(line[n], fields, " ")
			count = split(fields[1], frames, ";")
			kept = "[other]"
			for (i = 1; i <= count && i <= max_depth; i++) {
				path = i > 1 ? path ";" frames[i] : frames[i]
				if (total[path] < min) break
				kept = path
			}
			if (i > count || !drop) sum[kept] += fields[2]
		}
		for (stack in sum) print stack, sum[stack]
	}' | sort
}

test_light_subtrees_fold_into_their_parents() {
	printf '%s\n' 'm;a;x 3' 'm;a;y 3' 'm;b;z 4' 'm;c 87' 'r;s 2' 't 1' >in
	run 0 pthreshold --min 5 in
	lines_are out '[other] 3' 'm 4' 'm;a 6' 'm;c 87'
	pthreshold --min 5% in | cmp - out
	run 0 pthreshold --min 5 --drop in
	lines_are out 'm;c 87'
}

test_the_default_is_a_thousandth() {
	printf '%s\n' 'm;a 9981' 'm;b 10' 'm;c 9' | pthreshold >out
	lines_are out 'm 9' 'm;a 9981' 'm;b 10'
}

test_deep_stacks_are_cut() {
	printf '%s\n' 'm;a;x 1' 'm;a 2' 'm;b;y;z 4' >in
	run 0 pthreshold --max-depth 2 in
	lines_are out 'm;a 3' 'm;b 4'
	run 0 pthreshold --max-depth 2 --drop in
	lines_are out 'm;a 2'
}

test_the_threshold_is_exact() {
	# In floating point, 7% of 100 is a little over 7.
	printf '%s\n' 'a 93' 'b 7' | pthreshold --min 7% --drop >out
	lines_are out 'a 93' 'b 7'
	printf '%s\n' 'a 9223372036854775808' 'b 9223372036854775807' | pthreshold --min 50% --drop >out
	lines_are out 'a 9223372036854775808'
	printf '%s\n' 'a 2' 'b 1' >in
	pthreshold --min 33.333333333333333333% --drop in | cmp - in
	same "$(pthreshold --min 33.333333333333333334% --drop in)" 'a 2'
	printf '%s\n' 'a 0.000000000000000002' 'b 0.000000000000000001' | pthreshold --min 34% --drop >out
	lines_are out 'a 0.000000000000000002'
	printf '%s\n' 'm;a 0.1' 'm;b 0.2' | pthreshold --min 0.3 >out
	lines_are out 'm 0.3'
	same "$(echo 'a;b 18446744073709551615' | pthreshold --min 100%)" 'a;b 18446744073709551615'
}

test_zero_keeps_everything() {
	printf '%s\n' 'a 5' 'b;c 0' >in
	pthreshold --min 0 in | cmp - in
	pthreshold --min 0% in | cmp - in
	same "$(echo 'a;b 0' | pthreshold)" 'a;b 0'
}

test_a_differential_keeps_what_is_heavy_on_either_side() {
	printf '%s\n' 'm;gone 20 0' 'm;new 0 200' 'm;same 75 750' 'm;small 5 50' | pthreshold --min 10% >out
	lines_are out 'm 5 50' 'm;gone 20 0' 'm;new 0 200' 'm;same 75 750'
	printf '%s\n' 'm;a 0 99' 'm;b 0 1' | pthreshold --min 10% >out
	lines_are out 'm 0 1' 'm;a 0 99'
}

test_order_and_metadata_are_kept() {
	local meta='# pflame {"version":1,"samples":23,"weight":23,"order":"time"}'
	printf '%s\n' "$meta" 'm;z 10' 'm;a 1' 'm;b 1' 'x 1' 'm;z 10' >in
	run 0 pthreshold --min 15 in
	lines_are out "$meta" 'm;z 10' 'm 2' '[other] 1' 'm;z 10'
	run 0 pthreshold --min 15 --drop in
	lines_are out "$meta" 'm;z 20'
}

test_dropping_everything_is_reported() {
	run 0 pthreshold --min 9 --drop <<<'a 1'
	lines_are out
	has err 'every stack was dropped'
}

test_wrong_limits_are_refused() {
	for option in --min={,x,-1,%,5%%,100.1%,99999999999999999999} --max-depth={0,-1,2.5}; do
		run 2 pthreshold "$option"
		has err "^pthreshold: ${option%=*} "
	done
}

test_random_stacks_match_the_model() {
	for seed in 1 2 3 4 5 6; do
		local min=$((seed ** 4 * 2)) depth=$((9 - seed))
		random-stacks "$seed" 300 9 "$seed" >in
		pthreshold --min "$min" --max-depth "$depth" in >out
		model "$min" "$depth" 0 <in | diff - out
		same "$(total_weight out)" "$(total_weight in)"
		pthreshold --min "$min" --max-depth "$depth" out | cmp - out
		pthreshold -q --min "$min" --max-depth "$depth" --drop in | diff - <(model "$min" "$depth" 1 <in)
	done
}

test_the_deepest_stack_is_cut() {
	echo "$(seq -s ';' 100000) 1" | pthreshold --max-depth 99999 >out
	lines_are out "$(seq -s ';' 99999) 1"
}
