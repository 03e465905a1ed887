#!/bin/bash
# What the text tools leave out of files that get shared.

META='# pflame {"version":1,"unit":"samples","samples":1,"weight":1,"command":"./app hunter2"}'

test_a_subtitle_leaves_no_copy_of_the_command() {
	local input graph subtitle
	printf '%s\n' "$META" 'app;main 1' >plain
	pdelta plain plain >differential
	for input in plain differential; do
		for graph in graph.svg graph.html; do
			pflame $input -o $graph
			has <(pcollapse $graph) hunter2
			for subtitle in '' 'our server'; do
				pflame --subtitle "$subtitle" $input -o $graph
				pcollapse $graph | cat - $graph >contents
				has contents '^app;main 1'
				lacks contents hunter2
			done
		done
	done
}

test_valgrinds_files_give_only_the_program() {
	local file
	for file in "$ROOT"/tests/fixtures/{imports/massif,callgrind/callgrind}.out; do
		sed '/^cmd:/s/$/ --password hunter2/' "$file" >in
		has in hunter2
		pcollapse --meta in >folded
		lacks folded hunter2
	done
}
