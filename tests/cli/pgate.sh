# shellcheck shell=bash disable=SC2016

# profile FILE LINE...: stacks whose weights count samples.
profile() {
	printf '%s\n' '# pflame {"version":1,"unit":"samples"}' "${@:2}" >"$1"
}

# timed FILE KEYS LINE...: stacks with this metadata, and weights in ns.
timed() {
	printf '%s\n' "# pflame {\"version\":1,\"unit\":\"ns\",$2}" "${@:3}" >"$1"
}

# blames 'NAME/METRIC ...' ARGUMENT...
blames() {
	need jq
	run 1 pgate --json "${@:2}"
	same "$(jq -r '[.regressions[] | .name + "/" + .metric] | join(" ")' out)" "$1"
}

# spread_over PREFIX COUNT WEIGHT: that many light leaves.
spread_over() {
	seq -f "$1%g $3" "$2"
}

a_regression() {
	profile base 'main;parse 400' 'main;run 3600'
	profile new 'main;parse 800' 'main;run 3600'
}

test_a_regression_fails_and_its_reverse_passes() {
	a_regression
	run 1 pgate base new
	sed -n '/^FAIL/,/^Note/p' "$ROOT/filters/pgate/pgate.1.scd" | diff - out
	lines_are err
	run 0 pgate new base
	has out '^Total: -9.1%, '
	has out '^Note: run: self rose by 8.2 points, but its own weight did not clearly rise'
	run 0 pgate base base
	run 1 pgate base - < <(gzip <new)
	run 1 pgate --base base <new
	run 1 pgate base --new new
}

test_the_same_shares_fail_only_with_enough_samples() {
	printf '%s\n' 'main;a 1000000' 'main;b 9000000' >before
	printf '%s\n' 'main;a 1500000' 'main;b 8500000' >after
	for case in 300:0 4000:1; do
		timed base "\"samples\":${case%:*},\"weight\":10000000" "$(<before)"
		timed new "\"samples\":${case%:*},\"weight\":10000000" "$(<after)"
		run "${case#*:}" pgate base new
	done
	# A filter left a tenth of the weight, and so a tenth of the samples.
	timed base '"samples":4000,"weight":100000000' "$(<before)"
	timed new '"samples":4000,"weight":100000000' "$(<after)"
	run 0 pgate base new
	has out '\(400 samples\)'
	has out 'a: self rose by 5.0 points, which is within sampling error'
}

test_sides_may_have_different_rates() {
	timed base '"samples":1000,"weight":1000000' 'main;a 100000' 'main;b 900000'
	timed same '"samples":8000,"weight":1000000' 'main;a 110000' 'main;b 890000'
	timed new '"samples":8000,"weight":1100000' 'main;a 200000' 'main;b 900000'
	run 0 pgate base same
	blames a/self base new
}

# samples COUNT PERIOD FUNCTION
samples() {
	seq -f "app 7 %g.000001: $2 cycles:"$'\n'$'\t'"4005d0 $3 (/app)"$'\n' "$1"
}

test_one_heavy_sample_is_not_many() {
	{ samples 400 1000 a && samples 3600 1000 b; } >common
	pcollapse --meta common >base
	samples 300 1000 a | cat common - | pcollapse --meta >many
	samples 1 200000 a | cat common - | pcollapse --meta >one
	lacks many uneven
	has one '"samples":4001,.*"uneven":3600[,}]'
	blames a/self base many
	run 0 pgate base one
	samples 1 2000000 a | cat common - | pcollapse --meta >huge
	run 2 pgate base huge
	has err 'has 4001, whose uneven periods or long waits make them worth 9,'
}

test_more_functions_need_more_evidence() {
	profile base 'a 400' 'b 3600'
	profile new 'a 510' 'b 3600'
	blames a/self base new
	profile base 'a 400' "$(spread_over b 60 60)"
	profile new 'a 510' "$(spread_over b 60 60)"
	run 0 pgate base new
	has out '61 shares tested'
}

test_min_change_is_of_the_measured_rise() {
	profile base 'main;a 100000' 'main;b 900000'
	profile new 'main;a 120000' 'main;b 880000'
	blames a/self base new
	run 0 pgate --min-change 2.1 base new
	profile new 'main;a 110000' 'main;b 890000'
	run 0 pgate base new
	blames a/self --min-change 0.5% base new
}

