# shellcheck shell=bash
# shellcheck disable=SC2086 # a command or its options are words in one variable
# Samples' times: through pcollapse, the filters and the report.

# sample THREAD TID TIME MILLISECONDS FRAME...: the leaf first. [off-cpu] makes it a wait.
sample() {
	local cpu=' [000]'
	[[ $5 != '[off-cpu]' && $5 != '[unsampled]' ]] || cpu=
	printf '%s 1/%d%s %s: %d000000 wall-clock: \n' "$1" "$2" "$cpu" "$3" "$4"
	printf '\t            1190 %s (/app)\n' "${@:5}"
	echo
}

# recording [START_TIME]: the server is blocked from 1.0 s to 1.3 s, while the janitor compacts.
recording() {
	echo "# pflame {\"version\":1,\"event\":\"wall-clock\",\"unit\":\"ns\",\"start_time\":${1:-5000000000},\"time_origin\":100000000000}"
	sample server 2 100.500000 10 _ZN3app5serveEv main
	sample janitor 3 101.100000 10 compact compact main
	sample janitor 3 101.200000 10 compact main
	sample janitor 3 100.000000 1000 '[off-cpu]' sleep main
	sample server 2 101.000000 300 '[off-cpu]' lock main
	sample server 2 101.500000 10 _ZN3app5serveEv main
}

with_times() {
	recording "$@" | pcollapse --timeline
}

stacks() {
	grep -v '^#' "$@"
}

# window_has FILE RANGE LINE...
window_has() {
	run 0 pfocus --range "$2" "$1"
	lines_are err
	stacks out >window
	lines_are window "${@:3}"
}

# The pid, tid and name of each track.
tracks() {
	sed -En 's/^# @[0-9]+ ([^ ]+ [^ ]+) [0-9]+ [0-9]+ (.*)\|$/\1 \2/p' "$@"
}

test_the_stacks_are_those_without_times() {
	with_times >timed
	same "$(grep -v '^# @' timed)" "$(recording | pcollapse)"
	lacks timed '^#.*[0-9]$'
	same "$(pcollapse timed)" "$(recording | pcollapse)"
	same "$(tracks timed)" $'1 2 server\n1 3 janitor'
	golden timed timeline.folded
}

test_a_range_clips_waits_and_keeps_its_origin() {
	with_times >timed
	window_has timed 1.05,1.15 'janitor;main;compact;compact 10000000' 'server;main;lock;[off-cpu] 100000000'
	cp out cut
	window_has cut 1.12, 'server;main;lock;[off-cpu] 30000000'
	window_has timed ,0.5 'janitor;main;sleep;[off-cpu] 500000000'
	for range in 0.5,0.6 0.9,1.1 '1.2,'; do
		recording | pcollapse --range "$range" | stacks >expected
		pfocus --range "$range" timed | stacks | cmp - expected
		pcollapse --range "$range" timed | stacks | cmp - expected
		recording | pcollapse --timeline --range "$range" | pfocus --range "$range" | stacks | cmp - expected
	done
	run 0 pfocus --range 9,10 timed
	has err 'leaves no sample; the profile runs from 0.000000 to 1.510000'
	run 1 pfocus --range 0,1 <<<'a;b 1'
	has err 'pcollapse --timeline'
}

test_a_weight_that_is_no_duration_is_never_clipped() {
	recording | pcollapse -q --timeline --count >counted
	window_has counted 1.25,1.26 'server;main;lock;[off-cpu] 1'
	recording | sed 's/wall-clock/page-faults/; s/"ns"/"events"/' | pcollapse --timeline | pfocus --hide off-cpu >faults
	window_has faults 1,1.001 'server;main;lock 300000000'
}

test_time_with_no_stack_is_not_a_wait() {
	{ recording && sample server 2 101.600000 500 '[unsampled]'; } | pcollapse --timeline >timed
	has timed '^# @UTC 5000000000 0 1600000001\|$'
}

test_threads_are_chosen_by_id_or_name() {
	with_times >timed
	same "$(pfocus --thread 3 timed | tracks)" '1 3 janitor'
	same "$(pfocus --thread server timed | stacks)" "$(grep '^server' timed)"
	pfocus --thread 2,janitor timed | cmp - timed
	run 0 pfocus --thread 2,7 timed
	has err "no thread has the id or the name '7'"
}

test_a_renamed_thread_is_one_track_and_each_idle_cpu_another() {
	{
		sample late 2 2.000000 1 f
		sample early 2 1.000000 1 f
		sample swapper 0 1.000000 1 idle
		sample swapper 0 1.000000 1 idle | sed 's/\[000\]/[001]/'
	} | pcollapse --timeline >timed
	same "$(tracks timed)" $'1 0 swapper/0\n1 0 swapper/1\n1 2 late'
}

test_every_filter_keeps_the_times() {
	local filter
	with_times >timed
	for filter in pdemangle precurse pmerge 'pthreshold --max-depth 2' 'pfocus --reverse' \
		'pfocus --drop sleep' 'pfocus --hide main --rename janitor=server' 'pfocus --no-meta --from main'; do
		run 0 $filter timed
		lines_are err
		same "$(pfocus --range 0.4,1.25 out | stacks)" "$(recording | pcollapse --range 0.4,1.25 | $filter | stacks)"
	done
}

