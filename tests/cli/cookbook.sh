# shellcheck shell=bash
# Runs the commands in docs/cookbook.md, and the examples with output in the manual pages.

# shellcheck source=tests/live.sh
source "$ROOT/tests/live.sh"

# cook REGEX: runs the opening commands, and those of the sections whose headings match. Their
# output is left in "out". No recipe may miss its mark.
cook() {
	ln -s "$ROOT/sample-data" .
	HEADING=$1 awk '
		/^#/ && !inside { wanted = /^# / || $0 ~ ENVIRON["HEADING"] }
		/^```/ { inside = $0 == "```sh"; next }
		inside && wanted' "$ROOT/docs/cookbook.md" >recipes
	(($(wc -l <recipes) > 1)) || fail "no section matches $1"
	HOME=$PWD run 0 bash -euo pipefail recipes
	lacks err 'matches no|no stack|no source|skipped|cannot'
}

NEEDY='hang together|Which line|Which instruction|functions waits|build slow|many runs|into a script'

test_recipes_that_need_nothing_else() {
	cook "$(grep '^## ' "$ROOT/docs/cookbook.md" | grep -Ev "$NEEDY" | tr -d '?' | paste -sd '|')"
	has out '^ +359 ms +8\.58% +4\.05 s +96\.8% +_PyEval_EvalFrameDefault'
	has out '^Note: 31\.8% of the profile was filtered out$'
	has out '%  parser '
	has callers.svg _Py_dict_lookup
	has compile.svg builtin_compile
}

test_the_call_graph() {
	need dot
	cook 'hang together'
	has calls.svg '>_PyEval_EvalFrameDefault<'
}

test_lines() {
	need g++
	need_perf_events
	cook 'Which line'
	has out '%  logs::parse$'
	has out 'demo\.cc$'
}

test_instructions() {
	need g++ objdump
	need_sampler auto 'cannot record'
	cook 'Which instruction'
	has out '100\.00%  std::__introsort_loop.*  \(loops\)$'
	has out '┌→'
}

test_my_functions_that_wait() {
	need gcc
	need_sampler auto 'cannot record'
	cook 'functions waits'
	has out '%  take_job '
	lacks out 'futex|nanosleep|pthread_cond'
}

test_slow_files_of_a_build() {
	need g++
	need_sampler auto 'cannot record'
	cook 'build slow'
	has out '%  cc1plus demo\.cc$'
}

test_merging() {
	need parallel gzip
	cook 'many runs'
	has all.folded '"samples":7063,'
	has each.svg profiles/node.gz
}

test_formats() {
	need jq
	cook 'into a script'
	lines_are out '[libz.so.1.2.13]'
	has functions.csv '^_PyEval_EvalFrameDefault,'
	has comment.md '^\| 359 ms \|'
}

test_the_manuals_examples_give_what_they_show() {
	local manual command count=0
	for manual in "$ROOT"/{demangle,filters,filters/*}/*.1.scd; do
		awk '/^```/ { shown = 0 } /^\$ / { shown = 1 } shown' "$manual" | sed 's/\\\\/\\/g' >expected
		while IFS= read -r command; do
			echo "$ $command"
			# pgate's example fails.
			eval "$command" 2>&1 </dev/null || true
			count=$((count + 1))
		done < <(sed -n 's/^\$ //p' expected) >out
		diff expected out
	done
	((count > 20))
}
