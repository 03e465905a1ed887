# shellcheck shell=bash

# shellcheck source=tests/live.sh
source "$ROOT/tests/live.sh"

test_the_listing_is_as_it_was() {
	seq -f $'\tline %g;' 30 >a.c
	printf '%s\n' 'app;_start;main:a.c:2;f:a.c:10 50' 'app;_start;main:a.c:2;f:a.c:12;f:a.c:12;g_[i]:gone.h:7 20' \
		'app;_start;main:a.c:3;f:a.c:29;memcpy 25' 'app;_start;main:a.c:3;f 5' >in
	run 0 pannotate in
	golden out pannotate/listing.txt
	has err 'no source for 1 file; .*--source-dir'
}

test_choosing_functions_and_context() {
	seq -f 'line %g' 30 >a.c
	printf '%s\n' 'main:a.c:2;f:a.c:10 3' 'main:a.c:2;ff:a.c:20 1' >in
	run 0 pannotate --function '^ff$' -C 0 in
	same "$(grep line out | tr -s ' ')" ' 1 25.0% 1 25.0% 20 line 20'
	run 0 pannotate --top 1 -C 1 in
	same "$(grep -o 'line.*' out | paste -sd ,)" 'line 9,line 10,line 11'
	run 0 pannotate --function nothing in
	has err 'matches no function'
}

test_finding_source() {
	mkdir -p tree/src other
	echo right >tree/src/a.c
	echo wrong | tee tree/a.c >other/a.c
	echo 'f:/build/app/src/a.c:1 1' >in
	for options in '--source-dir=other --source-dir=tree' '--path-map=/build/ap=other --path-map=/build/app/=tree' \
		'--path-map=/build/app= --source-dir=tree/'; do
		# shellcheck disable=SC2086
		run 0 pannotate $options in
		has out ' tree/src/a.c$'
		has out ' 1  right$'
	done
	run 2 pannotate --path-map nothing in
	run 2 pannotate --source-dir nowhere in
}

test_source_however_it_was_saved() {
	echo 'f:a.c:2 1' >in
	printf 'one\n\tcafé\033[2J\n' >plain
	cp plain a.c
	pannotate in >expected
	has expected ' 2          café�\[2J$'
	for change in 's/$/\r/' '1s/^/\xef\xbb\xbf/'; do
		sed "$change" plain >a.c
		pannotate in | cmp - expected
	done
	iconv -f UTF-8 -t UTF-16 plain >a.c
	pannotate in | cmp - expected
	echo one >a.c
	run 0 pannotate in
	has out 'a.c \(it has no line 2'
}

test_only_regular_files_are_read() {
	mkfifo fifo
	mkdir directory
	printf '%s\n' 'f:fifo:1 1' 'g:/dev/zero:1 1' 'h:directory:1 1' 'i:-:1 1' 'j:a.c:99999999999999999999999 1' >in
	run 0 timeout 20 pannotate in <<<'not source'
	same "$(grep -c 'is not a regular file' out)" 3
	lacks out 'not source'
}

test_only_source_code_is_shown() {
	mkdir -p here/include there
	echo secret | tee here/{id_rsa,.env,.token.js,deploy.sh} there/private.c >/dev/null
	echo code | tee here/{own.c,a.S,include/vector} there/public.c >/dev/null
	ln -s id_rsa here/link.c
	chmod 600 here/own.c there/private.c
	chmod 644 there/public.c
	cd here || exit
	printf 'f:%s:1 1\n' id_rsa .env .token.js deploy.sh link.c include/../id_rsa ../there/{private,public}.c \
		own.c a.S include/vector >in
	run 0 pannotate --source-dir . in
	lacks out secret
	same "$(grep -c ' 1  code$' out)" 4
	has out 'link.c \(the source is withheld: it is not named like source code'
	has err 'withheld 7 files'
	lacks err 'found no source'
	run 0 pannotate --source-dir ../there --path-map deploy.sh=deploy.sh in
	same "$(grep -c secret out)" 2
	has err 'withheld 5 files'
}

test_what_generated_code_points_back_to_is_shown() {
	echo code | tee a.{y,ypp,lex,mll,mly,gperf,moc,ino} >/dev/null
	printf 'f:%s:1 1\n' a.* | run 0 pannotate
	lines_are err
}

test_input_with_no_positions_says_how_to_get_them() {
	run 1 pannotate <<<'main;JS:*f /a.js:41:15 1'
	has err 'prec --lines PROGRAM \| pcollapse --srcline'
}

annotate() {
	prec -q --lines "$@" | pcollapse --srcline --mark-inlined | pdemangle | pannotate -q --source-dir "$PROGRAMS" >out
}

test_inlined_c() {
	build truth
	annotate ./truth inline 0.3
	same "$(grep -m 1 -oE '%  [a-z_]+$' out)" '%  spin'
	has out '^ {10,}[0-9]+ ms +(9[0-9.]+|100)% +[0-9]+ .*inlined_b\('
}

test_inlined_rust() {
	need rustc
	need_perf_events
	rustc -O -g "$PROGRAMS/nested.rs"
	annotate ./nested
	has out '%  nested::inlined$'
	has out '(9[0-9.]+|100)% +[0-9]+ +spinner\.spin\(\);$'
}
