# shellcheck shell=bash disable=SC2016,SC2088
# Every reader of text, on files as people save and paste them. A form gives the clean file's result,
# or is listed as one that is refused with its cause.

FIXTURES=$ROOT/tests/fixtures
ENCODINGS=(bom crlf utf16 utf16_big_endian no_final_newline)
LAYOUTS=(tabs_to_columns tabs_to_a_space no_indentation indented)
PASTES=(title long_title title_like_data fenced prompts)
# In folded text these are stacks.
NUMBERED_PASTES=(title_with_number prompt_with_number prompts_around)
FORMS=("${ENCODINGS[@]}" "${LAYOUTS[@]}" "${PASTES[@]}" "${NUMBERED_PASTES[@]}")

bom() { printf '\xef\xbb\xbf' && cat; }
crlf() { sed 's/$/\r/'; }
utf16() { crlf | iconv -f UTF-8 -t UTF-16; }
utf16_big_endian() { bom | iconv -f UTF-8 -t UTF-16BE; }
no_final_newline() { printf %s "$(cat)"; }
tabs_to_columns() { expand; }
tabs_to_a_space() { tr '\t' ' '; }
no_indentation() { sed -E 's/^[ \t]+//'; }
indented() { sed 's/^/    /'; }
title() { printf '%s\n' 'Profile of the server, before the change' '' && cat; }
long_title() { printf '%s\n' 'Profile of the server' '=====' 'Taken on Monday' 'with these flags:' '  -O2 -g' 'It is slow; see why' '' && cat; }
title_like_data() { printf '%s\n' '[CI] a slow {build}' 'a bad case' 'Taken with:' 'Here is the profile:' && cat; }
title_with_number() { printf '%s\n' 'Build 1234' '==========' && cat; }
fenced() { echo '```text' && cat && printf '\n```\n'; }
prompts() { echo '$ cd app; ./profile' && cat && echo && echo 'root@box:/# ls' && printf 'root@box:/# '; }
prompt_with_number() { echo '[me@box app]$ cat profile | head -n 9000' && cat; }
prompts_around() { echo '$ cd app; ./profile 10' && cat && echo && echo 'root@box:/# sleep 5' && printf 'root@box:/# '; }

# reads FILE COMMAND...: the command, given the file's forms in "saved", writes what it does for the
# file. REFUSED maps the forms that it must refuse to the message. ONLY_FORMS narrows the forms.
reads() {
	local file=$1 form status wrong=
	shift
	cp "$file" saved
	"$@" >expected 2>err || fail "$*: $(cat err)"
	[[ -s expected ]]
	for form in ${ONLY_FORMS:-${FORMS[@]}}; do
		"$form" <"$file" >saved
		status=0
		"$@" >out 2>err || status=$?
		if [[ -v REFUSED[$form] ]]; then
			((status == 1 || status == 2)) && grep -Eq "${REFUSED[$form]}" err && continue
		else
			((status == 0)) && cmp -s out expected && continue
		fi
		wrong+=$'\n'"$form, status $status: $(head -c 200 err)"
	done
	[[ -z $wrong ]] || fail "${file#"$FIXTURES"/}, $*:$wrong"
}
declare -A REFUSED

collapses() {
	reads "$1" pcollapse --srcline --modules saved
}

stacks() {
	printf '%s\n' 'app;main 20' 'app;main;café:/usr/include/stdio.h:1 30' 'app;operator new 5'
}

test_samples() {
	zstd -dc "$ROOT/sample-data/node.perf.zst" >whole
	awk '{ print } !NF && NR > 300 { exit }' whole >perf.txt
	collapses perf.txt
	prec -q -i "$FIXTURES/raw/version-1.data" --sysroot "$FIXTURES/demo" --lines -o whole
	{ awk '{ print } !NF && NR > 300 { exit }' whole && tail -n 1 whole; } >prec.txt
	collapses prec.txt
	printf '%16s %5s %s\n' app 7 '1.000001: 3 cycles:  4005d0 work (/app)' 'Web Content' 8 \
		'1.000002: 2 cycles:  4005e0 main (/app)' >flat.txt
	collapses flat.txt
	printf '%b\n' 'app 7' '\t          4005d0 work' '\t          4005e0 main' '' 'app 8' '\t          4005e0 main' '' >bare.txt
	# A prompt with a ';' and a last number is a stack, and few fields are too little to outweigh it.
	ONLY_FORMS=${FORMS[*]/prompts_around/} collapses bare.txt
}

