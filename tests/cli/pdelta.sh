# shellcheck shell=bash disable=SC2016

# profile FILE METADATA LINE...: METADATA is the inside of the JSON object, or empty.
profile() {
	{
		[[ -z $2 ]] || echo "# pflame {\"version\":1,$2}"
		printf '%s\n' "${@:3}"
	} >"$1"
}

# becomes FRAME EXPECTED ...: what --stable-names makes of each frame, away from the root.
becomes() {
	while (($#)); do
		profile in '' "app;$1 1"
		same "$(pdelta --stable-names in in)" "app;$2 1 1"
		shift 2
	done
}

test_writes_the_sorted_union() {
	profile old '' 'm;z 1' 'm;gone 4' 'm;z 2' 'm;thread 12 5' 'm 0.5'
	profile new '' 'm;z 7' 'm;added 9'
	run 0 pdelta old new
	lines_are out 'm 0.5 0' 'm;added 0 9' 'm;gone 4 0' 'm;thread 12 5 0' 'm;z 3 7'
	lines_are err
	gzip <new | pdelta old - | cmp - out
	pdelta - new <old | cmp - out
}

test_functions_of_stripped_modules() {
	becomes '[libz.so.1]+0x3c40' '[libz.so.1]' 'z`[z]+0x10_[k]' 'z`[z]_[k]'
	profile new '' 'm;[a]+0x10;[a]+0x20 1' 'm;[a]+0x10;[a]+0x30;[b]+0x10 2'
	profile same '' 'm;[a]+0x10;[a]+0x20 3'
	run 0 pdelta same new
	lines_are out 'm;[a]+0x10;[a]+0x20 3 1' 'm;[a]+0x10;[a]+0x30;[b]+0x10 0 2'
	# Another build, and a recorder that knows no functions.
	for stack in '[a]+0x10;[a]+0x28' '[a];[a]'; do
		profile old '' "m;$stack 3"
		run 0 pdelta old new
		lines_are out 'm;[a];[a] 3 1' 'm;[a];[a];[b]+0x10 0 2'
	done
}

test_wrong_calls_and_inputs() {
	profile a '' 'm 1'
	run 2 pdelta
	run 2 pdelta a
	run 2 pdelta a a a
	has err 'expected two files'
	run 2 pdelta - -
	has err 'only one of'
	run 1 pdelta a missing
	has err 'missing'
	: >empty
	run 1 pdelta empty a
	has err 'empty: the input is empty'
	profile two '' 'thread 12 5'
	run 1 pdelta a two
	has err 'two: this is a differential already'
	run 0 pdelta --no-diff a two
	lines_are out 'm 1 0' 'thread 12 0 5'
	profile bad '' 'm 1' 'no weight'
	run 0 pdelta bad a
	has err 'bad:2'
	run 1 pdelta --strict bad a
}

test_keeps_the_metadata_of_both_sides() {
	profile old '"event":"cpu-clock","unit":"ns","samples":2,"weight":20,"order":"time","x":[1]' 'b 5' 'a 10' 'b 5'
	profile new '"event":"cpu-clock","unit":"ns","samples":3,"weight":30,"lost":1' 'a 30'
	run 0 pdelta old new
	lines_are out '# pflame {"version":1,"event":"cpu-clock","unit":"ns","before":{"event":"cpu-clock","samples":2,"unit":"ns","weight":20,"x":[1]},"after":{"event":"cpu-clock","lost":1,"samples":3,"unit":"ns","weight":30},"scale":1}' \
		'a 10 30' 'b 10 0'
	run 0 pdelta -n old new
	has out '"before":\{[^}]*"weight":20,.*"scale":"1.5"'
	run 0 pdelta --no-meta old new
	lines_are out 'a 10 30' 'b 10 0'
	profile bare '' 'a 1'
	run 0 pdelta old bare
	has err 'bare has no metadata'
	lacks out '^#'
}

test_refuses_different_units() {
	profile time '"unit":"ns","event":"cpu-clock"' 'm 1'
	profile user '"unit":"ns","event":"cpu-clock:u"' 'm 1'
	profile heap '"unit":"bytes"' 'm 1'
	profile cycles '"unit":"events","event":"cycles"' 'm 1'
	profile user-cycles '"unit":"events","event":"cycles:u"' 'm 1'
	profile faults '"unit":"events","event":"page-faults"' 'm 1'
	run 1 pdelta -n --no-meta time heap
	has err 'units differ: time is in ns, and heap in bytes'
	lines_are out
	run 1 pdelta cycles faults
	has err 'cycles counts cycles, and faults counts page-faults'
	run 0 pdelta cycles user-cycles
	has err 'the events differ'
	run 0 pdelta time user
	has err 'the events differ'
}

test_normalize_rounds_down_where_that_is_harmless() {
	profile old '' 'a 100' 'b 200'
	profile new '' 'a 500' 'c 500'
	run 0 pdelta -n old new
	lines_are out 'a 333 500' 'b 666 0' 'c 0 500'
	profile old '' 'a 9007199254740993' 'b 9007199254740993'
	profile new '' 'a 18446744073709551614'
	run 0 pdelta --normalize old new
	lines_are out 'a 9223372036854775807 18446744073709551614' 'b 9223372036854775807 0'
	profile zero '' 'a 0'
	run 1 pdelta -n zero new
	has err 'every weight BEFORE is 0'
}

test_normalize_neither_erases_stacks_nor_loses_weight() {
	profile old '' 'a 1' 'b 999999'
	profile new '' 'a 1' 'b 999'
	run 0 pdelta -n old new
	lines_are out 'a 0.001 1' 'b 999.999 999'
	profile old '' 'a 1' 'b 1'
	profile new '' 'a 2' 'b 1'
	run 0 pdelta -n old new
	lines_are out 'a 1.5 2' 'b 1.5 1'
	profile old '' 'a 0.25' 'b 0.25'
	run 0 pdelta -n old new
	lines_are out 'a 1.5 2' 'b 1.5 1'
}

test_strip_hex() {
	profile old '' 'm;0x1F;f+0xa0g 1' 'm;0x2e;f+0x3g 2' 'm;0x;00x0x1 1'
	run 0 pdelta -s old old
	lines_are out 'm;0x...;f+0x...g 3 3' 'm;0x;00x...x1 1 1'
}

test_stable_names_drop_what_varies() {
	becomes 0x7f 0x... 00007f3c2a10 0x... 'libc.so`0x7f3c2a' 'libc.so`0x...' f+0x1c f \
		'[libc.so.6 <7f3c2a>]_[k]' '[libc.so.6]_[k]' '[unknown <1f>]' '[unknown]' \
		f.llvm.123 f f.isra.0.constprop.12.cold f 'f.lto_priv.0_[i]:a.c:3' 'f_[i]:a.c:3' \
		'f(int) [clone .isra.0] [clone .cold]' 'f(int)' 'f() (.llvm.12)' 'f()' _Z1fv.12 _Z1fv \
		a::f::h0123456789abcdef a::f a::f::h0123456789abcdef.llvm.7 a::f \
		'<a[12345678abcdef00]::T>::f' '<a::T>::f' \
		_ZN1a1f17hfedcba9876543210E.llvm.1 _ZN1a1f17h0123456789abcdefE \
		'libstd-0123456789abcdef.so`f' 'libstd.so`f' '[perf-42.map]' '[perf.map]' \
		'jitted-42-7.so`f' 'jitted.so`f' \
		'sort[abi:ne190107]<int>' 'sort<int>' 'name[abi:cxx11]' 'name[abi:cxx11]' \
		'App$$Lambda$17/0x0000000800c0a000.run' 'App$$Lambda/0x....run'
	becomes 'JS:*f /a.js:41:15' 'JS:f /a.js'
	becomes 'LazyCompile:~f /a.js:7:1_[j]' 'JS:f /a.js_[j]'
	becomes 'JS:^ /a.js:41:15' 'JS: /a.js:41:15'
}

test_stable_names_keep_what_does_not() {
	local name
	for name in Object.clone main.func1.2 '[libz.so.1.2]' sha-256 Matrix10x1000 'f<0x10>' \
		deadbeef a::hash 'f (...)' .cold _Rubbish _RNvB9_1f Function::call 'RegExp:a*:1'; do
		becomes "$name" "$name"
	done
}

test_stable_names_of_threads_and_split_functions() {
	profile old '' 'app-12;f;f.part.0;f;g 1' 'app-12/13;f 2' 'app-?/13;f 4' 'app-?;f 8' \
		'tests-1a2b3c4d5-77;f 1' 'a/1;f 1' ':4242;f 1'
	run 0 pdelta --stable-names old old
	lines_are out '[unknown];f 1 1' 'a/1;f 1 1' 'app;f 14 14' 'app;f;f;g 1 1' 'tests;f 1 1'
}

# The hashes differ in length, so the back references differ too.
test_stable_names_of_rust_v0_symbols() {
	profile old '' 'a;_RINvCs1234567890a_3app3runNtB2_4TaskECs9_3lib.llvm.1 1'
	profile new '' 'a;_RINvCsabc_3app3runNtB2_4TaskE 2'
	run 0 pdelta --stable-names old new
	lines_are out 'a;_RINvC3app3runNtB2_4TaskE 1 2'

	pcollapse -q "$ROOT/sample-data/rustc-mangled.perf.zst" | tr ';' '\n' | grep '^_R' |
		sed 's/ [0-9]*$//' | sort -u | awk '{ print "n" NR ";" $0, 1 }' >real
	run 0 pdelta --stable-names real real
	lacks out 'Cs[0-9a-zA-Z]{9,11}_|\.llvm\.'
	pdelta real real | pdemangle >expected
	has expected 'rustc_middle::'
	pdemangle out | cmp - expected
}

test_says_when_nothing_matches() {
	seq -f 'app-1;f%g 1' 10 >old
	seq -f 'app-2;f%g 1' 10 >new
	run 0 pdelta old new
	has err 'no stack is in both.*--stable-names'
	run 0 pdelta --stable-names old new
	lines_are err
}
