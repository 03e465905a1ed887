#!/bin/bash
# The files that release b6a2619 stored open whole: every stack, weight and key of the metadata.

RELEASED=$ROOT/tests/fixtures/released

metadata() {
	sed -n 's/^# pflame //p' "$1"
}

# is_whole FILE NAME: it has the stacks of the released NAME.folded, and its metadata or more.
is_whole() {
	local expected=$RELEASED/$2.folded
	diff -u <(grep -v '^#' "$expected" | sort) <(grep -v '^#' "$1" | sort)
	jq -en --argjson old "$(metadata "$expected")" --argjson new "$(metadata "$1")" \
		'$new * $old == $new' >/dev/null || fail "metadata is lost: $(metadata "$1")"
}

# opens_as FILE NAME: without a warning.
opens_as() {
	run 0 pcollapse --strict "$RELEASED/$1"
	lines_are err
	is_whole out "$2"
}

# drawn_again_as FILE NAME
drawn_again_as() {
	local format
	for format in svg html; do
		pcollapse --strict "$RELEASED/$1" | pflame -q --strict -o again.$format
		pcollapse --strict again.$format >again
		is_whole again "$2"
	done
}

test_folded_stacks() {
	need jq
	local name
	for name in before lines differential; do
		opens_as $name.folded $name
		pflame -q --strict "$RELEASED/$name.folded" | pcollapse >drawn
		is_whole drawn $name
	done
}

test_two_profiles_give_the_stored_differential() {
	need jq
	pdelta -q --strict "$RELEASED"/{before,after}.folded >out
	is_whole out differential
}

test_svg() {
	need jq
	opens_as graph.svg before
	drawn_again_as graph.svg before
	opens_as differential.svg differential
	drawn_again_as differential.svg differential
}

test_html() {
	need jq
	opens_as report.html lines
	drawn_again_as report.html lines
}

test_raw_recordings_with_their_archive() {
	need jq
	local form
	for form in file pipe; do
		prec -q -i "$RELEASED/$form.data" --sysroot "$RELEASED/archive" | pcollapse --all --mark-inlined >out
		is_whole out $form
	done
	prec -q -i - --sysroot "$RELEASED/archive" < <(cat "$RELEASED/pipe.data") | pcollapse --all --mark-inlined >out
	is_whole out pipe
}

# gate STATUS STACK...: each of the budget's three limits is the only one that some profile exceeds.
gate() {
	printf '%s\n' '# pflame {"version":1,"unit":"samples"}' "${@:2}" >profile
	run "$1" pgate --budget "$RELEASED/budget.json" profile
}

test_budget() {
	gate 0 'main;parse 500' 'main;render 4000' 'main;render;scan 4000' 'main 1500'
	gate 1 'main;parse;scan 2000' 'main;render 4000' 'main 4000'
	has out 'parse'
	gate 1 'main;parse 500' 'main;render 6000' 'main 3500'
	has out '\^ren'
	gate 1 'main;parse 100' 'main;render;scan 9900'
	has out '\^ren'
}
