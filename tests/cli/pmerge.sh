# shellcheck shell=bash

# with_meta N [MORE_JSON]: a profile of its own for each N.
with_meta() {
	echo "# pflame {\"version\":1,\"unit\":\"ns\",\"samples\":$1,\"lost\":1,\"command\":\"c$(($1 % 3 == 0))\"${2:-}}"
	random-stacks "$1" 30 4 6
	echo "f;g 0.$1"
}

test_merging_merges_gives_the_same_bytes() {
	local n more label
	for more in '' ',"order":"time"'; do
		for n in {1..8}; do with_meta "$n" "$more" >"p$n"; done
		for label in --strict --label; do
			pmerge "$label" p{1..8} >whole
			pmerge <(pmerge "$label" p1 p2) <(pmerge <(pmerge "$label" p3 p4 p5) <(pmerge "$label" p6)) \
				<(pmerge "$label" p7 p8) | cmp - whole
			has whole '"samples":36,"lost":8,.*"mixed":\{"command":true\}'
		done
	done
}

test_labels() {
	mkdir x y
	echo 'm 1' | tee x/p y/p 'a;b' >'#c'
	run 0 pmerge --label ./x/p y/p 'a;b' '#c' - y/p <<<'m 5'
	lines_are out '_#c;m 1' 'a:b;m 1' 'stdin;m 5' 'x/p;m 1' 'y/p;m 2'
	run 1 pmerge --label <<<"$(seq -s ';' 100000) 1"
	has err '100,000 frames'
}

test_lists_of_files() {
	echo 'm 1' >'a b'
	echo 'm 2' >c
	printf '\xef\xbb\xbfa b\r\n\r\nc' >list
	same "$(pmerge --files-from list <<<'unread 1')" 'm 3'
	same "$(printf 'c\0a b\0' | pmerge --files-from - --files-from list c)" 'm 8'
	run 1 pmerge --files-from /dev/null
	has err 'names no file'
	run 1 pmerge --files-from - <<<$'c\nmissing'
	has err 'missing: cannot open'
	lines_are out
}

test_unlike_profiles() {
	printf '%s\n' '# pflame {"event":"cycles","unit":"events"}' 'm 1' >cycles
	sed s/cycles/faults/ cycles >faults
	sed s/events/bytes/ cycles >bytes
	run 1 pmerge cycles bytes
	has err '^pmerge: bytes:1: .*units differ, events and bytes'
	run 0 pmerge cycles faults
	has err 'different events'
	echo 'm 1 2' >differential
	same "$(pmerge differential differential)" 'm 2 4'
	run 0 pmerge differential - <<<'m 1'
	has err 'differential looks like a differential'
	run 0 pmerge differential - <<<$'# pflame {"weight":1}\nm 1'
	has err 'differential looks like a differential'
}

test_ten_thousand_files_within_the_limits() {
	need gzip
	mkdir p
	# 900,000 distinct stacks, which overflow the memory for stacks. Odd files are unsorted.
	awk 'BEGIN {
		for (f = 0; f < 10000; f++) {
			file = sprintf("p/%04d", f)
			for (i = 0; i < 90; i++) printf "app;h%04d;f%02d;g 1\n", f, f % 2 ? 89 - i : i >file
			print "app;shared 3" >file
			close(file)
		}
	}'
	cat p/* | grep -v shared | sort >expected
	echo 'app;shared 30000' >>expected
	gzip p/*00
	find p -type f >list
	mkdir spill
	(ulimit -n 256 && cap 244 && TMPDIR=spill pmerge --files-from list) | cmp - expected
	same "$(ls -A spill)" ''
	TMPDIR=nowhere run 1 pmerge --files-from list
	has err 'nowhere: cannot use a temporary file.*TMPDIR'
	(trap '' XFSZ && ulimit -f 1000 && TMPDIR=spill run 1 pmerge --files-from list)
	has err 'spill: .*File too large'
	lines_are out

	# As one file they need no disk, unless memory is short.
	TMPDIR=nowhere pmerge expected | cmp - expected
	[[ ${SANITIZE:-}${EMULATED:-} ]] || (ulimit -v 100000 && TMPDIR=spill pmerge expected | cmp - expected)
}

test_gnu_parallel() {
	need parallel
	local n
	mkdir profiles parts
	for n in {1..40}; do with_meta "$n" >"profiles/run $n"; done
	find profiles -type f | HOME=$PWD parallel -N 7 pmerge -o 'parts/{#}.folded' {}
	same "$(find parts -type f | wc -l)" 6
	pmerge parts/* | cmp - <(pmerge profiles/*)
}
