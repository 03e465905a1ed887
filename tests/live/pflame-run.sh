#!/bin/bash
# pflame-run goes from a command to a report, and leaves the command as it is.
# shellcheck disable=SC2016
# shellcheck source=tests/live.sh
source "$ROOT/tests/live.sh"

test_report_has_times_kinds_and_lines() {
	cached truth
	run 0 pflame-run ./truth split 0.3
	has err '%  spin$'
	same "$(tail -n 1 err)" "pflame-run: wrote $PWD/pflame.html"
	pcollapse --timeline pflame.html | pfocus --range 0,100 >folded
	has folded ';main:[^;]*truth\.c:[0-9]+;half'
	lacks pflame.html 'id="[a-z-]*source'
}

test_command_keeps_its_streams_and_status() {
	cached truth
	echo given >in
	run 7 pflame-run -o 'a b.svg' sh -c 'cat; ./truth split 0.1 >/dev/null; ls /proc/$$/fd >fds; exit 7' <in
	lines_are out given
	has 'a b.svg' '<svg'
	sh -c 'ls /proc/$$/fd >own-fds' <in
	same "$(cat fds)" "$(cat own-fds)"
}

test_printed_pipeline_runs() {
	cached truth
	run 0 pflame-run --print -F 500 --wall -o "it's.txt" ./truth split 0.2
	[[ ! -e "it's.txt" ]] || fail "--print ran the pipeline"
	has out '^prec --lines -F 500 --wall ./truth split 0.2 \| pcollapse .*\| pdemangle \| pflame'
	sh out 2>/dev/null
	has "it's.txt" 'half'
}

test_saved_profile_and_running_process() {
	cached truth
	prec -q --raw -o data ./truth split 0.2 2>/dev/null
	run 0 pflame-run -q -i data -o saved.folded
	lines_are err
	has saved.folded ';half'
	background ./truth split 20
	run 0 pflame-run -p "$pid" -d 0.3 -o 'live.%p.folded'
	has live.[0-9]*.folded '^truth;.*;main'
}

test_signal_reaches_the_command_and_the_report_is_written() {
	local status=0
	need_sampler auto 'cannot record'
	background pflame-run -o out.folded bash -c 'trap "echo once >>got; exit 3" TERM
		for ((i = 0; i < 100000; i++)); do :; done; : >ready; while :; do :; done'
	eventually test -e ready
	kill -TERM "$pid"
	wait "$pid" || status=$?
	same "$status" 3
	lines_are got once
	has out.folded '^bash;'
}

test_open_gives_the_report_to_the_browser() {
	cached truth
	printf '#!/bin/sh\necho "$1" >opened\n' >browser
	chmod +x browser
	BROWSER=./browser run 0 pflame-run --open -o graph.svg ./truth split 0.1
	eventually test -s opened
	lines_are opened "$PWD/graph.svg"
}

test_joined_options_and_missing_values() {
	run 0 pflame-run --print -qao graph.svg true
	has out '^prec --lines -a true .* pflame -o graph.svg$'
	run 125 pflame-run -F
	has err 'needs a value'
	run 125 pflame-run -F -- true
	has err 'needs a value'
}

test_no_samples_and_failures() {
	need_sampler auto 'cannot record'
	run 0 pflame-run -F 1 true
	has err 'pflame.html was not written'
	run 127 pflame-run ./missing
	run 125 pflame-run -o report.png touch ran
	run 125 pflame-run -o absent/report.html touch ran
	run 125 pflame-run --wall -e cycles touch ran
	run 125 pflame-run --no-such-option touch ran
	[[ ! -e ran && ! -e pflame.html ]] || fail "$(ls)"
}
