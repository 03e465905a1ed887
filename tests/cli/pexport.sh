# shellcheck shell=bash
# shellcheck disable=SC2016 # backquotes are part of frame names

META='# pflame {"version":1,"event":"cpu-clock","unit":"ns","samples":6,"weight":60000000,"lost":1,"duration":70000000,"command":"./app \"x\"","own":[1]}'

known_profile() {
	printf '%s\n' "$META" \
		'app;main;f(int) const:a.c:3;std::vector<int>::push 10000000' \
		'app;main;libc.so.6`read;vfs_read_[k] 20000000' \
		'app;main;r;r;r 30000000'
}

awkward_names() {
	printf '%s\n' '(sd-pam);[truncated];a`b`c_[i]:dir/x y.c:12;[off-cpu] 1' \
		'Web Content;JS:*f /a.js:41:15;f:a.c:007;f:a.c:0;f:a.c:99999999999999999999 2' \
		'a;;b; padded ;(12) x;Lorg/x/C:.f->g;[unknown];[libc.so.6] 0' \
		$'app;"quoted\\" <é>\t\x01\r😀;ns::f(int, char const*) const &;m`;`n;thread 12 4' \
		'one 5' | LC_ALL=C sort
}

round_trip() {
	local format
	for format in pprof speedscope; do
		pexport --format $format "$1" >exported 2>err
		lines_are err
		run 0 pcollapse exported
		lines_are err
		cmp out "$1"
	done
}

test_a_format_must_be_chosen() {
	known_profile >in
	run 2 pexport in
	has err 'choose --format pprof, speedscope, firefox, callgrind or json'
	run 2 pexport --format svg in
	has err 'pprof.*speedscope.*callgrind.*json'
	run 2 pexport -f json --time-order in
	has err 'no order of time'
}

test_pprof_is_not_written_to_a_terminal() {
	need script
	known_profile >in
	run 1 script -qec 'pexport -f pprof in' /dev/null
	has out 'binary format.*-o FILE'
}

test_stacks_and_metadata_come_back() {
	known_profile >known
	round_trip known
	awkward_names >awkward
	round_trip awkward
	for unit in bytes samples events; do
		known_profile | sed "s/\"ns\"/\"$unit\"/" >in
		round_trip in
	done
}

test_real_profiles_come_back() {
	pcollapse -q --meta --all --modules --mark-inlined "$ROOT/sample-data/node.perf.zst" >in
	round_trip in
}

test_random_profiles_come_back() {
	for seed in 1 2 3 4 5 6 7 8; do
		random-stacks $seed 200 $((seed * 2)) 6 | pthreshold --min 0 >in
		round_trip in
	done
}

test_time_order_comes_back_or_is_merged() {
	printf '%s\n' '# pflame {"version":1,"unit":"ns","order":"time"}' 'm;b 1' 'm;a;x 2' 'm 1' 'm;b 3' >in
	round_trip in
	tail -n +2 in | pexport -f speedscope --time-order | pcollapse --time-order | cmp - <(tail -n +2 in)
	pexport -f json in >out
	has out '"name":"b","children":\[\],"value":4'
	lacks out order
}

test_stacks_of_100000_frames_need_no_recursion() {
	echo "$(seq -s ';' 100000) 1" >in
	ulimit -s 1024
	round_trip in
	same "$(pexport -f json in | grep -o '"value":1' | wc -l)" 100001
	same "$(pexport -f callgrind in | grep -c '^calls=')" 99999
}

test_large_weights_are_exact_or_refused() {
	printf '%s\n' 'a 9007199254740993' 'b 9223372036854775807' >in
	run 1 pexport -f pprof in
	has err 'at most 9223372036854775807; scale the weights down'
	lines_are out
	echo 'b 9223372036854775807' | pexport -f pprof | pcollapse >out
	lines_are out 'b 9223372036854775807'

	printf '%s\n' 'a 9007199254740993' 'b 18000000000000000001' >in
	pexport -f speedscope in 2>err | pcollapse | cmp - in
	has err 'more than 2\^53'
	run 0 pexport -f callgrind in
	has out '^0 18000000000000000001$'
	run 1 pexport -f json <<<$'a 18446744073709551615\nb 1'
	has err '2\^64'
}

test_decimals_are_kept() {
	printf '%s\n' 'a 0.125' 'b 3' >in
	pexport -f pprof in 2>err | pcollapse | cmp - in
	has err 'multiplied by 1000 '
	run 0 pexport -f callgrind in
	has out '^events: samplesX1000$'
	has out '^0 125$'
	printf '%s\n' 'a 0.100000000000000001' 'b 12345678.9' >in
	pexport -f speedscope in | pcollapse | cmp - in
	run 1 pexport -f pprof in
	has err 'fewer decimals'
}

