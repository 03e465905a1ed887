# shellcheck shell=bash disable=SC2016

# rows OPTION...: "name self total" for each row of the file "in", joined by '|'.
rows() {
	need jq
	preport --json "$@" in | jq -r '[.functions[] | "\(.name) \(.self) \(.total)"] | join("|")'
}

sample() {
	printf '%s\n' '# pflame {"event":"cpu-clock","unit":"ns","samples":200,"weight":2000000000,"lost":50,"command":"./app x","thread_frames":1}' \
		'app;_start;main;parse;lex 500000000' 'app;_start;main;parse;parse;lex 200000000' \
		'app;_start;main;parse 100000000' 'app;_start;main;log;[off-cpu] 150000000' \
		'app;[truncated];lex 40000000' '[other] 10000000'
}

test_every_layout_in_every_format() {
	local layout format
	sample >in
	for layout in --by=function --tree --callers='parse|lex'; do
		for format in --strict --json --csv --markdown; do
			preport "$layout" "$format" in 2>&1
		done
	done >all
	golden all preport/layouts.txt
}

test_random_stacks_match_the_model() {
	local seed
	for seed in {1..6}; do
		random-stacks "$seed" 300 9 "$seed" >in
		awk '$2 {
			count = split($1, frames, ";")
			split("", seen)
			for (i = 1; i <= count; i++) {
				f = frames[i]; g = frames[i - 1]
				keys[1] = "function," f " " f; keys[2] = "caller," f " " g; keys[3] = "callee," g " " f
				for (k = 1; k <= (i > 1 ? 3 : 1); k++) {
					if (!seen[keys[k]]++) total[keys[k]] += $2
					if (i == count) self[keys[k]] += $2
				}
			}
		} END { for (key in total) print key, self[key] + 0, total[key] }' in | sort >expected
		preport --csv --callers . in | awk -F , 'NR > 1 { print $8 "," $9, $1, $2, $3 }' | sort | diff expected -
		preport --csv --tree --threshold 0 in | awk -F , 'NR > 1 {
			path[$9] = ($9 ? path[$9 - 1] ";" : "") $1
			if ($2) print path[$9], $2
		}' | sort | diff <(pmerge in | grep -v ' 0$') -
		tac in | preport --tree | cmp - <(preport --tree in)
	done
}

test_groupings() {
	printf '%s\n' 'app;app`main:m.c:1;app`f_[i]:f.h:5 1' 'app;app`main:m.c:2;app`f:f.h:6;libc`f 2' 'tool;app`main:m.c:2 4' >in
	same "$(rows)" 'main 4 7|f 2 2|f 1 3|tool 0 4|app 0 3'
	same "$(rows --by module)" 'app 5 7|libc 2 2'
	same "$(rows --by file)" 'm.c 4 7|f.h 1 3'
	same "$(rows --by line --top 2)" 'm.c:2 4 6|f.h:5 1 1'
	same "$(rows --by comm)" 'tool 4 4|app 3 3'
	run 0 preport --by line in
	has out '^Note: 28.6% of the weight ends in frames with no source position$'
	has out 'f.h:5  \(f\)$'
	run 1 preport --by module <<<'a 1'
	has err 'pcollapse --modules'
	run 1 preport --by line <<<'a 1'
	has err 'prec --lines'
}

test_the_kernels_function_is_not_the_programs() {
	printf '%s\n' 'read;read_[k];copy_[k] 4' 'read;read_[k];copy_[i] 1' >in
	same "$(rows)" 'copy 5 5|read 0 5|read_[k] 0 5'
}

test_only_the_metadata_makes_a_root_a_comm() {
	echo 'host;app;_start;f 1' >in
	same "$(rows)" 'f 1 1|_start 0 1|app 0 1|host 0 1'
	same "$(rows --by comm)" 'host 1 1'
	printf '%s\n' '# pflame {"thread_frames":2}' 'host;app;_start;f 3' 'host;main;g 1' >in
	same "$(rows)" 'f 3 3|g 1 1|_start 0 3'
	same "$(rows --by comm)" 'app 3 3|main 1 1'
}

test_a_comm_adds_nothing_to_the_function_of_its_name() {
	printf '%s\n' '# pflame {"thread_frames":1}' 'fib;_start;main;fib 3' 'fib;_start;main 1' >in
	same "$(rows)" 'fib 3 3|main 1 4|_start 0 4'
	printf '%s\n' '# pflame {"thread_frames":1}' 'main;_start;main;f 3' 'main;_start;init 1' >in
	same "$(rows)" 'f 3 3|init 1 1|_start 0 4|main 0 3'
}

test_reversing_keeps_every_functions_total() {
	local name
	for name in python node rustc; do
		pcollapse -q --meta "$ROOT/sample-data/$name.perf.zst" >forward
		pfocus --reverse forward >in
		rows | tr '|' '\n' | sed -E 's/ [0-9]+( [0-9]+)$/\1/' | sort >reversed
		pmerge forward >in
		rows | tr '|' '\n' | sed -E 's/ [0-9]+( [0-9]+)$/\1/' | sort | comm -23 - reversed >lost
		same "$(cat lost)" ''
	done
}

