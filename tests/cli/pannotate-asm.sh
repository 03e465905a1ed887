# shellcheck shell=bash
# pannotate --asm, on samples that are written here and on real recordings.

# shellcheck source=tests/live.sh
source "$ROOT/tests/live.sh"

compile() {
	need gcc objdump
	gcc -O2 -g "$PROGRAMS/hot_loop.c" -o app "$@"
}

# address_of SYMBOL, in decimal.
address_of() {
	echo $((0x$(nm app | awk -v name="$1" '$3 == name { print $1 }')))
}

# sample PERIOD ADDRESS FRAME: a sample with a call chain of one frame.
sample() {
	printf 'app 1 1.000000: %d cpu-clock: \n\t%16x %s\n\n' "$@"
}

# Prints "ADDRESS FUNC%" for each instruction in "out" that has samples.
hits() {
	sed -nE 's/^.*% +([0-9.]+)% [^0-9a-f]* ([0-9a-f]+)  [a-z].*/\2 \1/p' out | sort
}

# expected_hits SYMBOL: the same, from prec's stream in "samples".
expected_hits() {
	awk -v name="$1+" '/^[^\t#]/ { period = $(NF - 1); is_leaf = 1 }
		/^\t/ && is_leaf && $NF != "(inlined)" { is_leaf = 0; if (index($2, name) == 1) { at[$1] += period; sum += period } }
		END { for (address in at) printf "%s %.2f\n", address, 100 * at[address] / sum }' samples | sort
}

record_app() {
	compile "$@"
	need_sampler auto 'cannot record'
	prec -q ./app >samples
}

test_a_recording_is_listed_with_its_shares_loop_and_source() {
	record_app
	run 0 pannotate --asm --top 1 samples
	has out '100\.00%  hot  \(app\)$'
	[[ $(hits) ]] || fail 'no instruction has samples'
	same "$(hits)" "$(expected_hits hot)"
	has out '┌→ '
	has out '└.* ↑$'
	has out 'inlined mix, hot_loop\.c:10  return value \* FACTOR'
	has out '\.\.\.  [0-9]+ instructions with no samples$'
	has out '^More functions'
	lacks out 'warm|^Note'
	lines_are err
	run 0 pannotate --asm --top 1 -C 1000 samples
	lacks out 'with no samples'
	[[ $(uname -m) != x86_64 ]] || has out '\(%rip\).* <counter>$'
}

test_functions_are_chosen_by_their_own_names_or_inlined_ones() {
	record_app
	run 0 pannotate --asm --function '^warm$' samples
	same "$(hits)" "$(expected_hits warm)"
	run 0 pannotate --asm --function '^mix$' samples
	same "$(hits)" "$(expected_hits hot)"
	run 0 pannotate --asm --function nothing samples
	has err 'matches no function'
}

test_both_disassemblers_give_the_same_shares_and_loops() {
	need llvm-objdump
	record_app
	run 0 pannotate --asm --top 1 --objdump llvm-objdump samples
	same "$(hits)" "$(expected_hits hot)"
	has out '┌→ '
}

test_stripped_binaries() {
	record_app
	local start
	start=$(address_of hot)
	strip app
	run 0 pannotate --asm --top 1 samples
	same "$(hits)" "$(expected_hits hot)"
	prec -q ./app >samples
	run 0 pannotate --asm --top 1 samples
	has out "%  \[app\]\+0x$(printf %x "$start")  "
	same "$(hits)" "$(expected_hits "[app]+0x$(printf %x "$start")")"
	has out '┌→ '
}

# Only a constant changes, so every symbol stays where it was.
test_a_rebuilt_binary_is_refused() {
	local flag
	for flag in -Wl,--build-id -Wl,--build-id=none; do
		record_app $flag
		install -D app "tree/$PWD/app"
		compile $flag -DFACTOR=1103515247
		touch samples
		run 1 pannotate --asm samples
		has err 'app is not the build that ran: its (build id|code) differs'
		lines_are out
		run 0 pannotate --asm --top 1 --sysroot tree samples
		same "$(hits)" "$(expected_hits hot)"
		prec -q ./app >later
		run 1 pannotate --asm samples later
		has err 'several builds'
	done
}

test_text_with_no_build_ids_is_checked_in_other_ways() {
	compile
	local hot id
	hot=$(address_of hot)
	id=$(readelf -n app | awk '/Build ID/ { print $3 }')
	sample 1 "$hot" "hot+0x0 ($PWD/app)" >in
	run 0 pannotate --asm in
	has out '^Note: the input has no build ids'

	run 1 pannotate --asm < <(sample 1 "$hot" "warm+0x0 ($PWD/app)")
	has err 'warm is not at its address'
	run 1 pannotate --asm < <(sample 1 $((hot + 1)) "hot+0x1 ($PWD/app)")
	has err 'middle of an instruction'
	run 1 pannotate --asm < <(sample 1 "$hot" "[unknown] ($PWD/app)")
	has err 'names where the samples have none'
	run 1 pannotate --asm < <(echo '# captured on    : Mon Jan  1 10:00:00 2001' && cat in)
	has err 'newer than the recording'

	mkdir -p "$PERF_BUILDID_DIR/$PWD/app/0123"
	run 1 pannotate --asm in
	has err 'cache has only other builds'
	mkdir "$PERF_BUILDID_DIR/$PWD/app/$id"
	run 0 pannotate --asm in

	local mapping="app 1 1.000000: PERF_RECORD_MMAP2 1/1: [0x5000(0x1000) @ 0x1000 <ID>]: r-xp $PWD/app"
	run 1 pannotate --asm < <(echo "${mapping/<ID>/<0123abcd>}" && cat in)
	has err 'build id differs'
	run 0 pannotate --asm < <(echo "${mapping/<ID>/<$id>}" && cat in)
	lacks out '^Note'

	touch -d '1 hour ago' in
	run 1 pannotate --asm in
	has err 'newer than the recording'
	run 0 pannotate --asm --sysroot / in
}