test_a_faster_part_passes_even_on_a_slower_machine() {
	profile base 'main;a 50000' 'main;b 30000' 'main;c 20000'
	profile new 'main;a 10000' 'main;b 30300' 'main;c 20000'
	run 0 pgate base new
	profile new 'main;a 12000' 'main;b 36000' 'main;c 24000'
	run 0 pgate base new
	has out 'b: self rose .* as on a slower machine'
	profile new 'main;a 10000' 'main;b 30000' 'main;c 30000'
	blames c/self base new
}

test_a_busy_machine_may_slow_some_code_more() {
	profile base 'main;a 10000' "$(spread_over 'main;b' 40 1000)"
	profile new 'main;a 18000' "$(spread_over 'main;b' 40 1500)"
	run 0 pgate base new
	has out 'a: self rose .* as on a slower machine'
	profile new 'main;a 25000' "$(spread_over 'main;b' 40 1500)"
	blames a/self base new

	profile base 'main;start 800' "$(spread_over 'main;all;b' 92 100)"
	profile new 'main;start 800' "$(spread_over 'main;all;b' 92 150)"
	run 0 pgate base new
	blames all/total --absolute base new
}

test_a_few_functions_that_grow_are_not_a_slower_machine() {
	profile base 'main;a 1300' 'main;b 1300' 'main;c 1400'
	profile new 'main;a 2600' 'main;b 2600' 'main;c 1400'
	blames 'a/self b/self' base new
	profile base "$(spread_over 'main;hot;f' 3 1200)" 'main;b 400'
	profile new "$(spread_over 'main;hot;f' 3 2000)" 'main;b 400'
	blames hot/total base new
}

test_nearly_the_whole_program_fails_if_it_doubles() {
	profile base 'main;start 400' "$(spread_over 'main;all;b' 90 40)"
	profile new 'main;start 400' "$(spread_over 'main;all;b' 90 80)"
	blames all/total base new
	# Most functions are as they were, so the machine is too.
	profile base 'main;start 400' "$(spread_over 'main;all;b' 90 20)" "$(spread_over 'main;all;c' 30 60)"
	profile new 'main;start 400' "$(spread_over 'main;all;b' 90 20)" "$(spread_over 'main;all;c' 30 150)"
	blames all/total base new
}

test_a_uniform_slowdown_needs_max_total_or_absolute() {
	profile base 'main;a 1000' 'main;b 3000'
	profile new 'main;a 1300' 'main;b 3900'
	run 0 pgate base new
	has out '^Total: \+30.0%'
	has out '^Note: the total rose, .*--max-total'
	run 0 pgate --max-total 30% base new
	run 0 pgate --max-total 150 base new
	run 1 pgate --max-total 29% base new
	has out '^FAIL: the total rose by more than 29%$'
	blames 'b/self a/self' --absolute base new
	run 0 pgate --absolute new base
}

test_a_total_that_more_than_doubles_fails_with_the_function_that_grew() {
	profile base 'main;read 60' 'main;solve 3940'
	profile new 'main;read 60' 'main;solve 39400'
	blames solve/self base new
	same "$(jq -c '.total | [.limit_percent, .exceeded]' out)" '[100,true]'
	run 0 pgate --max-total 900% base new
	profile new 'main;read 120' 'main;solve 7880'
	run 0 pgate base new
}

# run_of FILE SECONDS KEYS LINE...: a CPU profile of one second, that took so long.
run_of() {
	timed "$1" "\"samples\":1000,\"weight\":1000000000,\"duration\":${2}000000000,$3" "${@:4}"
}

test_wall_time_is_reported_and_fails_beyond_a_busy_machine() {
	need jq xmllint
	local cpu='"event":"cpu-clock"' work='main;work 1000000000'
	run_of base 1 "$cpu" "$work" && run_of busy 4 "$cpu" "$work" && run_of new 9 "$cpu" "$work"
	run 0 pgate --max-total 10% --markdown base busy
	has out '^Total: \+0.0%, .* of CPU time$'
	has out '^Wall time: \+300.0%, from 1.00 s to 4.00 s$'
	run 1 pgate base new
	has out '^FAIL: the wall time rose by more than 400%$'
	run 1 pgate --json base new
	same "$(jq -c '[.wall_time[], .cpu_time.change_percent] | map(tostring)' out)" '["1000000000","9000000000","800","400","true","0"]'
	run 1 pgate --junit base new
	same "$(xmllint --xpath 'string(//testcase[failure]/@name)' out)" wall_time
	run 0 pgate --max-total 900% base new
	run_of crowded 9 "$cpu,\"runnable_time\":7000000000" "$work"
	run 0 pgate base crowded
	run_of slept 9 "$cpu,\"runnable_time\":2000000000" "$work"
	run 1 pgate base slept
}