test_choosing_and_sorting() {
	printf '%s\n' 'm;z;b 50' 'm;z 1' 'm;a 49' >in
	same "$(rows --threshold 49)" 'b 50 50|a 49 49'
	same "$(rows --threshold 49.000000001%)" 'b 50 50'
	same "$(rows --sort total --threshold 51)" 'm 0 100|z 1 51'
	same "$(rows --sort name --top 3)" 'b 50 50|m 0 100|z 1 51'
	same "$(preport --csv --tree --top 3 in | cut -d , -f 1 | paste -sd ' ')" 'name m z b'
	run 0 preport --top 1 in
	has out '^3 lighter rows are left out'
	run 0 preport --callers nothing in
	has err "'nothing' matches no function"
	for call in '--json --csv' '--tree --callers=a' --by=x --sort=x --top=0 --threshold=101 '--callers=('; do
		# shellcheck disable=SC2086
		run 2 preport $call in
	done
}

test_weights_stay_exact() {
	printf '%s\n' 'a;b 18446744073709551614' 'a 0.1' 'c;a 0.2' >in
	run 0 preport --json in
	has out '"name":"a","self":0.3,"total":18446744073709551614.3}'
	run 0 preport --csv in
	has out '^b,18446744073709551614,'
	run 1 preport <<<'a 0'
}

test_names_stay_text() {
	need jq
	printf '%b 1\n' '=cmd("a",b)' '<b>*x*|`y`&\x5c' '\x1b[2J\xff\0z' >in
	run 0 preport in
	has out '  �\[2J��z$'
	run 0 preport --csv in
	has out "^\"'=cmd\(\"\"a\"\",b\)\",1,1,"
	echo '<b>*x*|[y]&\ 1' | preport --markdown | grep -F '| &lt;b\>\*x\*\|\[y\]&amp;\\ |'
	preport --json in | jq -e '.functions[0].name == "\u001b[2J\ufffd\u0000z"'
}

test_it_fits_the_width() {
	local columns layout
	pcollapse -q --meta "$ROOT/sample-data/rustc.perf.zst" >in
	echo "rustc;$(printf '漢字%.0s' {1..60}) 999999999" >>in
	for columns in 40 80; do
		for layout in --top=300 --tree --callers=::run$; do
			COLUMNS=$columns preport "$layout" in >out
			(($(LC_ALL=C.UTF-8 wc -L <out) <= columns)) || fail "$layout is wider than $columns"
		done
	done
}

test_on_a_terminal() {
	need script
	seq -f 'f%g 1' 100 >in
	echo 'hot 100' >>in
	TERM=xterm script -qec 'stty rows 24 cols 80; preport in' /dev/null >screen
	has screen $'\033\\[31m'
	has screen 'rows are left out'
	(($(wc -l <screen) < 24))
	NO_COLOR=1 TERM=xterm script -qec 'stty rows 24 cols 80; preport --threshold 0 in' /dev/null >screen
	lacks screen $'\033|left out'
}

test_deep_stacks_in_every_layout() {
	echo "$(seq -s ';' 100000) 1" >in
	ulimit -s 1024
	same "$(preport --tree --json in | grep -c depth)" 100000
	same "$(preport --callers . in | grep -c ' calls ')" 99999
	(($(preport --tree in | wc -c) < 5000000))
}

# own_counts: "name count" for the fixture program's functions, from lines that start that way.
own_counts() {
	grep -E '^(scan|paint|checksum|visit|lib_mix) ' | sort
}

test_counts_equal_opreports() {
	local run fixture
	for run in flat callgraph lazy no-pie mixed; do
		fixture=$ROOT/tests/fixtures/oprofile/$run
		awk '{ print $4, $1 }' "$fixture/opreport-l.txt" | own_counts >expected
		same "$(wc -l <expected)" 5
		mkdir "$run"
		tar -xzf "$fixture/session.tar.gz" -C "$run"
		prec -q -i "$run/oprofile_data" --sysroot "$ROOT/tests/fixtures/demo" | pcollapse --count >session
		pcollapse -q "$fixture/opreport-l.txt" >symbols
		pcollapse -q "$fixture/opreport-c.txt" >arcs
		for source in session symbols arcs; do
			preport -q --csv "$source" >table
			cut -d , -f 1,2 --output-delimiter ' ' table | own_counts | diff expected - || fail "$run: $source"
			lacks table '^(demo|\[estimated)'
		done
	done
}

test_shortened_names_do_not_look_alike() {
	local kind
	for kind in Module Function Loop; do
		echo "llvm::PassManager<llvm::$kind, llvm::AnalysisManager<llvm::$kind>>::run 1"
	done >in
	COLUMNS=80 run 0 preport in
	for kind in Module Function Loop; do
		has out "::run  …$kind, "
	done
}

test_a_line_is_shown_with_its_costliest_function() {
	printf '%s\n' 'a:x.js:1;fib:x.js:1 9' 'a:x.js:1 1' >in
	run 0 preport --by line in
	has out 'x.js:1  \(fib\)$'
}
