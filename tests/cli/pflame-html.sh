# shellcheck shell=bash
# The HTML report as a file. What its script does is in tests/browser/report*.test.mjs.

TIME_ORDERED=('# pflame {"version":1,"order":"time"}' 'app;b 1' 'app;a 2' 'app;b 3')

# static_boxes FILE: the names in the static picture, which must be well-formed by itself.
static_boxes() {
	sed -n '/^<svg /,/^<\/svg>/p' "$1" >picture.svg
	read-svg boxes picture.svg | sed 's/ ([0-9].*//' | paste -sd ' '
}

# static_table FILE: a line for each row, with spaces between the cells.
static_table() {
	sed -n '/^<tr><td>/ { s/<\/td><td>/ /g; s/<[^>]*>//g; p }' "$1"
}

# private_data FILE: the JSON that the script reads. gzip minds the missing trailer, but only at the end.
private_data() {
	{
		printf '\x1f\x8b\x08\0\0\0\0\0\0\0'
		sed -En 's/^<script [^>]*id="pflame-report">([^<]*).*/\1/p' "$1" | base64 -d | tail -c +3
	} | { gzip -d 2>/dev/null || true; }
}

test_the_name_or_the_option_picks_html() {
	echo 'main;work 3' >in
	pflame --format html in >expected
	has expected '^<!DOCTYPE html>$'
	for name in report.html REPORT.HTM; do
		pflame in -o $name
		cmp expected $name
	done
	pflame in --format svg -o svg.html
	has svg.html '^<\?xml'
	pflame in -o html
	has html '^<\?xml'
}

test_the_static_table_has_the_figures_of_preport() {
	pcollapse -q --all --mark-inlined --meta "$ROOT/sample-data/python.perf.zst" >in
	pflame --reverse in -o report.html
	static_table report.html >ours
	preport --top 50 in | sed '1,/^ *Self /d' | tr -s ' ' | sed 's/^ //' | head -n 50 | diff - ours
	same "$(wc -l <ours)" 50
}

test_the_static_picture_follows_the_options() {
	printf '%s\n' "${TIME_ORDERED[@]}" >in
	pflame in -o merged.html
	same "$(static_boxes merged.html)" 'all app a b'
	pflame --flamechart in -o chart.html
	same "$(static_boxes chart.html)" 'all app b a b'
	pflame --reverse --sort weight in -o reversed.html
	same "$(static_boxes reversed.html)" 'all b app a app'
	pcollapse reversed.html | cmp - in
	pflame --base b --reverse in -o based.html
	same "$(static_boxes based.html)" 'all b'
}

test_names_and_titles_stay_text() {
	local hostile='</script></title></svg><img src=x onerror=alert(1)><!--]]>'
	echo "main;$hostile 3" | pflame --title "$hostile" --subtitle "$hostile" --countname "$hostile" -o report.html
	lacks report.html '<img'
	same "$(grep -ao '</script' report.html | wc -l)" "$(grep -ao '<script' report.html | wc -l)"
	lacks report.html '<!--'
	has report.html '<td>&lt;/script&gt;&lt;/title&gt;'
}

test_no_javascript_leaves_only_the_profile() {
	echo 'main;work 3' | pflame --no-javascript -o report.html
	same "$(grep -ao '<script[^>]*>' report.html)" '<script type="application/octet-stream" id="pflame-profile">'
	lacks report.html 'Scripts are blocked'
}

test_the_three_sample_profiles_fit_in_a_megabyte() {
	pcollapse -q "$ROOT"/sample-data/{python,rustc,node}.perf.zst | pflame -o report.html
	(($(wc -c <report.html) < 1000000)) || fail "it has $(wc -c <report.html) bytes"
}

test_source_is_embedded_only_when_asked_and_only_near_costs() {
	mkdir src
	seq -f 'line number %.0f.' 100 >src/a.c
	echo 'main:/build/a.c:50 3' >in
	pflame in -o plain.html
	private_data plain.html >data
	has data '"title"'
	lacks data 'line number'

	run 0 pflame --source --path-map /build=src in -o mapped.html
	lines_are err
	same "$(private_data mapped.html | grep -o 'line number [0-9]*' | cut -d ' ' -f 3 | paste -sd ' ')" "$(seq -s ' ' 44 56)"
	pflame --source --source-dir src in -o found.html
	cmp mapped.html found.html

	mv src/a.c src/key
	run 0 pflame --source -o withheld.html <<<'main:src/key:50 3'
	has err 'withheld 1 file'
	private_data withheld.html >data
	has data 'is withheld'
	lacks data 'line number'
}

test_source_that_cannot_be_had_is_explained() {
	echo 'main:/no/such/a.c:5 3' >in
	run 0 pflame --source in -o report.html
	has err 'found no source for 1 file; say where to look'
	echo 'main 3' >in
	run 0 pflame --source in -o report.html
	has err 'no frame has a source position'
	run 2 pflame --source in -o graph.svg
	has err '--source needs the HTML report'
	run 2 pflame --source-dir . in -o report.html
	has err 'need --source'
}