test_a_long_wait_fails_however_few_samples_it_is_worth() {
	local keys='"event":"wall-clock","samples":1001'
	timed base "$keys,\"weight\":1000000000,\"duration\":1000000000" 'main;work 1000000000'
	timed new "$keys,\"weight\":9000000000,\"duration\":9000000000,\"uneven\":1000" \
		'main;work 1000000000' 'main;nap;[off-cpu] 8000000000'
	run 1 pgate base new
	has out '^CPU time: [-+]0.0%, from 1.00 s to 1.00 s$'
	# Only the spread between runs tells how much a wait varies.
	run 2 pgate new new
	run 0 pgate --base new --base new --new new --new new
	blames nap/self --base base --base base --new new --new new
}

test_system_time_counts_wherever_the_profile_has_it() {
	local user='"event":"cpu-clock:u"'
	run_of base 1 "$user,\"unseen_system_time\":200000000" 'main;work 1000000000'
	run_of new 4 "$user,\"unseen_system_time\":3000000000" 'main;work 1000000000'
	blames '[system]/self' base new
	same "$(jq .cpu_time.new out | cut -d . -f 1)" 4000000000
	timed drawn "$user,\"samples\":1200,\"weight\":1200000000,\"unseen_system_time\":200000000" \
		'main;work 1000000000' '[system] 200000000'
	run 0 pgate --max-total 1% base drawn
	# Root's samples of the kernel were under the functions that called it.
	run_of root 1 '"event":"cpu-clock"' 'main;work 800000000' 'main;work;sys_read 200000000'
	run 0 pgate root drawn
}

test_background_work_is_one_function_that_must_rise_far() {
	local main='runtime.goexit;main.main' collect='runtime.goexit;runtime.gcBgMarkWorker;scan'
	profile base "$main;a 300" "$main;b 600" "$collect 100"
	profile new "$main;a 300" "$main;b 600" "$collect 200" "$main;a;runtime.gcAssistAlloc 100"
	run 0 pgate base new
	has out 'leave out garbage collection.*: 10.0% of the base, and 25.0% of the new side'
	budget '{"match":"^runtime.gc","max_total":"15%"}'
	blames '^runtime.gc/total' --budget budget base new
	profile new "$main;a 300" "$main;b 600" "$collect 700"
	blames '[background]/total' base new
	same "$(jq -r '.regressions[0].path[-1]' out)" runtime.gcBgMarkWorker

	# Only under a collector is the heap's growth not the program's choice.
	profile base 'main;a 3900' 'main;a;asm_common_interrupt;handle_softirqs 50' 'main;exc_page_fault 50'
	sed 's/softirqs 50/softirqs 400/' base >new
	run 0 pgate base new
	sed 's/fault 50/fault 400/' base >new
	blames exc_page_fault/self base new
}

test_what_a_jit_compiler_inlines_or_compiles_is_no_regression() {
	local js='JSEntryTrampoline;JS:~solve a.js:1:1' rest
	rest="$js;JS:*other a.js:9:1 600"
	profile base "$rest" "$js;JS:*f a.js:5:1 30" "$js;JS:*f a.js:5:1;JS:*g a.js:7:1 370"
	profile inlined "$rest" "$js;JS:^f a.js:6:1 380" "$js;JS:^f a.js:6:1;JS:~g a.js:8:1 20"
	profile interpreted "$rest" "$js;JS:*f a.js:5:1 220" "$js;Builtins_InterpreterEntryTrampoline 180"
	run 0 pgate base inlined
	run 0 pgate inlined base
	run 0 pgate interpreted inlined
	sed 's/ 380$/ 780/' inlined >new
	blames 'JS:f a.js/self' base new
}

test_one_run_of_a_managed_program_is_worth_only_so_many_samples() {
	profile base 'runtime.goexit;a 10000' 'runtime.goexit;b 90000'
	profile new 'runtime.goexit;a 14000' 'runtime.goexit;b 90000'
	run 0 pgate base new
	blames a/self --base={base,base,base} --new={new,new,new}
}

