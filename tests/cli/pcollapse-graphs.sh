# shellcheck shell=bash
# pcollapse on the files that pflame writes.

FORMATS=(svg html)
META='# pflame {"version":1,"event":"cpu-clock","unit":"ns","samples":6,"weight":6000,"command":"./app </script>"}'

# comes_back FILE OPTION...: from each format, byte for byte.
comes_back() {
	local format
	for format in "${FORMATS[@]}"; do
		pflame -q --format "$format" "${@:2}" "$1" >graph
		run 0 pcollapse graph
		cmp out "$1"
		lines_are err
	done
}

test_a_real_profile_comes_back() {
	pcollapse -q --all --mark-inlined --meta "$ROOT/sample-data/node.perf.zst" >in
	comes_back in
	comes_back in --reverse --sort weight --minwidth 5% --no-javascript
}

test_any_name_and_weight_comes_back() {
	printf '%s\n' "$META" '<!--;</script>;]]>;a&b 0' '<metadata id="pflame-profile">;x 0.000000000000000001' \
		$'caf\xe9;\x01 18446744073709551000' 'thread 12 3' >in
	comes_back in --notes '<metadata id="pflame-profile">AAAA</metadata>'
}

test_a_differential_comes_back() {
	printf '%s\n' 'main;gone 5 0' 'main;new 0 7' 'main;same 3 3' >in
	comes_back in
	comes_back in --reverse
}

test_time_order_comes_back() {
	printf '%s\n' 'main;b 1' 'main;a 2' 'main;b 3' >in
	comes_back in --flamechart
	comes_back in --flamechart --reverse
	printf '%s\n' '# pflame {"version":1,"order":"time"}' 'main;b 1' 'main;a 2' 'main;b 3' >in
	comes_back in --flamechart
}

test_a_chart_joined_with_a_graph_is_merged() {
	printf '%s\n' 'b 1' 'a 2' 'b 3' >in
	pflame --flamechart in >chart.svg
	pflame in >graph.svg
	cat graph.svg chart.svg | pcollapse >out
	lines_are out 'a 4' 'b 8'
	pcollapse chart.svg graph.svg >out
	lines_are out 'a 4' 'b 8'
}

test_a_graph_is_read_however_it_was_saved() {
	local format file
	echo 'main;work 3' >in
	for format in "${FORMATS[@]}"; do
		pflame --format "$format" in >graph
		gzip <graph >saved-gzip
		sed 's/$/\r/; 1s/^/\xef\xbb\xbf/' graph >saved-windows
		iconv -f UTF-8 -t UTF-16 graph >saved-utf16
		sed -E "s/id=\"pflame-profile\">(....)/id='pflame-profile' >\n\1\&#10;/" graph >saved-edited
		{ echo '<!-- saved from a browser -->' && sed '/^<?xml/d' graph; } >saved-page
		for file in saved-*; do
			same "$file $(pcollapse <"$file")" "$file main;work 3"
		done
	done
}

test_the_first_version_is_still_read() {
	run 0 pcollapse "$ROOT/tests/fixtures/graph-version-1.svg"
	read-svg profile "$ROOT/tests/fixtures/graph-version-1.svg" | cmp - out
}

test_other_files_are_refused() {
	echo '<svg xmlns="http://www.w3.org/2000/svg"><title>main (3 samples)</title></svg>' >other.svg
	run 1 pcollapse other.svg
	has err '^pcollapse: other.svg: .* has no embedded profile: pflame did not draw it'
	printf '<!DOCTYPE html>\n<p>Not found\n' >other.html
	run 1 pcollapse other.html
	has err 'has no embedded profile'

	echo 'main;work 3' | pflame >graph.svg
	sed -E '/id="pflame-profile"/ { s/.{20}$//; q }' graph.svg >cut.svg
	run 1 pcollapse cut.svg
	has err 'cut.svg: the file ends within its embedded profile'
	sed -E 's/(id="pflame-profile">.{8}).{4}/\1/' graph.svg >damaged.svg
	run 1 pcollapse damaged.svg
	has err 'damaged.svg: cannot read the embedded profile'
	lines_are out
}

test_a_root_that_looks_like_a_tag_is_a_frame() {
	same "$(echo '<html>;<svg> 3' | pcollapse | pfocus --hide svg)" '<html> 3'
}

test_other_tools_point_to_pcollapse() {
	local format tool
	for format in "${FORMATS[@]}"; do
		echo 'main;work 3' | pflame --format "$format" >graph
		for tool in pflame preport pfocus pdemangle; do
			run 1 "$tool" graph
			has err 'if pflame drew it, pipe it through pcollapse first'
		done
	done
}