# perf prints offsets into the file in call chains, and otherwise run-time addresses.
test_each_kind_of_address_in_perf_script_gives_what_prec_does() {
	local flag options expected
	for flag in -no-pie '-pie -fuse-ld=lld'; do
		# shellcheck disable=SC2086
		compile $flag
		perf_record -e cpu-clock:u -F 997 --call-graph dwarf,512 ./app
		prec -q -i perf.data >samples
		expected=$(expected_hits hot)
		[[ $expected ]] || fail 'no samples'
		for options in '' --no-inline -G '-G -F -symoff'; do
			# shellcheck disable=SC2086
			run 0 pannotate --asm --top 1 < <(perf script $options)
			same "$(hits)" "$expected"
		done
	done
}

test_perf_script_of_a_stripped_binary() {
	compile -s -pie
	perf_record -e cpu-clock:u -F 997 -g ./app
	run 0 pannotate --asm --top 1 < <(prec -q -i perf.data)
	local expected options
	expected=$(hits)
	has out '┌→ '
	for options in '' '-G --show-mmap-events'; do
		# shellcheck disable=SC2086
		run 0 pannotate --asm --top 1 < <(perf script $options)
		same "$(hits)" "$expected"
	done
	run 0 pannotate --asm --top 1 < <(perf script -G)
	has out 'no instructions: .*--show-mmap-events'
}

test_a_named_sample_places_its_threads_unnamed_ones() {
	compile -pie
	local base=$((0x555555554000)) format='app %d 1.000000: 1 cpu-clock:  %16x %s\n'
	# shellcheck disable=SC2059
	printf "$format" 1 $((base + $(address_of hot))) "hot+0x0 ($PWD/app)" \
		1 $((base + $(address_of warm))) "[unknown] ($PWD/app)" \
		2 $((base + $(address_of main))) "[unknown] ($PWD/app)" >in
	run 0 pannotate --asm in
	has out '%  warm  \(app\)$'
	lacks out '%  main '
	has out 'no instructions: the addresses have no known place'
}

test_a_frame_that_perf_calls_inlined_finds_its_binary() {
	compile
	{
		sample 3 "$(address_of hot)" 'hot+0x0 (inlined)'
		sample 1 "$(address_of warm)" "warm+0x0 ($PWD/app)"
	} >in
	run 0 pannotate --asm in
	has out '75\.0% 100\.00%  hot  \(app\)$'
	lacks out 'no instructions'
}

test_code_with_no_file_is_listed_by_offsets() {
	{
		sample 4 0xffffffff81000010 'clear_page+0x10 ([kernel.kallsyms])'
		sample 3 0x7f0000000020 'JS:*f /a.js:1:1+0x20 (/tmp/perf-1.map)'
		sample 2 0x1000 "gone+0x8 ($PWD/gone)"
		sample 1 0 'py::f:a.py+0x0 (python)'
		sample 1 0 '[unsampled] ([unknown])'
	} >in
	run 0 pannotate --asm in
	golden out pannotate/no-code.txt
	has err 'gone: no such ELF file.*--sysroot'
}

test_arm_and_mips() {
	need llvm-objdump
	local name
	for name in thumb-bare arm-exidx aarch64-bare mips-bare mips64el-eh-frame; do
		tar -xf "$ROOT/tests/fixtures/machines/$name.tar.xz"
		prec -q -i perf.data --sysroot root >samples
		run 0 pannotate --asm --sysroot root --function '^growing$' -C 100 samples
		has out '→ '
		has out ' ↑$'
		has out ' <leaf>$'
		lacks out 'unknown>'
		# It lists the padding after the function too.
		llvm-objdump -d --no-show-raw-insn --disassemble-symbols=growing root/bin/workload |
			awk '/^ +[0-9a-f]+:/ && $2 != "nop" { print $1, $2 }' >expected
		sed -nE 's/^.* ([0-9a-f]+)  ([a-z.][^ ]*).*/\1: \2/p' out | grep -v ' nop$' | diff expected -
	done
	run 1 pannotate --asm --sysroot root --objdump false samples
	has err 'false cannot disassemble it; name an objdump for its CPU'
}

# Its addresses are then offsets into the file.
test_a_binary_that_prec_did_not_read_is_not_disassembled() {
	tar -xf "$ROOT/tests/fixtures/machines/aarch64-bare.tar.xz"
	prec -q -i perf.data >samples
	run 0 pannotate --asm --sysroot root samples
	has err 'workload: prec had no usable file'
	same "$(hits)" ''
	sample 1 0x1000 'f+0x0 (/app)' >from-perf
	run 1 pannotate --asm samples from-perf
	has err 'different kinds of address'
}

test_the_disassembler_runs_without_a_shell() {
	compile
	sample 1 "$(address_of hot)" "hot+0x0 ($PWD/app)" >in
	run 1 pannotate --asm --objdump 'objdump; touch ran' in
	has err 'cannot run objdump; touch ran'
	[[ ! -e ran ]]
	run 1 env PATH=/nowhere "$BUILD/bin/pannotate" --asm in
	has err 'install binutils or llvm'
}

test_wrong_input_and_options() {
	run 1 pannotate --asm <<<'main;f 3'
	has err 'folded stacks have no addresses'
	run 1 pannotate --asm "$ROOT/tests/fixtures/perf/group.data"
	has err 'prec -i FILE \| pannotate --asm'
	run 1 pannotate --asm </dev/null
	has err 'no samples'
	run 2 pannotate --sysroot . </dev/null
	run 2 pannotate --asm --diff </dev/null
}