# runs SIDE WEIGHT...: adds a run to $call for each weight of the function a.
runs() {
	local weight
	for weight in "${@:2}"; do
		profile "$1$weight" "main;a $weight" 'main;b 8000'
		call+=("--$1" "$1$weight")
	done
}

test_several_runs_bring_their_spread() {
	local call=()
	runs base 1000 2000 3000 && runs new 1600 2600 3600
	blames a/self base2000 new2600
	run 0 pgate --max-total 3% "${call[@]}"
	has out 'a: self rose .* within the spread between runs'
	has out 'total rose by more than 3%, but within its noise'
	has out 'mean of 3 runs, ±10.0%'

	call=()
	runs base 1980 2000 2020 && runs new 2580 2600 2620
	run 1 pgate --max-total 3% "${call[@]}"
	has out '^FAIL: 1 regression, the total rose'

	# One new run is judged by the base's spread, and more base runs are not more weight.
	call=()
	runs base 1000 2000 3000 && runs new 2600
	run 0 pgate "${call[@]}"
	has out '^Total: \+6.0%'
}

test_runs_add_up_to_enough_samples() {
	profile small 'main;a 20' 'main;b 80'
	run 2 pgate small small
	has err 'too few samples: the base has 100, and needs 200.*prec -F'
	has out '^NO VERDICT'
	run 0 pgate --base small --base small --new small --new small
}

test_the_deepest_function_is_blamed_with_its_path() {
	profile base 'main;run;load;read 100' 'main;run;save;read 200' 'main;run;load 200' 'main;other 3500'
	profile new 'main;run;load;read 700' 'main;run;save;read 210' 'main;run;load 210' 'main;other 3500'
	blames read/self base new
	same "$(jq -c '.regressions[0].path' out)" '["main","run","load","read"]'
	sed -i 's/save;read 210/save;read 600/' new
	run 1 pgate base new
	has out '^    in main > run > load > read \(62% of it is on this path\)$'
}

test_separate_regressions_come_worst_first() {
	profile base 'main;work;a 300' 'main;work;b 300' 'main;work 300' 'main;other 3100'
	profile new 'main;work;a 800' 'main;work;b 1100' 'main;work 1000' 'main;other 3100'
	blames 'b/self work/self a/self' base new
}

test_a_function_that_runs_more_often_is_blamed_for_its_callees() {
	profile base 'main;outer;work;big 300' "$(spread_over 'main;outer;work;f' 50 10)" 'main;other 3200'
	profile new 'main;outer;work;big 600' "$(spread_over 'main;outer;work;f' 50 20)" 'main;other 3200'
	blames work/total base new
	profile new 'main;outer;work;big 1500' "$(spread_over 'main;outer;work;f' 50 25)" 'main;other 3200'
	blames 'work/total big/self' base new
}

test_recursion_counts_once() {
	profile base 'main;f;leaf 1000' 'main;other 3000'
	profile new 'main;f;f;f;f;leaf 1000' 'main;other 3000'
	run 0 pgate base new
	profile base 'main;f 200' 'main;f;f;f 200' 'main;other 3600'
	profile new 'main;f 300' 'main;f;f;f 700' 'main;other 3600'
	blames f/self base new
	same "$(jq -c '.regressions[0] | [.path, .new.weight]' out)" '[["main","f"],1000]'
}

test_a_new_function_fails_unless_it_replaces_one() {
	profile base 'main;old 1000' 'main;b 3000'
	profile new 'main;old 1000' 'main;b 3000' 'main;fresh;leaf 200'
	blames leaf/self base new
	profile new 'main;renamed;leaf 1020' 'main;b 3000'
	run 0 pgate base new
	has out 'under other names'
	profile new 'main 1000' 'main;b 3000'
	run 0 pgate base new
	profile new 'main;renamed 2000' 'main;b 3000'
	blames renamed/self base new
}

test_what_vanished_excuses_only_as_much() {
	profile base 'main;old 1000' 'main;b 3000'
	profile new 'main;x 500' 'main;y 300' 'main 200' 'main;b 3000'
	run 0 pgate base new
	profile new 'main;x 1000' 'main;y 1000' 'main;b 3000'
	blames 'x/self y/self' base new
	profile new 'main;x 1000' 'main 1000' 'main;b 3000'
	blames 'main/self x/self' base new
}

