# shellcheck shell=bash

GREY='#d4d4d4'

# shellcheck source=tests/graphs.sh
source "$ROOT/tests/graphs.sh"

# recorded FILE PERIOD STACK=SAMPLES...: a profile in ns, with its metadata.
recorded() {
	printf '%s\n' "${@:3}" | awk -F = -v period="$2" '
		{ lines = lines sprintf("%s %.0f\n", $1, $2 * period); samples += $2 }
		END { printf "# pflame {\"unit\":\"ns\",\"samples\":%d,\"weight\":%.0f}\n%s", samples, samples * period, lines }' >"$1"
}

# column NAME N: of the box with that name; 1 is the title, 3 x, 5 the width and 7 the fill.
column() {
	awk -F '\t' -v name="$1 (" -v at="$2" 'index($1, name) == 1 { print $at }' boxes
}

# hues_are NAME=grey|orange|blue...
hues_are() {
	local pair fill hue
	for pair; do
		fill=$(column "${pair%=*}" 7)
		if [[ $fill == "$GREY" ]]; then
			hue=grey
		elif ((16#${fill:1:2} > 16#${fill:5:2})); then
			hue=orange
		else
			hue=blue
		fi
		same "${pair%=*}=$hue" "$pair"
	done
}

test_totals_selves_and_removed_paths() {
	stacks 'm 5 5' 'm;added 0 15' 'm;gone;leaf 20 0' 'm;less 40 10' 'm;p 10 10' 'm;p;child 20 40' >in
	draw --width 1020 in
	lines_are err
	cut -f 1,3,5 boxes | tr '\t' '|' >seen
	lines_are seen \
		'all (80 samples, 100%; -15 samples from 95, -15.8%)|10|1000' \
		'm (80 samples, 100%; -15 samples from 95, -15.8%; self unchanged)|10|1000' \
		'added (15 samples, 18.8%; new, +15 samples; self +15 samples from 0)|10|150' \
		'gone (0 samples, 0%; removed, -20 samples; self unchanged)|160|200' \
		'leaf (0 samples, 0%; removed, -20 samples; self -20 samples to 0)|160|200' \
		'less (10 samples, 12.5%; -30 samples from 40, -75.0%; self -30 samples from 40, -75.0%)|360|100' \
		'p (50 samples, 62.5%; +20 samples from 30, +66.7%; self unchanged)|460|500' \
		'child (40 samples, 50.0%; +20 samples from 20, +100%; self +20 samples from 20, +100%)|460|400'
	hues_are m=blue added=orange gone=blue less=blue p=orange child=orange
	has graph.svg '<g class="new"><title>added '
	has graph.svg '<g class="removed"><title>leaf '
	has text '^95 → 80 samples, -15.8%$'
	has text 'any change may be noise'
	same "$(grep -xE -- '[-+][0-9]+%|same|new|removed' text | paste -sd ' ')" '-50% -10% same +10% +100% new removed'
	read-svg profile graph.svg | cmp - in
}

test_negate_tells_the_same_story_at_the_old_widths() {
	stacks 'm;gone 20' 'm;less 40' 'm;more 10' >old
	stacks 'm;added 10' 'm;less 10' 'm;more 20' >new
	pdelta new old | draw --negate --width 820
	hues_are m=blue added=orange gone=blue less=blue more=orange
	same "$(column less 5) $(column added 5)" '400 100'
	has boxes '^gone \(20 samples, 28.6%; removed, -20 samples'
	has boxes '^added \(0 samples, 0%; new, \+10 samples'
	has text '^70 → 40 samples, -42.9%$'
	has text 'negated'
}

test_noise_stays_grey() {
	recorded old 1000000 'm;steady=1000' 'm;slower=1000' 'm;rare=3' 'm;gone=50'
	recorded new 1000000 'm;steady=1080' 'm;slower=1200' 'm;stray=3' 'm;added=50'
	pdelta old new | draw --minwidth 0
	hues_are steady=grey slower=orange rare=grey stray=grey gone=blue added=orange
	has boxes '^steady .*\+8.00%, within noise'
	has graph.svg '<g class="same removed"><title>rare '
	has graph.svg '<g class="same new"><title>stray '
	has text '^same or noise$'
	lacks text 'may be noise'
	pdelta --no-meta old new | draw
	hues_are steady=orange
}

test_noise_follows_each_sides_own_samples() {
	recorded slow-rate 10000000 'a=100' 'b=100'
	recorded fast-rate 100000 'a=12000' 'b=20000'
	pdelta slow-rate fast-rate | draw
	hues_are a=grey b=orange
	has text '200 → 32,000 samples'
}

test_runs_of_different_lengths() {
	recorded short 1000000 'm;a=50' 'm;b=30' 'm;c=20'
	recorded long 1000000 'm;a=5500' 'm;b=500' 'm;c=4000'
	pdelta short long | draw
	hues_are a=orange b=orange
	has text 'compare shares with pdelta -n'
	# Scaling must not make 50 samples look like 5,000.
	pdelta -n short long | draw
	hues_are m=grey a=grey b=blue c=orange
	has text 'normalized · 100 → 10,000 samples'
	has text 'before is scaled by 100, so these are changes of share'
	lacks text 'outweigh|filtered'
	pdelta -n long short | pfocus --keep c | draw
	hues_are c=blue
	# Joined to one with another scale, no sample count holds.
	cat <(pdelta -n short long) <(pdelta short long) | draw
	has text 'any change may be noise'
}

test_the_flaws_of_both_sides_are_noted() {
	stacks '# pflame {"unit":"ns","samples":200,"weight":200,"lost":200,"command":"./old","sampler":"perf"}' 'a 200' >old
	stacks '# pflame {"unit":"ns","samples":200,"weight":200,"command":"./new","sampler":"ptrace"}' '[truncated];a 200' >new
	pdelta old new | draw
	has text '^\./old → \./new$'
	has text 'before: 50.0% of samples were lost'
	has text 'after: 100% of stacks are truncated'
	has text 'the samplers differ: perf before, ptrace after'
}

test_one_side_may_be_empty() {
	stacks 'm;a 5 0' | draw
	has boxes '^a \(0 samples, 0%; removed'
	stacks 'm;a 0 5' | draw
	has boxes '^a \(5 samples, 100%; new'
	stacks 'm;a 0 0' >in
	run 1 pflame in
	stacks 'a 18446744073709551615 0' 'b 0 1' >in
	run 1 pflame in
	has err 'add up to more than'
}

test_other_options_apply() {
	stacks 'm;a;x 10 20' 'm;b;x 10 0' 'm;b;y 0 10' >in
	draw --reverse in
	has boxes '^x \(20 samples, 66.7%; unchanged\)'
	has boxes '^b \(0 samples, 0%; removed, -10 samples\)'
	draw --base b --factor 2 --countname ms --colors mem --colordiffusion in
	has boxes '^x \(0 ms, 0%; removed, -20 ms'
	has text '^20 → 20 ms'
	hues_are b=grey x=blue y=orange
	draw --total 80 --width 820 in
	same "$(column m 5)" 400
	has boxes '^m \(30 samples, 37.5%'
	printf 'y\tclass=mine\n' >attributes
	draw --nameattr attributes --width 300 in
	has graph.svg '<g class="mine new">'
	has text '^removed$'
	stacks 'a 1 2' 'b 3 0' 'a 4 0' | draw --flamechart
	same "$(cut -d ';' -f 2 boxes | cut -d , -f 1 | tail -n 3 | paste -sd '|')" ' +1 sample from 1| removed| removed'
	stacks 'thread 12 500' | draw --no-diff
	has boxes '^thread 12 \(500 samples'
}

test_uneven_periods_widen_the_noise() {
	local keys='"version":1,"unit":"ns","samples":1000'
	printf '%s\n' "# pflame {$keys,\"weight\":1000000}" 'main;a 200000' 'main;b 800000' >old
	printf '%s\n' "# pflame {$keys,\"weight\":1100000}" 'main;a 300000' 'main;b 800000' >new
	pdelta old new | pflame --format text >graph
	has graph '\[a \+50.0%'
	sed -i '1s/}/,"uneven":900}/' old new
	pdelta old new | pflame --format text >graph
	lacks graph '\+50.0%'
	has graph '1,000 → 1,000 samples'
}

test_a_frame_that_all_but_vanished_is_named() {
	pflame --format text >graph <<<$'main;parse;lex 1500 4\nmain;gone 2000 0\nmain;paint 600 1200'
	has graph '^Note: lex is drawn thin, but changed by -1,496 samples'
	pflame --format text >graph <<<$'main;parse;lex 1500 400\nmain;gone 2000 0\nmain;paint 600 1200'
	lacks graph 'drawn thin'
}