# chains FORMAT: samples whose headers are printed from a comm and a number.
chains() {
	local comm
	for comm in app dd kworker/0:1 app; do
		# shellcheck disable=SC2059
		printf "$1\n" "$comm" 4000
		printf '\t%16s %s\n  app.c:%d\n' 4005d0 'work (/app)' 3 ffffffff810140a4 'main (/app)' 9
		echo
	done
}

test_samples_with_few_fields() {
	local header
	for header in '%s%.0s' '%s %5d' '%.0s%5d' '%s %5d 1.000001:' '%s%.0s cycles:'; do
		chains "$header" >few.txt
		ONLY_FORMS=${LAYOUTS[*]} collapses few.txt
		has expected '(^|;)app`main:app.c:9;app`work:app.c:3 [24]$'
	done
	chains '%.0s%.0s' | grep -v app.c >headless.txt
	collapses headless.txt
	lines_are expected 'app`main;app`work 4'
	grep . headless.txt | tabs_to_a_space >lone.txt
	collapses lone.txt
	lines_are expected 'app`main 4' 'app`work 4'
}

test_a_title_that_passes_for_a_header_with_few_fields() {
	local header title form
	for header in '%s%.0s' '%s %5d'; do
		chains "$header" >app-first
		sed '1,/^$/d' app-first >dd-first
		for form in cat "${LAYOUTS[@]}"; do
			for title in 'Build 1234' $'Build 1234\n'; do
				cat <(echo "$title") dd-first | $form | run 0 pcollapse
				lines_are out 'app;main;work 1' 'dd;main;work 1' 'kworker/0:1;main;work 1'
				has err 'stdin:1: a title'
			done
		done
		# What follows the input in memory, here a run of B, is no line of it.
		cat <(echo B) app-first | MALLOC_PERTURB_=189 pcollapse -q | cmp - <(pcollapse app-first)
		cat <(printf 'Build 1234\n\n') app-first | pcollapse -q | cmp - <(pcollapse app-first)
	done
	cat <(printf 'app\n\n') <(chains '%s%.0s' | sed '1,/^$/d') | run 0 pcollapse --strict
	lines_are out 'app 1' 'app;main;work 1' 'dd;main;work 1' 'kworker/0:1;main;work 1'
}

test_a_title_that_passes_for_an_event_or_a_frame() {
	local header title
	for header in '%.0s%.0s' '%s%.0s cycles:' '%s %5d cycles:' '%.0s%5d 1.000001: cycles:' '%.0s%5d 1.000001:'; do
		chains "$header" | grep -vF app.c >few.txt
		pcollapse few.txt >expected
		for title in 'The profile:' 'Build 1234 results:' 'a bad case'; do
			cat <(echo "$title") few.txt | run 0 pcollapse
			cmp out expected
			has err 'stdin:1: .*skipped this line'
		done
	done
	printf '%s\n' 'Build 1234 results:' '           4005d0 work' '           4005e0 main' | run 0 pcollapse
	has err 'if that header is a title'
}

test_a_title_with_more_lines_than_the_stacks() {
	local tool
	for tool in pfocus pcollapse; do
		run 0 $tool <<<$'Taken on Monday:\nThe profile:\na;b 1'
		lines_are out 'a;b 1'
	done
}