test_a_renamed_caller_is_not_blamed_for_its_callee() {
	profile base 'main;old;f 500' 'main;old;g 1500' 'main;b 2000'
	profile new 'main;renamed;f 1100' 'main;renamed;g 1500' 'main;b 2000'
	blames f/self base new
	profile base 'main;f 500' 'main;g 1500' 'main;b 2000'
	blames f/self base new
	profile base 'main;old;f 500' 'main;old;g 1500' 'main;b 2000'
	profile new 'main;renamed;f 500' 'main;renamed;g 1500' 'main;renamed;slow 400' 'main;b 2000'
	blames slow/self base new
}

test_splitting_or_wrapping_a_function_is_no_regression() {
	profile base 'main;f 1500' 'main;f;copy 500' 'main;b 2000'
	profile new 'main;f 500' 'main;f;part 1000' 'main;f;part;copy 500' 'main;b 2000'
	run 0 pgate base new
	profile new 'main;f 500' 'main;f;part 1600' 'main;f;part;copy 500' 'main;b 2000'
	blames part/self base new
	profile new 'main;wrap;f 1500' 'main;wrap;f;copy 500' 'main;wrap;b 2000'
	run 0 pgate base new
	echo 'main;fresh 300' >>new
	blames fresh/self base new
	# A sibling that got faster is no excuse.
	profile new 'main;f 1500' 'main;f;copy 500' 'main;b 1000' 'main;fresh 1000'
	blames fresh/self base new
}

test_a_java_caller_that_was_interpreted_regains_its_light_callees() {
	local start='java;JavaCalls::call;Interpreter'
	profile base "$start;work 1000" "$(spread_over "$start;Interpreter;visit" 60 6)"
	profile new "$start;work 1000" "$(spread_over "$start;accept;visit" 60 6)"
	run 0 pgate base new
	profile new "$start;work 1000" "$(spread_over "$start;accept;visit" 60 6)" "$start;accept 300"
	blames accept/self base new
}

test_names_that_change_from_build_to_build_are_one() {
	profile base 'main;f.llvm.123 400' 'main;g.isra.0_[i]:a.c:1 600' 'main;b 3000'
	profile new 'main;f.llvm.456 900' 'main;g.isra.1:a.c:7 600' 'main;b 3000'
	blames f/self base new
	same "$(jq .regressions[0].base.percent out)" 10
}

test_markers_and_threads_are_never_blamed() {
	profile base 'app;_start;main;run;a 3000' 'app;_start;main;run;wait;[off-cpu] 500' "$(spread_over 'pool;[truncated];f' 50 4)"
	profile new 'app;_start;main;run;a 3000' 'app;_start;main;run;wait;[off-cpu] 500' "$(spread_over 'pool;[truncated];f' 50 16)"
	sed -i '1s/}/,"thread_frames":1}/' base new
	run 0 pgate base new
	sed -i 's/off-cpu] 500/off-cpu] 1200/' new
	blames wait/self base new
}

test_stacks_that_are_whole_again_are_no_rise() {
	profile base 'main;outer;a 1200' '[truncated];a 800' 'main;b 2000'
	profile new 'main;outer;a 2000' 'main;b 2000'
	run 0 pgate base new
	has out 'outer: total rose by 20.0 points, .* in truncated stacks'
}

test_sides_that_are_truncated_alike_get_a_verdict() {
	profile base 'main;a 1000' '[truncated];deep;b 400' '[truncated];c 2600'
	profile new 'main;a 1000' '[truncated];deep;b 800' '[truncated];c 2600'
	run 0 pgate base base
	has out '^Note: base: 75.0% of stacks are truncated'
	blames b/self base new
	# A faster machine makes no stack whole.
	profile new "$(spread_over 'main;outer;f' 50 8)" 'main;a 800' '[truncated];deep;b 320' '[truncated];c 2080'
	blames outer/total base new
	profile new 'main;a 1000' 'main;deep;b 400' 'main;c 2600'
	run 2 pgate base new
	has err "75.0% of the base's stacks are truncated, and 0% .*prec --deep"

	budget '{"function":"b","max_self":"20%"}'
	run 0 pgate --budget budget base
	budget '{"function":"deep","max_total":"20%"}'
	run 2 pgate --budget budget base
	has err 'the total of "deep" may be over its limit unseen'
	budget '{"function":"deep","max_total":"5%"}'
	blames deep/total --budget budget base
}

