# shellcheck shell=bash disable=SC2016
# What docs/formats.md promises of every tool that takes [FILE...] of text. limits-and-failures.sh has limits
# and failures.
# shellcheck source=tests/conventions.sh
source "$ROOT/tests/conventions.sh"

FILTERS=(pdemangle precurse pthreshold pfocus pmerge)
FOLDED_READERS=()
for name in "${ALL_TOOLS[@]}"; do
	[[ $name =~ ^(prec|pcollapse|pdelta|pgate)$ ]] || FOLDED_READERS+=("$name")
done
TOOLS=(pcollapse "${FOLDED_READERS[@]}")

# with_arguments TOOL ARGUMENT...: puts the tool on PATH with the arguments that it cannot do without.
with_arguments() {
	mkdir -p "$CACHE/bin"
	printf '#!/bin/sh\nexec "$BUILD/bin/%s" %s "$@"\n' "$1" "${*:2}" >"$CACHE/bin/$1"
	chmod +x "$CACHE/bin/$1"
}
PATH=$CACHE/bin:$PATH
with_arguments pexport --format callgrind
with_arguments pdelta "$CACHE/base"
with_arguments pgate "$CACHE/base"

is_view() {
	[[ " ${FILTERS[*]} " != *" $tool "* ]]
}

sound_input() {
	case $tool in
	pcollapse) samples ;;
	pdelta | pgate) { echo '# pflame {"unit":"samples"}' && stacks | sed 's/$/000/'; } | tee "$CACHE/base" ;;
	*) stacks ;;
	esac
}

test_help_is_backed_by_the_manual() {
	local program tool option
	for program in "$BUILD"/bin/*; do
		tool=${program##*/}
		run 0 "$program" --version
		has out "^$tool \(pflame\) [0-9]+\.[0-9]+\.[0-9]+$"
		run 0 "$program" --help
		has out "^Usage: $tool "
		has out '^Examples:$'
		lines_are err
		sed 's/\\f.//g; s/\\//g' "$BUILD/man/$tool.1" >manual
		grep -oE '^ +(-., )?--[a-z0-9-]+' out | grep -oE -- '-[^ ,]+' >options
		has options '^--quiet$'
		while read -r option; do
			has manual "(^|[^a-z-])$option([^a-z-]|$)"
		done <options
	done
}

wrong_calls() {
	for option in --no-such-option -o --quiet=yes; do
		run 2 "$tool" in "$option"
		has err "^$tool: .*; see $tool --help$"
		lines_are out
	done
	refuses 'missing: cannot open: No such file' in missing
	refuses 'is a directory; .*prec -i' .
	refuses '(empty|no samples)' /dev/null
	refuses '' <<<'# only a comment'
	refuses '' -q <<<'no profile here'
}
test_wrong_calls_and_missing_input_fail() { each wrong_calls "${TOOLS[@]}"; }

operands() {
	gives_expected <in
	gives_expected - -o - < <(cat in)
	cp in ./-name
	LC_ALL=C.UTF-8 gives_expected -- -name
	cat in in | "$tool" >expected
	gives_expected in - < <(cat in)
}
test_files_and_standard_input_are_alike() { each operands "${TOOLS[@]}"; }

output_file() {
	mkdir place
	echo old >place/file
	chmod 640 place/file
	ln -s place/file link
	refuses '' -o link /dev/null
	lines_are place/file old
	run 0 "$tool" -o link in
	lines_are out
	cmp place/file expected
	[[ -L link ]]
	same "$(stat -c %a place/file)" 640
	refuses '' -o place/new /dev/null
	same "$(ls -A place)" file
	refuses 'nowhere/file: cannot write' -o nowhere/file in

	mkfifo fifo
	"$tool" -o fifo in &
	cmp fifo expected
	wait $!
	[[ -p fifo ]]
	gives_expected -o /dev/stdout in
	"$tool" -o in in
	cmp in expected
}
test_output_replaces_a_file_only_when_whole() { each output_file "${TOOLS[@]}" pdelta pgate; }

saved_forms() {
	gives_expected < <(printf '\xef\xbb\xbf' && cat in)
	gives_expected < <(sed 's/$/\r/' in)
	gives_expected < <(sed 's/$/ \t /' in)
	gives_expected < <(sed -E 's/ ([0-9])/\t\1/' in)
	gives_expected < <(printf '\n# a comment 12\n\n' && cat in && printf '\n\n# end\n')
	gives_expected < <(printf %s "$(cat in)")
	for charset in UTF-16LE UTF-16BE; do
		gives_expected < <(sed '1s/^/\xef\xbb\xbf/; s/$/\r/' in | iconv -f UTF-8 -t "$charset")
	done
}
test_how_a_file_was_saved_changes_nothing() { each saved_forms "${TOOLS[@]}"; }

