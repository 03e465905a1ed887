# shellcheck shell=bash disable=SC2016
# shellcheck source=tests/live.sh
source "$ROOT/tests/live.sh"

RATE=2999
USUAL=(./slowdown 20 130)
SLOWER=(./slowdown 120 130)

# Gives ./slowdown, and the artifacts of its usual run in first/.
prepare() {
	if [[ ! -d $CACHE/first ]]; then
		build slowdown
		pflame-ci -q -F $RATE -o first -- "${USUAL[@]}" >/dev/null
		mv slowdown first "$CACHE"
	fi
	cp -r "$CACHE"/{slowdown,first} .
}

# ci STATUS ARGUMENT...
ci() {
	run "$1" pflame-ci -F $RATE "${@:2}"
}

# holds DIR FILE...
holds() {
	same "$(cd "$1" && echo *)" "${*:2}"
}

test_a_first_build_passes_and_clears_what_is_stale() {
	prepare
	mkdir -- 'tmp %p' '-a b'
	touch -- '-a b'/{diff.svg,junit.xml,mine}
	TMPDIR='tmp %p' ci 0 -o '-a b' --base 'no such file' --max-total 5% -- "${USUAL[@]}"
	lines_are out 'done'
	has err 'no such file does not exist'
	holds './-a b' flame.svg mine profile.folded summary.md
	has './-a b/summary.md' 'A base is missing'
	has './-a b/summary.md' '\| render \|'
	has './-a b/profile.folded' ';main;render '
	rmdir 'tmp %p'
}

test_a_slowdown_fails_with_every_artifact() {
	prepare
	cp first/profile.folded before
	ci 1 -o first --base first/profile.folded -- "${SLOWER[@]}"
	holds first compared-with.folded diff.svg flame.svg gate.json junit.xml profile.folded summary.md
	cmp before first/compared-with.folded
	has err '^parse$'
	has first/summary.md '^### FAIL: 1 regression'
	has first/summary.md '^\| parse \|.*main .> parse \|$'
	has first/gate.json '"name": "parse"'
	has first/junit.xml 'name="parse"><failure'
	pcollapse first/diff.svg >differential
	has differential ';main;parse [0-9.]+ [0-9]+$'
}

test_a_graph_can_be_the_base_and_a_speedup_passes() {
	prepare
	ci 0 -q --output=next --base=first/flame.svg -- ./slowdown 0 130
	lines_are err
	has next/summary.md '^### PASS'
	pflame --format html -o report.html first/profile.folded
	ci 1 -onext --base report.html --base first/profile.folded --max-total 20% ./slowdown 40 260
	has next/summary.md '^### FAIL: .*the total rose by more than 20%$'
	has next/summary.md 'mean of 2 runs'
}

test_a_budget_is_checked_without_a_base() {
	prepare
	echo '{"limits":[{"function":"render","max_total":"50%"}]}' >'my budget'
	ci 1 -o next --base none --absolute --budget 'my budget' -- "${USUAL[@]}"
	has next/summary.md 'over its limit of 50%'
	ci 2 -o next --budget none -- ./slowdown 0 20
	has next/summary.md '^    pgate: .*none: cannot open'
}

test_a_failing_program_gives_3_whatever_its_status() {
	local status
	prepare
	for status in 1 2 125; do
		ci 3 -o next --base first/profile.folded -- ./slowdown 0 20 $status
		has next/summary.md "^### FAIL: the program exited with status $status$"
		holds next compared-with.folded diff.svg flame.svg profile.folded summary.md
	done
	run 3 pflame-ci -F 1 -o next -- sh -c 'exit 125'
	holds next summary.md
	ci 3 -o next -- ./no-such-program
	ci 3 -o next -- sh -c 'kill -KILL $$'
}