test_a_poor_recording_gives_no_verdict() {
	local stacks=('main;a 1000' 'main;b 3000') counts='"samples":4000,"weight":4000' keys remedy
	timed good "$counts,\"lost\":100" "${stacks[@]}"
	run 0 pgate good good
	has out '^Note: good: 2.44% of samples were lost'
	while IFS='|' read -r keys remedy; do
		timed poor "$keys" "${stacks[@]}"
		run 2 pgate good poor
		has err "^pgate: poor: .*$remedy"
		run 2 pgate -q poor good
		has err "$remedy"
	done <<-END
		$counts,"lost":1000|20.0% of samples were lost; .*lower rate
		$counts,"truncated":3600|truncated.*prec --deep
		$counts,"unnamed":3000|unnamed code; .*stripping
		$counts,"unsampled_time":9000|gave no samples; .*higher rate
		"weight":4000|number of samples is unknown.*pcollapse --meta
		"samples":400,"weight":400|outweigh
	END
	printf '%s\n' "${stacks[@]}" >plain
	run 2 pgate plain good
	has out '^Total: from 4,000 [^µn]* to 4.00 µs'
	run 2 pgate plain plain
	grep -om 1 '# pflame {.*' err | cat - plain >fixed
	run 0 pgate fixed fixed
}

test_unlike_profiles_are_refused() {
	local counts='"samples":4000,"weight":4000'
	profile counted 'a 4000'
	timed cpu "$counts,\"event\":\"cpu-clock\"" 'a 4000'
	timed user "$counts,\"event\":\"task-clock:u\"" 'a 4000'
	timed wall "$counts,\"event\":\"wall-clock\"" 'a 4000'
	run 2 pgate counted cpu
	has err 'units differ: ns here, and samples'
	run 2 pgate --base cpu --base wall cpu
	has err '^pgate: wall: the events differ'
	run 0 pgate cpu user
	has out 'recorded in another way'
	run 2 pgate cpu - <<<'a 1 2'
	has err 'standard input: this is a differential'
	run 2 pgate cpu - <<<'a 0'
	has err 'weight is 0'
}

test_wrong_calls_and_failures_are_trouble() {
	local call
	a_regression
	echo '{"limits":[{"function":"run","max_self":"99%"}]}' >budget
	for call in '' base 'base new new' '--new new' '--base base new new' '--base base --new new new' '- -' \
		'--json --junit base new' '--min-change x base new' '--max-total -1 base new' \
		'--budget budget --max-total 5 new' '--budget budget --budget budget new'; do
		# shellcheck disable=SC2086
		run 2 pgate $call
		has err 'see pgate --help$'
	done
	for call in 'base missing' 'base /dev/null' '-o /dev/full base new' '--budget missing new'; do
		# shellcheck disable=SC2086
		run 2 pgate $call
		lines_are out
	done
	run 1 pgate -o report base new
	has report '^FAIL'
}

# budget LIMIT...
budget() {
	(IFS=, && printf '{\n"limits": [%s]\n}\n' "$*") >budget
}

test_a_budget_needs_no_base() {
	profile new 'main;libc`malloc 100' 'main;f;libc`malloc;libc`malloc;grow 220' 'main;gc_mark 110' 'main;gc_sweep 100' 'main;b 3470'
	budget '{"function":"malloc","max_total":"5%","max_self":"3%"}'
	blames malloc/total --budget budget new
	same "$(jq -c '.regressions[0] | [.kind, .path[1:], .new.percent, .base]' out)" '["budget",["f","libc`malloc"],8,null]'
	budget '{"function":"malloc","max_total":"8%"}' '{"match":"^gc_","max_self":"5%","comment":"x"}'
	run 0 pgate --budget budget <new
	has out '^PASS: within the budget$'
	has out '\^gc_: self is 5.25% .* over its limit of 5%, but within noise'
	budget '{"match":"^gc_","max_self":"4%"}' '{"function":"grow","max_total":"0%"}'
	blames 'grow/total ^gc_/self' --budget budget new new

	budget '{"function":"mall","max_total":"1%"}' '{"match":"^nothing","max_self":"1%"}'
	run 0 pgate --budget budget new
	has out '"mall" matches no function; is "libc`malloc" meant'
	has out '"\^nothing" matches no function'
}

