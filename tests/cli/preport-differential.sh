# shellcheck shell=bash

example() {
	printf '%s\n' '# pflame {"unit":"samples","before":{},"after":{}}' 'm;added 0 30' 'm;gone 80 0' \
		'm;p 10 10' 'm;p;child 100 200' 'm;steady 500 520' >in
}

test_the_largest_changes_come_first() {
	example
	run 0 env -u COLUMNS preport --top 5 in
	lines_are out 'Total: 690 → 760 samples, +10.1%, within noise' '' \
		' ────────── Self ───────────   ────────── Total ──────────' \
		' Before After Change Change%   Before After Change Change%  Function' \
		'    100   200   +100   +100%      100   200   +100   +100%  child' \
		'     80     0    -80   -100%       80     0    -80 removed  gone' \
		'      0    30    +30     new        0    30    +30     new  added' \
		'    500   520    +20 ~+4.00%      500   520    +20 ~+4.00%  steady' \
		'     10    10      0      0%      110   210   +100  +90.9%  p' \
		'~ marks a change that is within sampling noise' \
		'1 less changed row is left out; see --top and --threshold'
	COLUMNS=50 preport in >out
	has out '^ Change%   Change%  Function$'
	preport --csv --sort total --threshold 10 in | cut -d , -f 1 >names
	lines_are names name child p gone
}

test_formats() {
	example
	run 0 preport --json --top 2 in
	has out '"total":760,"total_before":690,"total_change":70,"total_verdict":"noise","normalized":false'
	has out '^\{"name":"gone","self":0,"total":0,"self_before":80,"self_change":-80,"self_verdict":"shrank","total_before":80,"total_change":-80,"total_verdict":"shrank"\}$'
	run 0 preport --csv --top 1 in
	lines_are out name,self,total,self_percent,total_percent,unit,module,self_before,self_change,self_verdict,total_before,total_change,total_verdict \
		child,200,200,26.3158,26.3158,samples,,100,100,grew,100,100,grew
	run 0 preport --markdown in
	has out '^\| Self before \| Self after \| Change \| Change% \| Total before .* \| Function \|$'
	has out '^(\| ---: ){8}\| :--- \|$'
	has out '^\| 500 \| 520 \| \+20 \| \\~\+4.00% \| .* \| steady \|$'
}

test_changes_that_cancel_out_keep_their_caller_in_a_tree() {
	printf '%s\n' 'm;p;a 50 0' 'm;p;b 0 50' 'm;same 900 900' >in
	preport -q --csv --tree in | cut -d , -f 1,9,14 >out
	lines_are out name,depth,total_change m,0,0 p,1,0 a,2,-50 b,2,50
}

test_one_side_may_be_empty() {
	echo 'm;a 5 0' >in
	run 0 preport in
	has out 'removed  a$'
	has out 'any change may be noise'
	echo 'm;a 0 0' >in
	run 1 preport in
}

# rows SELF TOTAL OPTION...: the names and those two columns of a CSV report, where they are not 0.
rows() {
	preport -q --csv --threshold 0 "${@:3}" | awk -F , -v self="$1" -v total="$2" '
		NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; next }
		$at[total] { print $1, at["kind"] ? $8 "," $9 : "", $at[self], $at[total] }' | sort
}

test_each_side_is_as_its_own_report() {
	local layout
	random-stacks 1 200 6 6 | pmerge >old
	random-stacks 2 200 6 6 | pmerge >new
	pdelta old new >in
	for layout in --sort=self --tree --callers=.; do
		rows self total "$layout" old >expected
		(($(wc -l <expected) > 3))
		rows self_before total_before "$layout" in | diff expected -
		rows self total "$layout" in | diff <(rows self total "$layout" new) -
	done
}

test_a_fall_of_nearly_all_is_no_arrow() {
	printf '%s\n' 'm;a 1000000 1' >in
	run 0 preport in
	has out ' -99\.9% .* a$'
}
