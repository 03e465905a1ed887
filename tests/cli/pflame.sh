# shellcheck shell=bash
# What every tool does with its input and output is in conventions.sh.

TIMED='# pflame {"version":1,"event":"cpu-clock","unit":"ns","samples":1000,"weight":1000000000'

# shellcheck source=tests/graphs.sh
source "$ROOT/tests/graphs.sh"

titles_are() {
	cut -f 1 boxes >titles
	lines_are titles "$@"
}

names_are() {
	same "$(sed 's/ ([0-9].*//' boxes | paste -sd ' ')" "$1"
}

# field NAME label|x|y|width|height|fill: of each box with that name.
field() {
	local -A columns=([label]=2 [x]=3 [y]=4 [width]=5 [height]=6 [fill]=7)
	name="$1 (" awk -F '\t' -v at="${columns[$2]}" 'index($1, ENVIRON["name"]) == 1 { print $at }' boxes
}

# hue NAME: the family of that box's colour in flamegraph.pl's palettes.
hue() {
	local fill r g b
	fill=$(field "$1" fill)
	r=$((16#${fill:1:2})) g=$((16#${fill:3:2})) b=$((16#${fill:5:2}))
	if ((r > g && g > 0 && b == 0)); then echo orange
	elif ((g == b)); then ((r > g)) && echo red || echo aqua
	elif ((r == b)); then ((g > r)) && echo green || echo purple
	elif ((r == g)); then ((b > r)) && echo blue || echo yellow
	else echo other; fi
}

# hues_are PALETTE FRAME=HUE...
hues_are() {
	local pair name
	for pair in "${@:2}"; do
		stacks "${pair%=*} 1" | draw --colors "$1"
		name=${pair%=*}
		same "$1 $name=$(hue "${name%_\[?\]}")" "$1 $pair"
	done
}

height() {
	sed -En 's/^<svg .* height="([0-9]+)".*/\1/p' graph.svg
}

# tower COUNT NAME: a stack of that many frames, NAME1 to NAMECOUNT.
tower() {
	seq -f "$2%.0f" "$1" | paste -sd ';'
}

sample_profile() {
	[[ -f $CACHE/$1 ]] ||
		pcollapse --all --mark-inlined --meta "$ROOT/sample-data/$1.perf.zst" | pdemangle >"$CACHE/$1"
	cat "$CACHE/$1"
}

test_the_picture_is_as_it_was() {
	stacks "$TIMED"',"lost":50,"command":"./app <in"}' \
		'app;main;parse;std::vector<Token, std::allocator<Token> >::push_back_[i] 200000000' \
		'app;main;parse;read;sys_read_[k] 150000000' 'app;main;parse 100000000' \
		'app;main;wait;[off-cpu] 100000000' 'app;main;JS:*f /a.js:41:15_[j] 250000000' \
		'app;[truncated];[libz.so.1] 200000000' | draw --no-javascript
	# The bytes of compressed data depend on zlib's version.
	grep -v '^<metadata' graph.svg >picture.svg
	golden picture.svg pflame/picture.svg
	lines_are err
}

test_a_frame_is_one_box_whatever_the_order_of_lines() {
	stacks 'm;f 1' 'm;f.cold 1' 'm;f;g 2' | draw
	titles_are 'all (4 samples, 100%)' 'm (4 samples, 100%)' 'f (3 samples, 75.0%)' \
		'g (2 samples, 50.0%)' 'f.cold (1 sample, 25.0%)'
	same "$(field f x) $(field f width) $(field f.cold x) $(field f.cold width)" '10 885 895 295'
	stacks 'm;f;g 1' 'm;f.cold 1' 'm;f 1' 'm;f;g 1' | pflame | cmp - graph.svg
}

test_each_box_is_a_group_of_title_rect_and_text() {
	stacks 'm;f 1' | draw
	has graph.svg '^<g><title>f \(1 sample, 100%\)</title><rect [^>]*/><text [^>]*>f</text></g>$'
	stacks 'm;f 1' | draw --pretty-xml
	has graph.svg $'^\t<title>f '
}

test_the_order_of_boxes() {
	stacks 'm;b;x 1' 'm;c 5' 'm;a 2' 'm;b;y 2' >in
	draw in
	names_are 'all m a b x y c'
	draw --sort weight in
	names_are 'all m c b y x a'
	draw --reverse in
	names_are 'all a m c m x b m y b m'
	draw --flamechart in
	names_are 'all m b x c a b y'
	same "$(field b x | paste -sd ' ')" '10 954'
	has text '^Flame Chart$'
}

test_time_order_is_merged_unless_a_chart_is_asked_for() {
	stacks '# pflame {"version":1,"order":"time"}' 'm;b 1' 'm;b;c 1' 'm;a 1' 'm;b 1' >in
	draw in
	names_are 'all m a b c'
	draw --flamechart in
	names_are 'all m b c a b'
}

test_inverted_puts_the_root_on_top() {
	stacks 'm;f 1' | draw
	same $(($(field all y) - $(field f y))) 32
	stacks 'm;f 1' | draw -i
	same $(($(field all y) - $(field f y))) -32
	has text '^Icicle Graph$'
}

test_base_starts_stacks_at_the_innermost_match() {
	stacks 'm;f;a 1' 'f;g;f_[k];b 2' 'm;other 4' 'm;[estimated];x;h;c 8' >in
	draw --base f --base h --base absent in
	lines_are err "pflame: --base 'absent': no frame has that name"
	read-svg profile graph.svg >out
	lines_are out '[estimated];h;c 8' 'f;a 1' 'f_[k];b 2'
	run 1 pflame --base absent in
	has err "'absent': no frame has that name"
}

test_sizes() {
	stacks 'm;wide 9990' 'm;thin 10' >in
	draw --width 500 --height 30 in
	has graph.svg '^<svg .* width="500"'
	lacks graph.svg '^<svg .*fluid'
	same "$(field m width) $(field m height)" '480 29'
	draw in
	names_are 'all m thin wide'
	draw --minwidth 2 in
	names_are 'all m wide'
	draw --minwidth 0.1% --width 100 in
	names_are 'all m thin wide'
	draw --minwidth 0.11% in
	names_are 'all m wide'
}

test_fonts_and_labels() {
	stacks 'some::long::scope::function 1' 'other 9' >in
	draw in
	same "$(field some::long::scope::function label)" 'scope::function'
	draw --truncate-text-right in
	same "$(field some::long::scope::function label)" 'some::long::sc…'
	draw --fontwidth 1.1 in
	same "$(field some::long::scope::function label)" 'function'
	draw --fontsize 24 --fonttype 'A "B"' in
	has graph.svg 'font-family="A &quot;B&quot;" font-size="24"'
	same "$(field other height)" 31
}

test_total_factor_and_countname() {
	stacks 'm 30' 'n 20.5' >in
	draw --total 101 --factor 2 --countname ms in
	titles_are 'all (202 ms, 100%)' 'm (60 ms, 29.7%)' 'n (41 ms, 20.3%)'
	draw --total 50 in
	has err 'total is less than'
	has boxes '^all \(50.5 samples'
}

test_the_metadata_gives_units_and_the_subtitle() {
	stacks "$TIMED"',"command":"./app -x"}' 'a 342000000' 'b 658000000' >in
	draw in
	has boxes '^a \(342 ms, 342 samples, 34.2%\)'
	lines_are text 'Flame Graph' '1.00 s, 1,000 samples · cpu-clock' './app -x'
	draw --title 'a&b' --subtitle '<c>' --countname ns in
	lines_are text 'a&b' '1,000,000,000 ns, 1,000 samples · cpu-clock' '<c>'

	stacks '# pflame {"event":"cycles","unit":"events","samples":300,"weight":9000}' 'a 3001' 'b 5999' | draw
	has boxes '^a \(3,001 cycles, ≈100 samples, 33.3%\)'
	stacks '# pflame {"unit":"samples","samples":300,"weight":300}' 'a 300' | draw
	has boxes '^a \(300 samples, 100%\)'
	stacks '# pflame {"unit":"bytes"}' 'a 1572864' | draw
	has boxes '^a \(1.50 MiB, 100%\)'
}

test_bare_periods_are_not_passed_off_as_samples() {
	seq -f 'f%.0f 1003009' 10 | draw
	has text 'or periods; pcollapse --meta'
	seq -f 'f%.0f 7' 10 | draw
	lacks text periods
}

# notes KEYS NOTE: with these keys in the metadata, the graph has that note and no other.
notes() {
	stacks "$TIMED,$1}" 'a 1000000000' | draw
	same "$(tail -n +3 text)" "${2:+Note: $2}"
}

test_a_poor_recording_gets_a_note() {
	notes '"lost":5,"truncated":10,"unnamed":40,"frame_pointer":90,"unseen_system_time":40000000' ''
	notes '"lost":250' '20.0% of samples were lost'
	notes '"truncated":20' '2.00% of stacks are truncated'
	notes '"estimated":1' '0.10% of stacks are estimated from call arcs'
	notes '"unnamed":500' '50.0% of samples are in unnamed code'
	notes '"frame_pointer":300' '30.0% of stacks rely on frame pointers, and may skip a caller'
	notes '"throttled":3' 'the kernel throttled sampling'
	notes '"unseen_system_time":250000000' '250 ms of system time could not be sampled'
	notes '"unsampled_time":390000000' '390 ms of CPU time gave no samples'
	stacks "$TIMED}" 'a 600000000' | draw
	has text '^Note: 40.0% of the profile was filtered out$'
	stacks '# pflame {"unit":"samples","samples":7,"weight":7}' 'a 7' | draw
	has text '^Note: only 7 samples'
}

test_markers_count_once_without_metadata() {
	stacks 'a;[truncated];f;[truncated] 1' 'b;[truncated] 1' 'a;[estimated];g 3' 'a 5' >in
	for option in --no-sort --reverse --flamechart; do
		draw "$option" in
		has text '^Note: 20.0% of stacks are truncated · 30.0% of stacks are estimated'
	done
}

test_totals_smaller_than_the_stacks_are_not_trusted() {
	stacks "$TIMED"',"unnamed":900}' 'a 3000000000' | draw
	titles_are 'all (3.00 s, 100%)' 'a (3.00 s, 100%)'
	has text 'stacks outweigh the metadata'
	lacks text 'unnamed|filtered'
}

test_nothing_to_draw_is_an_error() {
	stacks 'a 0' 'b 0' >in
	run 1 pflame in
	has err 'weight is 0'
	lines_are out
	stacks 'a 18446744073709551615' 'b 1' >in
	run 1 pflame in
	has err 'add up to more than'
	lines_are out
}

test_wrong_values_are_refused() {
	local option
	for option in --colors=pink --bgcolors=pink --theme=pink --sort=size --format=pdf --width=5 \
		--height=0 --minwidth=-1 --minwidth=% --fontsize=0 --factor=x --total=x --uicolor=red \
		--search-color='#12' --encoding=UTF-16; do
		run 2 pflame "$option" /dev/null
		has err "^pflame: ${option%%=*} .*expected"
	done
	for option in --encoding='a"b' --encoding=unheard-of; do
		run 2 pflame "$option" /dev/null
		has err '^pflame: --encoding .*unknown encoding.*iconv -l'
	done
}

test_the_spellings_of_the_tools_it_replaces() {
	stacks 'a;java/b 1' >in
	pflame --colors java --title -cp --inverted in >expected
	pflame --color=java --title -cp --invert in | cmp - expected
	pflame -colors=java -title -cp -inverted in | cmp - expected
	pflame -c java --title=-cp -i -vv -q --deterministic --no-sort --negate in | cmp - expected
}

test_palettes() {
	local name
	for name in red green blue aqua yellow purple orange; do
		hues_are "$name" "f=$name"
	done
	hues_are io f=blue
	hues_are wakeup f=aqua
	hues_are java 'f_[j]=green' 'f_[i]=aqua' 'f_[k]=orange' Lorg/A=green A:::b=green a::b=yellow f=red
	hues_are js 'f /a.js_[j]=green' 'f_[j]=aqua' a::b=yellow /a.js=green Stub:f=aqua 'f_[k]=orange' f=red
	hues_are perl Perl_f=green a::b=yellow 'f_[k]=orange' f=red
	hues_are python site-packages/a.py=aqua lib/python3.11/os.py=yellow '<frozen os>=yellow' a.py=red
	hues_are rust std::f=orange '<core::A as B>::f=orange' app::f=aqua f=yellow

	stacks 'f;read;--;f;g 1' 'g 1' | draw --colors chain
	mv boxes all-boxes
	head -n 4 all-boxes >boxes
	same "$(hue f) $(hue read)" 'blue blue'
	sed -n 5,6p all-boxes >boxes
	same "$(hue f) $(hue g)" 'aqua aqua'
	tail -n 1 all-boxes >boxes
	same "$(hue g)" blue

	stacks 'f 1' | draw --colors mem
	has boxes '^f .*#00[b-f]...$'
	has graph.svg 'stop-color="#e0ffe0"'
	stacks 'f 1' | draw --colors hot
	has boxes '^f .*#[c-f]...[0-3].$'
}

test_colours_follow_names_and_kinds() {
	stacks 'a;f 1' 'b;f 1' 'c;f_[k] 1' 'd;f_[j] 1' 'e;f_[i] 1' '[truncated] 1' | draw
	same "$(field f fill | uniq | wc -l) $(field f fill | sort -u | wc -l)" '4 4'
	has text '^kernel$'
	field f fill | sed -n 1p >expected
	stacks 'x;y;f 7' | draw
	field f fill | cmp - expected

	stacks 'get_a_end 1' 'get_b_end 1' >in
	draw --hash in
	same "$(field get_a_end fill)" "$(field get_b_end fill)"
	draw in
	[[ $(field get_a_end fill) != "$(field get_b_end fill)" ]]
	seq -f 'f%.0f 1' 20 >in
	[[ $(pflame --random in) != "$(pflame --random in)" ]]
	stacks 'wide 98' 'thin 1' 'thin2 1' | draw --colordiffusion
	same "$(field thin fill)" "$(field thin2 fill)"
	[[ $(field wide fill) < $(field thin fill) ]]
}

test_themes_and_other_colours() {
	stacks 'a 1' >in
	draw in
	has graph.svg 'prefers-color-scheme: dark'
	draw --theme light in
	lacks graph.svg 'color-scheme: dark'
	draw --theme dark in
	has graph.svg '[^-]color-scheme: dark'
	lacks graph.svg prefers-color
	draw --bgcolors '#101010' in
	has graph.svg 'stop-color="#101010"'
	has graph.svg '[^-]color-scheme: dark'
	draw --bgcolor=blue in
	has graph.svg 'stop-color="#e0e0ff"'
	lacks graph.svg 'color-scheme: dark'
	draw --stroke-color '#010203' --uicolor '#040506' in
	has graph.svg 'rect .*stroke: #010203'
	has graph.svg 'text .*fill: #040506'
}

test_the_palette_map_is_read_and_extended() {
	printf '%s\r\n' 'p::operator->->rgb(1,2,3)' 'old->rgb(4, 5, 6)' >palette.map
	stacks 'p::operator-> 1' 'new 1' >in
	draw --cp --random in
	same "$(field 'p::operator->' fill)" '#010203'
	same "$(sed 's/->rgb.*//' palette.map | paste -sd ' ')" 'new old p::operator->'
	pflame --cp --random in | read-svg boxes /dev/stdin | tail -n +2 | cmp - <(tail -n +2 boxes)
	echo 'precious notes' >palette.map
	run 1 pflame --cp in
	has err 'palette.map:1: expected NAME->rgb'
	lines_are palette.map 'precious notes'
}

test_nameattr() {
	printf '%b\n' ' f \tcolour=red\tclass=hot\ttitle=A & <b>\tg_extra=data-a="1 2" class='"'cold'" \
		'g\thref=/g?a=1&amp;b=2\ta_extra=rel="help"' 'h\tg_extra=a="1" ><script' 'no tab' >attributes
	stacks 'f;g_[k];h 1' >in
	draw --nameattr attributes in
	has graph.svg '^<g class="cold" data-a="1 2"><title>A &amp; &lt;b&gt;</title>'
	has graph.svg '^<a xlink:href="/g\?a=1&amp;b=2" target="_top" rel="help"><title>g .*</a>$'
	has graph.svg '^<g><title>h '
	has err 'attributes:1: the key "colour" is ignored'
	has err 'attributes:3: expected NAME="VALUE"'
	run 1 pflame --strict --nameattr attributes in
	run 1 pflame --nameattr absent in
	has err absent
}

test_notes_and_encodings() {
	stacks 'a 1' | draw --notes 'x <y> --> z-'
	has graph.svg '^<!-- NOTES: x <y> - -> z- -->$'
	printf 'caf\xe9;naïve 1\n' >in
	draw in
	names_are 'all caf� naïve'
	draw --encoding ISO-8859-1 --title $'\xe9t\xe9' in
	names_are 'all café naÃ¯ve'
	has graph.svg '>&#(233|x[eE]9);t&#(233|x[eE]9);<'
	has graph.svg '^<\?xml .*encoding="ISO-8859-1"'
	lacks graph.svg $'[^\t -~]'
}

test_the_embedded_profile_gives_the_stacks_back() {
	local option
	printf '%b\n' "$TIMED"',"mine":[1,"</svg>"]}' ';;a 0' 'a;f_[k]:/x/y.c:12 0.000000000000000001' \
		'a;\xff\x01\0]]> 18446744073709551000' >in
	for option in --no-javascript --reverse --sort=weight --minwidth=50% --encoding=ISO-8859-1; do
		draw "$option" in
		read-svg profile graph.svg | cmp - in
	done
	stacks '# pflame {"version":1,"order":"time"}' 'm;b 1' 'm 2' 'm;a 3' 'm;b 1' >in
	draw --flamechart in
	read-svg profile graph.svg | cmp - in
}

test_a_graph_of_version_1_still_opens() {
	read-svg profile "$ROOT/tests/fixtures/graph-version-1.svg" >out
	lines_are out '# pflame {"version":1,"unit":"ns","samples":3,"weight":"3.5"}' 'm 1' 'm;f_[k]:a.c:7 2' 'm;g;é 0.5'
}

test_real_profiles_fit_the_first_screen_and_lose_nothing() {
	local name
	for name in python rustc node; do
		sample_profile "$name" >in
		draw in
		(($(height) <= 800)) || fail "$name is $(height) pixels high"
		read-svg profile graph.svg | cmp - in
		awk -F '\t' '$5 >= 118' boxes | cut -f 1 >wide
		draw --full-height in
		awk -F '\t' '$5 >= 118' boxes | cut -f 1 | cmp - wide
	done
}

test_a_thin_tower_is_cut_and_marked() {
	stacks 'm;wide 97' "m;$(tower 300 t) 3" >in
	draw in
	(($(height) <= 800))
	has text "^Cut here: up to $((303 - $(wc -l <boxes))) more frames$"
	draw --full-height in
	has boxes '^t300 '
	lacks text 'Cut here'
}

test_wide_frames_on_a_deep_trunk_are_on_the_first_screen() {
	local trunk
	trunk=$(tower 150 trunk)
	stacks "$trunk;a;hot 60" "$trunk;b 39" "$trunk;$(tower 100 thin) 1" | draw
	(($(field hot y) < 200 && $(field trunk150 y) < 200))
	has boxes '^trunk1 '
	lacks boxes '^thin100 '
}

test_frames_too_thin_to_draw_do_not_look_like_self_time() {
	seq -f 'm;f%.0f 1' 5000 | draw
	names_are 'all m'
	has graph.svg 'id="dust".* d="M10 [0-9.]+h1180"'
	seq -f 'm;f%.0f 1' 5000 | draw --minwidth 1
	has graph.svg 'id="dust".* d=""'
}

test_extreme_profiles_stay_small_and_whole() {
	ulimit -s 256
	echo "$(tower 100000 f) 1" >deep
	{ head -c 2000000 /dev/zero | tr '\0' '<' && echo ';b 1'; } >long
	awk 'BEGIN { for (i = 1000; i < 2000; i++) for (j = 1000; j < 2000; j++) print "a" i ";b" j, 1 }' >many
	local file
	for file in deep long many; do
		draw "$file"
		(($(wc -l <boxes) < 2000 && $(wc -c <graph.svg) < 1000000)) || fail "$file is too large"
		read-svg profile graph.svg | cmp - "$file"
	done
	draw --reverse --flamechart --full-height deep
	same "$(wc -l <boxes)" 100001
}
