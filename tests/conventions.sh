# shellcheck shell=bash
# Runs a check on each of several tools. The tools are those that were built, so none is left out.

# pflame-run and pflame-ci are scripts around the others, which read no profile themselves.
ALL_TOOLS=()
for built in "$BUILD"/bin/*; do
	[[ $built == */pflame-* ]] || ALL_TOOLS+=("${built##*/}")
done

# Where a tool does not fail with 1.
declare -A FAILURE=([prec]=125 [pgate]=2)

samples() {
	printf '%b\n' 'app 7 1.000001: 3 cycles:' '\t4005d0 café (/app)' '\t4005e0 main (/app)' '' \
		'app 7 1.000002: 2 cycles:' '\t4005e0 main (/app)' ''
}

# What ends a frame, for the one tool that needs source positions.
position() {
	[[ $tool != pannotate ]] || echo :/usr/include/stdio.h:1
}

stacks() {
	printf '%s\n' 'app;main 2' "app;main;café$(position) 3"
}

# each CHECK CALL...: a call is a tool and its first arguments. The check gets its words in $call and
# the tool in $tool, what the test's own sound_input writes in the file "in", and its result in
# "expected".
each() {
	local check=$1 words call tool failure
	for words in "${@:2}"; do
		echo "$check: $words"
		read -ra call <<<"$words"
		tool=${call[0]} failure=${FAILURE[$tool]:-1}
		(
			cd "$(mktemp -d -p .)" || exit
			sound_input >in
			"${call[@]}" in >expected
			"$check"
		)
	done
}

# gives_expected ARGUMENT...: the call gives the sound input's result, and says nothing.
gives_expected() {
	run 0 "${call[@]}" "$@"
	cmp out expected
	lines_are err
}

# refuses REGEX ARGUMENT...: the call fails with this message and writes nothing.
refuses() {
	run "$failure" "${call[@]}" "${@:2}"
	has err "^$tool: .*$1"
	lines_are out
}