test_tools_that_drop_the_times_say_so() {
	local call
	with_times >timed
	for call in 'pdelta timed' pflame 'pexport -f pprof' 'pexport -f json' 'pfocus --time-order'; do
		run 0 $call timed
		has err "(drop|leaves out).* times|times are dropped"
	done
	pcollapse timed >plain
	run 0 pdelta plain timed
	lines_are err "pdelta: timed: the samples' times are dropped: a differential has none"
}

test_time_order_comes_from_the_times() {
	with_times >timed
	recording | pcollapse --time-order | stacks >expected
	pcollapse --time-order timed | stacks | cmp - expected
	pflame --flamechart timed | pcollapse | stacks | cmp - expected
	run 2 pcollapse --timeline --time-order timed
}

test_input_without_times_is_refused() {
	run 1 pcollapse --timeline <<<'a;b 1'
	has err "--timeline needs each sample's time"
	run 1 pcollapse --timeline "$ROOT/tests/fixtures/imports/go-cpu.pb.gz"
	run 1 pcollapse --timeline < <(sample app 0 0.000000 1 f)
	has err 'all are 0'
}

test_grep_leaves_the_times_of_the_stacks_that_stay() {
	local word
	with_times >timed
	for word in janitor compact sleep "main;lock"; do
		grep -v "$word" timed >less
		run 0 pfocus less
		lines_are err
		pfocus --drop "${word#*;}" timed | cmp - out
	done
}

test_other_edits_drop_the_times_with_a_warning() {
	local edit
	with_times >timed
	# The two stacks of compact() weigh the same, so only the check can tell their times apart.
	for edit in sort 'sort -r' tac 'sed s/lock/wait/' 'sed s/300000000$/600000000/' 'head -n -1' \
		'sed /^#.@2/d' 'sed /^janitor;main;compact;/s/;compact//' "sed \$s/.|/Z|/" 'cat - plain' 'cat plain -'; do
		recording | pcollapse >plain
		$edit <timed >edited
		run 0 pfocus edited
		has err "times are dropped"
		lacks out '^# @'
		same "$(stacks out)" "$(stacks edited | pfocus)"
	done
}

test_pmerge_aligns_by_the_time_of_day() {
	with_times >a
	with_times 7000000000 >b
	run 0 pmerge b a
	lines_are err
	cp out both
	pmerge a b | cmp - both
	cat a b | pmerge | cmp - both
	pcollapse --timeline <(recording) <(recording 7000000000) | cmp - both
	window_has both 3.25,3.4 'server;main;lock;[off-cpu] 50000000'
	same "$(pmerge --label a b | tracks)" $'1 2 server;a\n1 3 janitor;a\n1 2 server;b\n1 3 janitor;b'
	run 0 pcollapse --timeline < <(recording && recording 7000000000)
	has err 'different clocks'
	lacks out '^# @'
}

test_pmerge_says_when_clocks_are_not_known_to_agree() {
	with_times >wall
	sample app 1 10.000000 1 early | pcollapse --timeline --meta >a
	sample app 1 12.000000 1 late | pcollapse --timeline --meta >b
	run 0 pmerge a b
	has err 'aligned by their timestamps'
	cp out both
	window_has both 2, 'app;late 1000000'
	run 0 pmerge wall a
	has err 'share no clock'
	lacks out '^# @'
}

test_a_report_gives_the_times_back() {
	local options
	with_times >timed
	for options in '' --flamechart --reverse; do
		run 0 pflame $options -o report.html timed
		lines_are err
		pcollapse --timeline report.html | cmp - timed
	done
	same "$(pcollapse report.html)" "$(recording | pcollapse)"
	pflame --base lock -o report.html timed
	pcollapse --timeline report.html >based
	window_has based 1.2, 'lock;[off-cpu] 100000000'
}

test_long_input_gives_the_same_bytes_with_any_number_of_threads() {
	"$BUILD/bench/busy-threads" 3 20 >in
	pcollapse --timeline -n 1 in >timed
	pcollapse --timeline -n 3 in | cmp - timed
	pfocus timed | cmp - timed
	same "$(pfocus --range 7.5,12.25 timed | stacks)" "$(pcollapse --range 7.5,12.25 in | stacks)"
	pflame -o report.html timed
	pcollapse --timeline report.html | cmp - timed
}

test_nanoseconds_are_kept() {
	{ sample app 1 1.000000000 1 first && sample app 1 1.000000003 1 second; } | pcollapse --timeline >timed
	window_has timed 0.000000003, 'app;second 1000000'
}

test_exports_have_the_real_times() {
	local format
	with_times >timed
	for format in firefox speedscope; do
		run 0 pexport -f $format -o exported timed
		lines_are err
		same "$(pcollapse exported)" "$(recording | pcollapse)"
		pcollapse --timeline exported >back
		window_has back 1.05,1.15 'janitor;main;compact;compact 10000000' 'server;main;lock;[off-cpu] 100000000'
	done
	same "$(pexport -f firefox timed | pcollapse --timeline | tracks)" "$(tracks timed)"
	cp timed again
	same "$(pmerge --label timed again | pexport -f firefox | grep -o '"pid":"[^"]*"' | uniq)" $'"pid":"1.0"\n"pid":"1.2"'
	run 0 pexport -f speedscope < <(recording | pcollapse -q --timeline --count)
	has err 'times in place of samples'
	run 0 pexport -f speedscope < <(sed '1s/"ns"/"bytes"/' timed)
	has err 'times are dropped'
	has out '"unit":"bytes"'
}
