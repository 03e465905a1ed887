#!/bin/bash
# Replays each fuzzing entry's seeds, and the inputs in tests/fuzz/inputs/ that once broke it.

test_entries_take_their_inputs() {
	local source program name seeds seed here=$PWD
	shopt -s nullglob
	cd "$ROOT" || exit
	. tests/fuzz/seeds.sh
	for source in tests/fuzz/{,filters/}*/*.c; do
		program=$BUILD/fuzzers/${source#tests/fuzz/}
		program=${program%.c}
		"$program" >"$here/entries"
		while read -r name seeds; do
			write_seeds "$name" "$seeds" "$here/$name"
			[[ $(echo "$here/$name"/*) ]] || fail "$name has no input"
			ENTRY=$name timeout 120 "$program" "$here/$name"/* /dev/null || fail "$name failed"
		done <"$here/entries"
	done
	for seed in tests/fuzz/inputs/*; do
		[[ -d $here/${seed##*/} ]] || fail "$seed belongs to no entry"
	done
}