test_invalid_utf8_is_replaced_with_a_warning() {
	printf 'm;\xff 1\nm;\xfe 2\n' >in
	for format in pprof speedscope; do
		pexport -f $format in 2>err | pcollapse >out
		lines_are out 'm;� 3'
		has err 'invalid bytes in 2 of the names'
	done
	run 0 pexport -f callgrind in
	has out $'^cfn=\\([0-9]+\\) \xff$'
}

test_differentials_are_refused() {
	for format in pprof speedscope callgrind json; do
		run 1 pexport -f $format <<<'thread 12 3'
		has err 'differential.*--no-diff'
	done
	pexport -f json --no-diff <<<'thread 12 3' >out
	has out '"name":"thread 12"'
}

test_the_order_of_lines_changes_nothing() {
	random-stacks 9 300 6 6 >in
	for format in pprof speedscope callgrind json; do
		pexport -f $format in >expected
		tac in | pexport -f $format | cmp - expected
	done
}

test_json_is_a_tree_of_inclusive_values() {
	need node
	{ known_profile | tail -n +2 && awkward_names; } | grep -v ' 0$' | pthreshold --min 0 >in
	pexport -f json in >tree.json
	node -e '
		const fold = (node, path) => {
			const self = node.children.reduce((rest, child) => rest - child.value, node.value);
			if (self) console.log(path.join(";"), self);
			for (const child of node.children) fold(child, [...path, child.name]);
		};
		fold(JSON.parse(fs.readFileSync("tree.json", "utf8")), []);' | pthreshold --min 0 | cmp - in
	known_profile | pexport -f json >out
	has out '^\{"name":"root","value":60000000,"unit":"ns",'
}

# Prints the profile's unit, if the file is valid.
check_speedscope_schema() {
	NODE_PATH=$ROOT/node_modules node -e '
		const check = new (require("ajv"))().compile(require("speedscope/dist/release/file-format-schema.json"));
		const file = JSON.parse(fs.readFileSync(0, "utf8"));
		if (!check(file)) throw new Error(JSON.stringify(check.errors));
		console.log(file.profiles[0].unit);'
}

test_speedscope_follows_its_schema() {
	need node
	[[ -d $ROOT/node_modules/speedscope ]] || skip "npm's speedscope is not installed; run make deps"
	same "$(known_profile | pexport -f speedscope | check_speedscope_schema)" nanoseconds
	same "$(known_profile | sed 's/"ns"/"bytes"/' | pexport -f speedscope | check_speedscope_schema)" bytes
	same "$({ awkward_names && echo 'z 0.5'; } | pexport -f speedscope | check_speedscope_schema)" none
	same "$("$BUILD/bench/busy-threads" 2 1 | pcollapse --timeline | pexport -f speedscope | check_speedscope_schema)" nanoseconds
	known_profile | pexport -f speedscope | sed s/nanoseconds/ns/ >wrong
	run 1 check_speedscope_schema <wrong
}

# annotate OPTION...: "COST file:function" for each function in the file "exported".
annotate() {
	run 0 callgrind_annotate --auto=no --threshold=100 --show-percs=no "$@" exported
	lines_are err
	sed -En 's/^ *([0-9,]+)  (.*) \[.*\]$/\1 \2/p' out | tr -d , | sort >costs
}

test_callgrind_annotate_finds_the_same_costs() {
	need callgrind_annotate
	known_profile | pexport -f callgrind >exported
	annotate
	has out '^Events recorded: +ns$'
	has out '^60,000,000 +PROGRAM TOTALS$'
	lines_are costs '0 a.c:f(int) const' '10000000 ???:std::vector<int>::push' '20000000 ???:vfs_read_[k]' '30000000 ???:r'
	annotate --inclusive=yes
	has costs '^30000000 \?\?\?:r$'
	has costs '^10000000 a.c:f\(int\) const$'
	has out ':read \[libc.so.6\]$'
	awkward_names | pexport -f callgrind >exported
	annotate --inclusive=yes
	has out '^ *12 +PROGRAM TOTALS$'
}

test_callgrind_keeps_the_unit() {
	for unit in ns bytes samples events; do
		known_profile | sed "s/\"ns\"/\"$unit\"/" | pexport -f callgrind | pcollapse --meta >out
		has out "\"unit\":\"$unit\",.*\"weight\":60000000"
	done
}

test_callgrind_counts_recursion_once() {
	need callgrind_annotate
	for seed in 1 2 3; do
		random-stacks $seed 60 8 6 >in
		pexport -f callgrind in >exported
		annotate --inclusive=yes
		awk '{
			delete seen
			for (n = split($1, frames, ";"); n; n--)
				if (!seen[frames[n]]++) total[frames[n]] += $2
			total["(root)"] += $2
		} END { for (name in total) print total[name], "???:" name }' in | sort | diff - costs
	done
}

