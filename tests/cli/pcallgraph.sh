# shellcheck shell=bash disable=SC2016

# edges OPTION...: "caller>callee:weight" for each edge of the file "in", with ~ for a dashed one.
edges() {
	pcallgraph "$@" in | awk -F '"' '
		/^\tn[0-9]+ \[/ { split($1, id, " "); split($4, tip, ":"); name[id[1]] = tip[1] }
		/ -> / { split($1, id, " "); print name[id[1]] (/dashed/ ? "~" : ">") name[id[3]] ":" $2 + 0 }' |
		sort | paste -sd ' '
}

test_the_graph_is_as_it_was() {
	printf '%s\n' '# pflame {"unit":"ns","samples":100,"weight":1000000000,"lost":10,"command":"./app","thread_frames":1}' \
		'app;_start;main:m.c:1;ns::Container<int, long>::insert 600000000' \
		'app;_start;main:m.c:2;ns::Container<int, char>::insert_[i];hash 300000000' 'app;[truncated];hash 100000000' >in
	run 0 pcallgraph in
	golden out pcallgraph/small.dot
}

test_recursion_counts_once() {
	printf '%s\n' 'm;a;b;a;b;a 5' 'm;r;r;r 2' >in
	same "$(edges)" 'a>b:5 b>a:5 m>a:5 m>r:2 r>r:2'
}

test_no_edge_crosses_a_gap_and_markers_are_not_nodes() {
	printf '%s\n' 'm;a;[off-cpu] 90' 'm;[truncated];b;c 5' '[other] 5' >in
	same "$(edges)" 'b>c:5 m>a:90'
	run 0 pcallgraph in
	lacks out '\[(off-cpu|truncated|other)\]'
	has out 'Note: 5.00% of stacks are truncated'
}

test_edges_across_pruned_nodes_are_dashed() {
	printf '%s\n' 'm;x;hot 4' 'm;y;hot 4' 'm;z;hot 4' 'm;w 88' >in
	same "$(edges --node-threshold 5)" 'm>w:88 m~hot:12'
	same "$(edges --max-nodes 3)" 'm>w:88 m~hot:12'
	same "$(edges --edge-threshold 4.1)" 'm>w:88'
	run 0 pcallgraph --edge-threshold 4.1 in
	has out 'light edges left out: 6'
}

test_the_order_of_lines_changes_nothing() {
	local seed
	for seed in {1..6}; do
		random-stacks "$seed" 40 5 6 | sed 's/ .*/ 1/' >in
		tac in | pcallgraph --max-nodes "$seed" | cmp - <(pcallgraph --max-nodes "$seed" in)
	done
}

test_rustc_fits_a_screen() {
	need dot
	local width height
	pcollapse -q --meta "$ROOT/sample-data/rustc.perf.zst" | pcallgraph -T svg >graph.svg
	same "$(grep -c 'class="node"' graph.svg)" 30
	read -r width height < <(sed -nE 's/^<svg width="([0-9]+)pt" height="([0-9]+)pt".*/\1 \2/p' graph.svg)
	# Scaled to 1920 by 1080, the smallest font still has 10 pixels.
	((width * 10 <= 1920 * 12 && height * 10 <= 1080 * 12)) || fail "$width by $height"
}

test_names_stay_text() {
	need dot xmllint
	printf '%b 1\n' 'a"];x[l="' '\\N\x5c' '&lt<b>' '$(touch ran)' '\x01\xff' "$(printf '&%.0s' {1..20000})" >in
	printf '%s\n' '# pflame {"command":"\"\\G <&"}' >>in
	run 0 pcallgraph -T svg in
	lines_are err
	xmllint --xpath '//*[local-name()="text"]/text()' out >texts
	for text in 'a"]' 'x[l="' "\\N\\" '&amp;lt&lt;b&gt;' '$(touch ran)' '"\G &lt;&amp;'; do
		grep -Fxq -- "$text" texts || fail "no text is $text: $(cat texts)"
	done
	[[ ! -e ran ]]
}

test_a_missing_or_failing_dot() {
	echo 'a;b 1' >in
	echo old >graph.svg
	run 1 env PATH="$PWD" "$BUILD/bin/pcallgraph" -T svg -o graph.svg in
	has err 'apt install graphviz'
	printf '#!/bin/sh\necho half\nexit 3\n' >./dot
	chmod +x dot
	run 1 env PATH="$PWD" "$BUILD/bin/pcallgraph" -T svg in
	has err 'dot failed with status 3'
	lines_are out
	lines_are graph.svg old
	run 2 pcallgraph -T 'svg;x' in
}

test_names_that_differ_inside_a_character_show_it_whole() {
	printf '%s 1\n' 'a_long_name_that_is_cut_before_its_end_'{é,è} | pcallgraph >out
	has out '…é.n'
	has out '…è.n'
}