unreadable_lines() {
	local line=$(($(wc -l <in) + 1))
	{ cat in && printf 'stray\033[2Jwords\n\nmore of them\n'; } >bad
	run 0 "$tool" bad
	cmp out expected
	has err "^$tool: bad:$line: .*stray.x1b.2Jwords.* 1 more"
	same "$(wc -l <err)" 1
	gives_expected -q bad
	refuses "bad:$line: " --strict bad
}
test_unreadable_lines_are_skipped_unless_strict() { each unreadable_lines "${TOOLS[@]}"; }

wrong_tool() {
	refuses 'prec -i' <<<PERFILE2
	refuses 'prec' "$BUILD/bin/$tool"
	if [[ $tool == pcollapse ]]; then
		gives_expected < <(stacks)
	else
		refuses pcollapse < <(samples)
	fi
}
test_input_for_another_tool_names_that_tool() { each wrong_tool "${TOOLS[@]}"; }

catches_sigint() {
	[[ $(readlink "/proc/$1/exe") == */"$tool" ]] &&
		((0x$(awk '/^SigCgt/ { print substr($2, length($2)) }' "/proc/$1/status") & 2))
}

lets_sigint_through() {
	! catches_sigint "$1"
}

# Starts the tool as $pid on a pipe whose other end is descriptor 3, and interrupts it once.
interrupt_reader() {
	rm -f pipe && mkfifo pipe
	env --default-signal=INT "$tool" -o file - <pipe &
	pid=$!
	exec 3>pipe
	eventually catches_sigint "$pid"
	kill -INT "$pid"
	eventually lets_sigint_through "$pid"
}

interrupts() {
	local pid
	interrupt_reader
	cat in >&3
	exec 3>&-
	run 130 wait "$pid"
	cmp file expected

	echo old >file
	interrupt_reader
	cat in >&3
	kill -INT "$pid"
	run 130 wait "$pid"
	lines_are file old
	same "$(find . -name '.?*')" ''
}
test_the_first_interrupt_is_survived_and_the_second_is_not() { each interrupts "${TOOLS[@]}" pdelta pgate; }

overflow() {
	run 0 "$tool" < <(printf 'a%s %s\n' "$(position)" 18446744073709551614 "$(position)" 1)
	is_view || lines_are out 'a 18446744073709551615'
	refuses '2\^64' <<<$'a 18446744073709551615\na 1'
	refuses '2\^64' <<<'a 18446744073709551616'
}
test_weights_are_exact_until_they_overflow() { each overflow "${FOLDED_READERS[@]}"; }

folded_text() {
	run 0 "$tool" <<<$'m;f;g 0.1\nm;f.cold 2\nm;\xff\x01 3\nm;f 4\nm;f;g 0.2'
	lines_are out 'm;f 4' 'm;f.cold 2' 'm;f;g 0.3' $'m;\xff\x01 3'
	printf '%s\n' 'thread 12 1' 'thread 12 2' >doubtful
	same "$("$tool" doubtful)" 'thread 24 3'
	same "$("$tool" --no-diff doubtful)" 'thread 12 3'
	same "$("$tool" doubtful - <<<'x 1')" $'thread 12 3\nx 1'
	same "$("$tool" -q --diff doubtful - <<<'x 1')" 'thread 24 3'
	same "$("$tool" --time-order <<<$'b 1\nb 1\na 1\nb 1')" $'b 2\na 1\nb 1'
}
test_filters_write_sorted_merged_stacks() { each folded_text "${FILTERS[@]}"; }

metadata() {
	printf '%s\n' '# pflame {"version":1,"unit":"ns","samples":2,"weight":20,"command":"a","x":1}' 'a 20' >a
	printf '%s\n' '# pflame {"version":1,"unit":"ns","samples":1,"weight":10,"command":"a"}' "b$(position) 10" >b
	sed s/ns/bytes/ b >bytes
	refuses 'units differ' a bytes
	refuses 'upgrade' < <(sed 's/"version":1/"version":2/' a)
	cat a b | "$tool" >expected
	gives_expected a b
	! is_view || return 0

	lines_are out '# pflame {"version":1,"unit":"ns","samples":3,"weight":30,"command":"a","x":1}' 'a 20' 'b 10'
	same "$("$tool" --no-meta a)" 'a 20'
	run 0 "$tool" a in
	lacks out pflame
	has err 'only some of the files have metadata'
}
test_metadata_is_joined_and_passed_on() { each metadata "${FOLDED_READERS[@]}"; }
