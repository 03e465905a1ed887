# shellcheck shell=bash

# shellcheck source=tests/graphs.sh
source "$ROOT/tests/graphs.sh"

text() {
	env -u COLUMNS pflame --format text "$@" >out
}

# on_terminal COLUMNS ROWS COMMAND: leaves what it writes in raw, and that without colours in out.
on_terminal() {
	need script
	env -u COLUMNS -u NO_COLOR -u COLORTERM TERM=xterm \
		script -qec "stty cols $1 rows $2; $3" /dev/null | tr -d '\r' >raw
	sed 's/\x1b\[[0-9;]*m//g' raw >out
}

widest() {
	[[ $(echo 関 | LC_ALL=C.UTF-8 wc -L) == 2 ]] || skip 'there is no C.UTF-8 locale'
	LC_ALL=C.UTF-8 wc -L <out
}

test_boxes_are_as_wide_as_their_weights() {
	stacks 'main;parse;lex 20' 'main;parse 20' 'main;run 50' 'main 10' >in
	text --width 40 in
	lines_are out 'Flame Graph  100 samples' \
		'[lex   ]' \
		'[parse 40.0%   ][run 50.0%         ]' \
		'[main 100%                             ]' \
		'[all 100%                              ]'
	text --width 20 --inverted --sort weight --title T --subtitle S --countname ms in
	lines_are out 'T  100 ms  S' \
		'[all 100%          ]' \
		'[main 100%         ]' \
		'[run     ][parse ]' \
		'          [  ]'
	text in
	same "$(tail -n 1 out | wc -c)" 101
	COLUMNS=30 pflame --format text in >out
	same "$(tail -n 1 out | wc -c)" 31
}

test_what_is_too_thin_is_not_taken_for_self_weight() {
	{
		seq -f 'm;f%g 1' 100
		echo 'm 100'
	} >in
	text --width 20 in
	has out '^(░){10}$'
	has out '░ more frames'
	text --width 20 --minwidth 1 in
	lacks out '░'
}

test_a_deep_stack_keeps_its_root_its_branches_and_its_leaves() {
	local chain
	chain=$(seq -f 'f%g' 10000 | paste -sd ';')
	stacks "app;[truncated];$chain;fork;$chain;hot 3" "app;[truncated];$chain;fork;cold 1" >in
	text --width 80 in
	(($(wc -l <out) < 56))
	for name in app '\[truncated\]' fork hot cold; do
		has out "\[(»)?$name "
	done
	has out '^» after skipped frames$'
	text --width 80 --full-height in
	same "$(grep -c '\[f[0-9]' out)" 20000
	lacks out '»'
}

test_wide_and_odd_characters_keep_the_columns() {
	local width
	stacks 'a;関数の名前がとても長い関数::処理 1' $'b;e\xcc\x81e\xcc\x81→x 1' 'c;🔥🔥🔥🔥 1' \
		$'d;\e[31m\xe2\x80\xae\xff\ttab 1' >in
	for width in 41 44 60 200; do
		text --width $width --title '題名' in
		lacks out $'\e|\xe2\x80\xae|\xff'
		while read -r line; do
			echo "$line" >out
			same "$(widest)" $width
		done < <(grep '^\[' out)
	done
	text --width 32 in
	has out $'\\[e\xcc\x81e\xcc\x81→x  \\]'
}

test_a_differential_needs_no_colour() {
	stacks 'added 0 20' 'gone 20 0' 'less 40 20' 'more 10 20' 'same 20 20' >in
	text --width 80 in
	has out '^\[added new     \]\[gone removed//\]\[less -50.0%   \]\[more \+100%    \]\[same          \]$'
	has out '^\+ more  - less  \* new  / removed$'
	text --width 40 --negate in
	has out '^\[/added\]\[\*gone \]\[\+less \]\[-more \]\[same  \]$'
}

test_a_flame_chart_keeps_its_order() {
	stacks 'm;b 1' 'm;a 2' 'm;b 1' | text --width 20 --flamechart
	has out '^\[b  \]\[a 50.0% \]\[b  \]$'
}

test_a_terminal_gets_a_coloured_graph_that_fits() {
	local name
	for name in python rustc node; do
		pcollapse -q --meta --all "$ROOT/sample-data/$name.perf.zst" >in
		on_terminal 80 24 'pflame in'
		same "$(widest)" 80
		(($(wc -l <out) <= 23 && $(wc -l <out) > 15))
		has raw '48;5;'
		has out 'all 100%'
		tail -n 1 out | grep -q -- '-o flame.svg'
	done
	on_terminal 60 24 'pflame --width 1200 in'
	same "$(widest)" 60
	on_terminal 60 24 'COLORTERM=truecolor pflame in'
	has raw '48;2;'
	on_terminal 60 24 'NO_COLOR=1 pflame in'
	cmp raw out
	has out '^\[all 100% +\]$'
	on_terminal 60 24 'echo a 1 | pflame --format svg'
	has out '<svg'
	on_terminal 60 24 'pflame in -o graph.svg'
	has graph.svg '<svg'
}

test_narrow_widths_are_for_text_only() {
	stacks 'a 1' >in
	text --width 10 in
	has out '^\[a 100%  \]$'
	run 2 pflame --width 10 in -o graph.svg
	has err 'at least 50 pixels'
	same "$(find . -name '*graph.svg' -o -name '.pflame*')" ''
	run 2 pflame --format text --width 9 in
}