test_samples_whose_meaning_is_lost_with_their_padding() {
	chains '%s %10d' | tr -s '\t ' ' ' | run 0 pcollapse
	has err "lost perf's padding, so a thread id, a period and an address"
	printf '%s\n' 'app 7 4005d0 work (/app)' 'app 7 4005e0 main (/app)' | run 1 pcollapse
	has err "stdin:1: .*has lost perf's padding"
	printf '%s\n' '4005d0 work' '4005e0 main' | run 0 pcollapse
	has err 'no headers and no tabs, so each frame is read as a sample'
	chains '%s %10d' | no_indentation | run 0 pcollapse
	has out '^app;main;work 8000$'
	lines_are err
}

test_utf16_with_no_byte_order_mark_is_named_as_the_cause() {
	local charset tool
	for charset in UTF-16LE UTF-16BE; do
		for tool in pflame pcollapse; do
			stacks | iconv -f UTF-8 -t $charset | run 1 $tool
			has err 'UTF-16 with no byte order mark'
		done
	done
}

test_folded_stacks_in_every_tool() {
	local tool ONLY_FORMS="${ENCODINGS[*]} ${LAYOUTS[*]} ${PASTES[*]}"
	stacks >plain
	reads plain pfocus saved
	# They share that reader, and conventions.sh tries the encodings on each.
	ONLY_FORMS='utf16 indented long_title prompts'
	for tool in "$BUILD"/bin/*; do
		case ${tool##*/} in
		prec | pflame-* | pdelta | pgate) ;;
		pexport) reads plain pexport --format json saved ;;
		*) reads plain "$tool" saved ;;
		esac
	done
	reads plain pdelta saved plain
	{ echo '# pflame {"version":1,"unit":"samples","samples":55000,"weight":55000}' && sed 's/$/000/' plain; } >described
	reads described pgate described saved
	reads described pflame --format html saved
}

test_names_that_resemble_prompts_are_stacks() {
	printf '%s\n' '$ 1' '$ jquery.js:12;f 2' '<T as U>::f 3' 'Main$ apply 4' 'f@GLIBC<int> g 5' \
		'me@box;a$ b 6' 'operator> const 7' >in
	run 0 pfocus --strict in
	cmp out in
	lines_are err
}

test_a_line_that_ends_in_a_number_is_a_stack() {
	local tool
	printf '%s\n' '$ render;paint 11' '$ render 5' '/api/users > handler 7' 'Build 1234' 'me@box:~$ seq 20' >in
	for tool in pfocus pcollapse; do
		run 0 $tool --strict in
		LC_ALL=C sort in | cmp - out
		lines_are err
		run 0 $tool <<<$'Build 1234\n=====\na;b 1'
		lines_are out 'Build 1234' 'a;b 1'
		run 0 $tool <<<'$ head -n 20'
		lines_are out '$ head -n 20'
	done
}

test_a_title_that_hides_a_differential_gets_a_warning() {
	stacks | sed 's/$/ 7/' >differential
	title_with_number <differential >in
	run 0 pfocus in
	has err 'in:1: this line has one number and most have two'
	pfocus --diff in | cmp - <(pfocus differential)
}

test_differentials() {
	local tool
	stacks | sed 's/$/ 7/' >differential
	ONLY_FORMS="${ENCODINGS[*]} ${LAYOUTS[*]} ${PASTES[*]}" reads differential pcollapse saved
	for tool in pfocus pflame preport; do
		ONLY_FORMS=${PASTES[*]} reads differential $tool saved
	done
}

test_backtraces() {
	local file
	for file in bpftrace{,-perf} bcc-{profile,offcputime,wakeuptime} dtrace gdb{,-wrapped,-full} eu-stack{,-all}; do
		collapses "$FIXTURES/imports/$file.txt"
	done
	sed 's/  /\xc2\xa0 /g' "$FIXTURES/imports/bpftrace.txt" | run 0 pcollapse
	has err 'padded with no-break spaces'
}

test_valgrind() {
	collapses "$FIXTURES/imports/massif.out"
	collapses "$FIXTURES/callgrind/callgrind.out"
	{ echo '2025-03-04, before the change' && cat "$FIXTURES/callgrind/callgrind.out"; } >saved
	pcollapse --srcline --modules saved | cmp - expected
}