test_go_tool_pprof_reads_the_profile() {
	[[ -n ${SLOW:-} ]] || skip 'go tool pprof compiles for minutes at first; set SLOW=1'
	need go
	known_profile | pexport -f pprof -o app.pb.gz
	run 0 go tool pprof -top -lines app.pb.gz
	lines_are err
	has out '^Type: cpu$'
	has out '^Duration: 70ms, Total samples = 60ms'
	has out '^ +30ms .* 30ms .* r$'
	has out '^ +10ms .* std::vector<int>::push$'
	has out '^ +0 .* 10ms .* f\(int\) const a.c:3$'
	go tool pprof -proto app.pb.gz | pcollapse | cmp - <(known_profile)
	known_profile | sed 's/"ns"/"bytes"/' | pexport -f pprof -o heap.pb.gz
	run 0 go tool pprof -top heap.pb.gz
	has out '57.22MB total'
}

test_callgrind_annotate_in_the_source_directory_lists_a_function_once() {
	need callgrind_annotate
	printf '%s\n' one two | tee a.c >b.c
	printf '%s\n' "main:$PWD/a.c:1;work:$PWD/a.c:2 5" "main:$PWD/a.c:1;far:$PWD/b.c:1;work:$PWD/a.c:2 3" >in
	pexport --format callgrind in >exported
	annotate --inclusive=yes
	lines_are costs '3 b.c:far' '8 a.c:main' '8 a.c:work'
	run 0 callgrind_annotate --inclusive=yes --tree=both exported
	lines_are err
	lacks out "No information|$PWD"
	has out '=> b.c:far'
	same "$(pcollapse --no-comm exported | preport -q --csv | cut -d , -f 1-3)" "$(preport --csv in | cut -d , -f 1-3)"
}

test_callgrind_numbers_each_function_of_one_name() {
	echo 'main;a`init;b`init;b`init:b.c:1 1' | pexport --format callgrind >exported
	same "$(grep -c 'fn=([0-9]*) init$' exported)" 3
}

test_pprof_types_suit_pyroscope() {
	local event unit type
	while read -r event unit type; do
		known_profile | sed "s|cpu-clock|$event|; s/\"ns\"/\"$unit\"/" >in
		round_trip in
		# With its comments spoilt, the file is read as another program's.
		pexport -f pprof in | gzip -d | LC_ALL=C sed 's/# pexport/# PEXPORT/; s/# pflame/# PFLAME/' | pcollapse --meta >out
		has out "\"event\":\"$type\",\"unit\":\"$unit\""
	done <<-END
		cpu-clock:u ns cpu
		wall-clock ns wall
		off-cpu ns off_cpu
		page-faults events page_faults
		sched:sched_switch events sched_sched_switch
		cpu/event=0x3c/u events cpu_event_0x3c_u
		9p:9p_client_req events _9p_9p_client_req
	END
}

test_pprof_has_the_earliest_start_time() {
	known_profile | sed 's/"command"/"start_time":1700000000000000002,&/' >late
	known_profile | sed 's/"command"/"start_time":1700000000000000001,&/' >early
	round_trip early
	known_profile | pexport -f pprof - late early late | gzip -d |
		LC_ALL=C sed 's/# pexport/# PEXPORT/; s/# pflame/# PFLAME/' | pcollapse >out
	has out '"start_time":1700000000000000001[,}]'
}

test_callgrind_annotate_tells_apart_functions_of_one_name() {
	need callgrind_annotate
	printf '%s\n' 'app`main;app`write;libc`write 5' 'app`main;app`write 2' >in
	pexport -f callgrind in >exported
	annotate --inclusive=yes
	lines_are costs '5 ??? (libc):write' '7 ??? (app):write' '7 ???:main'
	pcollapse -q --no-meta --modules --srcline exported | sed 's/\[estimated\];//' | sort | diff - <(sort in)
}

test_callgrind_annotate_shows_each_call_across_files_once() {
	need callgrind_annotate
	mkdir sub
	printf '%s\n' 'call far' 'call get' >a.c
	echo 'call get' >sub/b.c
	echo 'get' >x.h
	printf '%s\n' "main:$PWD/a.c:1;far:$PWD/sub/b.c:1;get:$PWD/sub/../x.h:1 3" "main:$PWD/a.c:2;get:$PWD/./x.h:1 5" |
		pexport -f callgrind >exported
	for folder in . /; do
		(cd $folder && callgrind_annotate --inclusive=yes --tree=both --show-percs=no "$OLDPWD/exported") |
			sed -En "s|$PWD/||; s/ \[.*//; s/ +/ /g; s/^ ?([0-9]+ .*)/\1/p" | LC_ALL=C sort >out
		lines_are out '0 call far' '0 call get' '0 call get' \
			'3 * sub/b.c:far' '3 < a.c:main (1x)' '3 < sub/b.c:far (1x)' \
			'3 => sub/../x.h:get (1x)' '3 => sub/b.c:far (1x)' '3 > sub/../x.h:get (1x)' '3 > sub/b.c:far (1x)' \
			'5 < a.c:main (1x)' '5 => sub/../x.h:get (1x)' '5 > sub/../x.h:get (1x)' \
			'8 * a.c:main' '8 * sub/../x.h:get' '8 PROGRAM TOTALS' '8 events annotated' '8 get'
	done
}