test_trouble_gives_2_and_says_why() {
	prepare
	ci 2 -o next --base first/profile.folded -- ./slowdown 0 20
	has next/summary.md 'Problem.*too few samples'
	echo 'not a profile' >bad
	ci 2 -o next --base bad -- ./slowdown 0 20
	holds next flame.svg profile.folded summary.md
	has next/summary.md '^    pcollapse: .*bad'
	run 2 pflame-ci -F 1 -o next -- true
	has next/summary.md 'gave no samples'
	run 2 pflame-ci -F fast -o next -- true
	has next/summary.md 'prec could not record'
}

test_a_failed_run_never_replaces_a_good_base() {
	local command
	prepare
	cp -r first before
	for command in '3 ./missing' '3 ./slowdown 20 130 1' '2 ./slowdown 0 20'; do
		# shellcheck disable=SC2086
		ci ${command%% *} -o first --base first/profile.folded --save-base before/profile.folded -- ${command#* }
		cmp before/profile.folded first/profile.folded
		cmp before/flame.svg first/flame.svg
		cmp before/profile.folded first/compared-with.folded
	done
	has first/failed.svg '<title>render '
	run 137 pflame-ci -o first -- sh -c 'kill -KILL "$(cut -d " " -f 4 /proc/$PPID/stat)"'
	ci 1 -o first --base first/profile.folded --save-base before/profile.folded -- "${SLOWER[@]}"
	cmp before/profile.folded first/profile.folded
	[[ ! -e first/failed.svg ]]
}

test_a_cancelled_run_has_a_marked_graph_and_no_verdict() {
	local signal
	prepare
	for signal in TERM INT; do
		run 2 env --default-signal pflame-ci -o next --base first/profile.folded --save-base saved --runs 2 -- \
			sh -c './slowdown 0 50; trap "exit 0" TERM INT; kill -$0 "$(cut -d " " -f 4 /proc/$PPID/stat)"
				for i in $(seq 100); do sleep 0.1; done; touch saved' $signal
		lines_are out 'done'
		has next/flame.svg "partial profile: the recording was cancelled by SIG$signal"
		[[ ! -e saved && ! -e next/gate.json ]]
	done
}

test_runs_stay_apart_on_both_sides() {
	prepare
	echo input >input
	ci 0 -o next --runs 3 -- sh -c 'cat; ./slowdown 10 60' <input
	lines_are out input 'done' input 'done' input 'done'
	ci 1 -o next --runs=2 --base next/profile.folded -- sh -c './slowdown 70 60'
	same "$(grep -o '"runs": [0-9]*' next/gate.json | xargs)" 'runs: 3 runs: 2'
	has next/summary.md '^\| parse \|'
	ci 2 -o other --base next/flame.svg -- "${SLOWER[@]}"
	has other/summary.md 'runs that are added up is 1 here, and 2 in'
}

test_other_options_go_to_prec() {
	prepare
	ci 0 -o next --wall --sampler perf --call-graph=fp --no-inline sleep 0.2
	has next/profile.folded '"event":"wall-clock"'
	has next/profile.folded '\[off-cpu\] '
}

test_a_cut_base_gives_no_verdict() {
	prepare
	gzip <first/profile.folded | head -c -3 >cut.gz
	ci 2 -o next --base cut.gz -- ./slowdown 0 20
	has next/summary.md 'gzip data is cut short'
}

# The jobs keep whatever is called profile.folded as the next base.
test_a_full_disk_gives_2_and_leaves_no_part_of_a_profile() {
	prepare
	mkdir next
	need_tmpfs next
	run 2 unshare -rm sh -c 'mount -t tmpfs -o nr_blocks=1 none next && echo full >next/mine &&
		{ "$@"; status=$?; ls next >names; exit $status; }' - pflame-ci -o next -- ./slowdown 0 20
	has err 'No space left'
	lacks names 'profile|svg'
}

test_reports_call_a_base_by_its_name() {
	prepare
	mkdir new below
	echo 'main 5' | tee new/a.folded >b.folded
	cd below || exit
	cp -r ../new .
	ci 2 -o next --base new/a.folded --base ../b.folded --base "$PWD/new/a.folded" -- ../slowdown 0 20
	same "$(grep -o '"[^"]*: the number of samples' next/gate.json | cut -d : -f 1 | paste -sd ' ')" \
		"\"new/a.folded \".../b.folded \"...$PWD/new/a.folded"
}

test_a_wrong_call_runs_nothing() {
	local call
	for call in '' '-o' '-o dir --what' '-o dir --absolute=1' '-o dir --runs 0' '-o dir --max-total lots' '-o /dev/null/dir'; do
		# shellcheck disable=SC2086
		run 2 pflame-ci $call -- touch ran
	done
	run 2 pflame-ci -o dir
	has err 'give a command'
	[[ ! -e ran && ! -e dir ]]
	run 0 pflame-ci --version
	has out '^pflame-ci \(pflame\) [0-9]'
}

test_it_works_where_perf_events_are_denied() {
	local status=0
	prepare
	run 0 without_perf pflame-ci -o next -- ./slowdown 50 550
	has next/profile.folded '"sampler":"ptrace"'
	without_perf pflame-ci -o next --base next/profile.folded -- ./slowdown 400 550 || status=$?
	! grep -q 'uneven periods' next/summary.md || skip 'the machine is too busy to sample evenly with ptrace'
	same $status 1
	has next/summary.md '^\| parse \|'
}

# The hosted services are not run. These run their scripts, with the variables that they set.

test_the_action_profiles_and_keeps_its_inputs_as_text() {
	prepare
	sed -n '/id: profile/,/^$/p' "$ROOT/action.yml" | sed '1,/run: |/d' >step
	export RUNNER_TEMP=$PWD GITHUB_OUTPUT=outputs GITHUB_STEP_SUMMARY=summary PFLAME_FREQ=$RATE
	PFLAME_COMMAND=${USUAL[*]} run 0 bash -eo pipefail step
	lines_are outputs status=0 "directory=$PWD/pflame" is-base=true
	PFLAME_COMMAND=${SLOWER[*]} run 0 bash -eo pipefail step
	has outputs '^status=1$'
	has summary '^### FAIL: 1 regression'

	rm outputs
	cp pflame-base/profile.folded good
	PFLAME_COMMAND='./slowdown 0 10' PFLAME_RUNS=2 PFLAME_OPTIONS='--no-inline -q' run 0 bash -eo pipefail step
	lines_are out 'done' 'done'
	lines_are outputs status=2 "directory=$PWD/pflame"
	cmp good pflame-base/profile.folded

	rm outputs
	PFLAME_COMMAND='false | true' PFLAME_BASE='"; $(touch ran) `touch ran`' run 0 bash -eo pipefail step
	lines_are outputs status=3 "directory=$PWD/pflame"
	[[ ! -e ran ]]
	sed -n '/run: |/,/^$/p' "$ROOT/action.yml" >scripts
	has scripts pflame-ci
	lacks scripts '\$\{\{'
}

test_the_gitlab_job_moves_its_base_only_on_the_default_branch() {
	prepare
	sed -n '/^    - |$/,/^  [a-z]/s/^      //p' "$ROOT/ci/gitlab.yml" >job
	export PFLAME_OPTIONS="-F $RATE --min-change 5"
	PFLAME_CACHE_POLICY=pull-push PFLAME_COMMAND=${USUAL[*]} run 0 sh -e job
	PFLAME_CACHE_POLICY=pull PFLAME_COMMAND=${SLOWER[*]} run 1 sh -e job
	has pflame-out/junit.xml 'name="parse"><failure'
	cmp .pflame-base/profile.folded pflame-out/compared-with.folded
	PFLAME_CACHE_POLICY=pull-push PFLAME_COMMAND='./slowdown 0 20' run 2 sh -e job
	PFLAME_CACHE_POLICY=pull-push PFLAME_COMMAND="${USUAL[*]}; kill \$PPID; sleep 1" run 2 sh -e job
	cmp .pflame-base/profile.folded pflame-out/compared-with.folded
}