test_opreport() {
	local file
	for file in opreport-{l,g-l,d-l}.txt opreport-{c,d-g-l}.xml; do
		collapses "$FIXTURES/oprofile/callgraph/$file"
	done
	REFUSED[no_indentation]='must keep its indentation'
	for file in callgraph/opreport{,-c,-c-f-g-w} mixed/opreport; do
		collapses "$FIXTURES/oprofile/$file.txt"
	done
}

test_json() {
	collapses "$FIXTURES/imports/busy.cpuprofile"
	stacks | pexport --format speedscope | sed 's/,"/,\n\t"/g' >speedscope.json
	collapses speedscope.json
}

test_what_lies_between_json_profiles_is_not_dropped_unsaid() {
	stacks | pexport --format speedscope >one
	cat one <(stacks) <(stacks) one | run 0 pcollapse
	has out '^app;main 40$'
	has err "stdin:$(($(wc -l <one) + 1)): expected a JSON object.* and 5 more"
}

test_a_programs_output_above_its_samples_is_no_profile() {
	local line
	for line in '{"hitCount": 3}' '<html>'; do
		{ long_title <<<"$line" && chains '%s %5d 1.000001:'; } | run 0 pcollapse
		has out '^app;main;work 2$'
	done
}

test_graphs() {
	local format
	REFUSED[prompts_around]='saved:1: neither a sample nor a frame'
	for format in svg html; do
		stacks | pflame --format $format >graph
		collapses graph
	done
}

test_budget() {
	{ echo '# pflame {"version":1,"unit":"samples","samples":55000,"weight":55000}' && stacks | sed 's/$/000/'; } >in
	printf '%b\n' '{' '\t"limits": [' '\t\t{"function": "café", "max_total": "90%"}' '\t]' '}' >budget.json
	REFUSED=([fenced]='saved:8: not valid JSON' [prompts]='saved:8: not valid JSON' [prompts_around]='saved:8: not valid JSON')
	reads budget.json pgate --budget saved --json in
}

test_nameattr() {
	stacks >in
	printf '%b\n' 'main\ttitle=the first one\thref=main.html' \
		'operator new\tg_extra=a="1" id="2"\tclass=c' >attributes
	reads attributes pflame --nameattr saved in
	pflame --nameattr <(sed 's/^/\t/' attributes) in | cmp - expected
}

draw_with_palette() {
	cp saved palette.map
	pflame --cp in
}

test_palette_map() {
	stacks >in
	printf '%s\n' 'main->rgb(1,2,3)' 'operator new->rgb(4,5,6)' >colours
	REFUSED=([fenced]='map:5: expected NAME' [prompts]='map:5: expected NAME' [prompts_around]='map:5: expected NAME')
	reads colours draw_with_palette
	{ title <colours && echo '# blue is ours'; } >saved
	draw_with_palette | cmp - expected
	same "$(head -n 2 palette.map)" $'Profile of the server, before the change\n# blue is ours'
}

test_list_of_files() {
	stacks | tee a >'b c'
	printf '%s\n' a 'b c' >list
	ONLY_FORMS=${ENCODINGS[*]} reads list pmerge --files-from saved
}

# Lines above the code would move it, and its indentation is shown.
test_source_files() {
	printf '%b\n' 'int café(void)' '{' '\treturn 1;' '}' >code.c
	printf '%s\n' 'main;café:saved:1 5' 'main;café:saved:3 5' 'main;café:saved:4 5' >in
	ONLY_FORMS="${ENCODINGS[*]} tabs_to_columns" reads code.c pannotate --path-map saved=saved in
}

name_kernel_frames() {
	prec -q -i "$FIXTURES/oprofile/mixed/operf.data" --no-inline --sysroot "$FIXTURES/demo" --kallsyms saved |
		pcollapse
}

test_kallsyms() {
	reads "$FIXTURES/oprofile/mixed/kallsyms.txt" name_kernel_frames
	has expected read_zero
}