test_a_budget_may_name_a_function_as_the_compiler_did() {
	local name
	profile new 'main;parse.isra.0 1000' 'main;app::run::h0123456789abcdef 3000'
	for name in parse parse.isra.0 app::run::h0123456789abcdef; do
		budget "{\"function\":\"$name\",\"max_total\":\"5%\"}"
		blames "$name/total" --budget budget new
	done
}

test_a_budget_is_read_however_it_was_saved() {
	profile new 'main;café 1000' 'main;b 3000'
	budget '{"function":"café","max_total":"5%"}'
	blames café/total --budget <(printf '\xef\xbb\xbf' && cat budget) new
	blames café/total --budget <(sed 's/$/\r/' budget | iconv -f UTF-8 -t UTF-16) new
	blames café/total --budget <(echo '# Limits {in percent}' && cat budget && echo '# Agreed in May') new
}

test_a_wrong_budget_says_what_is_wrong() {
	local limit message
	profile new 'main;a 4000'
	while IFS='|' read -r limit message; do
		budget "$limit"
		run 2 pgate --budget budget new
		has err "^pgate: budget.*$message"
	done <<-'END'
		{"function":"a","max_totl":"5%"}|limit 1: unknown key "max_totl"; expected .*max_total
		{"function":"a","max_self":0.05}|"max_self" must be a percentage
		{"function":"a","max_self":"5"}|must be a percentage
		{"function":"a","max_self":"101%"}|must be a percentage
		{"function":"a"}|give "max_total" or "max_self"
		{"function":"a","match":"a","max_self":"5%"}|either "function"
		{"match":"(","max_self":"5%"}|not an extended regular expression
		{"function":"a","max_self":"5%","max_self":"6%"}|:2: .*duplicate
		{"function":"a","max_self":"5%"},|:2: not valid JSON
		"a"|expected an object
		|no limits
	END
	run 2 pgate --budget - new <<<'{"malloc":"5%"}'
	has err 'unknown key "malloc"; .*"function": "malloc"'
}

test_names_stay_text_in_every_format() {
	need jq xmllint
	local name=$'<b>&"x"|`*]]>\033[2J\xff'
	profile base "main;$name 400" 'main;run 3600'
	profile new "main;$name 800" 'main;run 3600'
	run 1 pgate base new
	lacks out $'\033'
	run 1 pgate --json base new
	same "$(jq -r '.regressions[0].name' out)" "${name%?}"$'\xef\xbf\xbd'
	run 1 pgate --junit --max-total 50% base new
	same "$(xmllint --xpath 'string(//testcase[failure]/@name)' out)" $'<b>&"x"|`*]]>\xef\xbf\xbd[2J\xef\xbf\xbd'
	has out 'tests="2" failures="1" errors="0"'
	run 1 pgate --markdown base new
	grep -Fq '| &lt;b\>&amp;"x"\|\`\*\]\]\>' out
	lacks out '<b'
}

test_no_verdict_is_reported_in_every_format() {
	need jq xmllint
	echo 'a 1' >'<plain>'
	run 2 pgate --json '<plain>' '<plain>'
	same "$(jq -c '[.verdict, .regressions, .total.new.samples, (.problems | length)]' out)" '["trouble",[],null,2]'
	run 2 pgate --junit '<plain>' '<plain>'
	xmllint --xpath 'string(//error)' out | grep -q '^<plain>: the number of samples is unknown'
	run 2 pgate --markdown '<plain>' '<plain>'
	has out '^- \*\*Problem\*\*: &lt;plain'
}

test_a_stack_of_100000_frames_is_blamed_at_its_leaf() {
	local deep
	deep=$(seq -s ';' -f f%g 100000)
	profile base "$deep 400" 'other 3600'
	profile new "$deep 900" 'other 3600'
	(ulimit -s 1024 && run 1 pgate base new)
	has out '^FAIL: 1 regression$'
	has out '^    in f1 > \(99989 more\) > f99991 .* > f100000$'
}

test_resamplings_of_a_real_profile_pass_until_a_function_grows() {
	local seed grown
	pcollapse -q --meta "$ROOT/sample-data/python.perf.zst" >real
	for seed in 1 2 3 4; do
		"$BUILD/bench/resample" "$seed" 4000 real base new
		run 0 pgate base new
		grown=$("$BUILD/bench/resample" --grow "$seed" 4000 real base new)
		run 1 pgate --json base new
		grep -Fq "\"${grown#* }" out
	done
}
