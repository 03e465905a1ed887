# shellcheck shell=bash
# shellcheck disable=SC2016 # backquotes are part of frame names

# build NAME [FLAG...]
build() {
	need g++ addr2line objdump nm
	need_x86_64
	[[ -f $CACHE/$1 ]] ||
		g++ -O1 -g -fno-omit-frame-pointer -fno-shrink-wrap -pthread "${@:2}" "$ROOT/tests/programs/inlining.cc" -o "$CACHE/$1"
	cp "$CACHE/$1" app
	LEAF=$((16#$(nm app | awk '/4leafEl$/ { print $1 }')))
	TOP=$((16#$(nm app | awk '/3topEl$/ { print $1 }')))
	# The loop's jump back, and the return address of the call to leaf().
	IN_LOOP=$((16#$(objdump -d --disassemble=_ZN4work4leafEl app | awk '/\tjne/ { sub(":", "", $1); print $1; exit }')))
	RETURN=$((16#$(objdump -d --disassemble=_ZN4work3topEl app | awk 'seen == 1 { sub(":", "", $1); print $1; seen++ } /\tcall/ { seen++ }')))
}

# frame ADDRESS TEXT
frame() {
	printf '\t%16x %s\n' "$1" "$2"
}

# chain SHIFT [MODULE [STEP_BACK]]: top() calling leaf(), with the addresses moved by SHIFT.
chain() {
	local module=${2:-$PWD/app} back=$((RETURN - ${3:-0}))
	echo 'app 1 1.0: 1 cycles: '
	frame $((IN_LOOP + $1)) "work::leaf+0x$(printf %x $((IN_LOOP - LEAF))) ($module)"
	frame $((back + $1)) "work::top+0x$(printf %x $((back - TOP))) ($module)"
	echo
}

WHOLE='app;work::top;work::via;work::leaf;work::middle;work::inner'

test_every_kind_of_address_is_found() {
	build pie -fPIE -pie
	{ chain 0 && chain 0 "$PWD/app" 1 && chain $((0x55630a390000)); } >in
	sed -E 's/\+0x[0-9a-f]+//' in >no-offsets
	run 0 pcollapse --inline in no-offsets
	lines_are out "$WHOLE 6"
	lines_are err
	build fixed -fno-PIE -no-pie
	{ chain 0 && chain $((-0x400000)); } | pcollapse --inline >out
	lines_are out "$WHOLE 2"
}

test_offsets_and_addresses_differ_with_lld() {
	need ld.lld
	build lld -fPIE -pie -fuse-ld=lld
	{ chain 0 && chain $((-0x1000)); } | pcollapse --inline >out
	lines_are out "$WHOLE 2"
}

test_context_agrees_with_addr2line() {
	build pie -fPIE -pie
	chain 0 | pcollapse --inline --context >out
	addr2line -isfCe app "$(printf %x "$IN_LOOP")" "$(printf %x $((RETURN - 1)))" |
		sed -E 's/ \(discriminator.*//' | awk 'NR % 2 == 0' | tac >expected
	grep -o 'inlining.cc:[0-9]*' out | diff - expected
	same "$(sed -E 's/:inlining.cc:[0-9]+//g' out)" "$WHOLE 1"
	chain 0 | run 0 pcollapse --context
	lines_are out 'app;work::top;work::leaf 1'
	has err 'nothing without --inline'
}

test_other_options_apply_to_added_frames() {
	build pie -fPIE -pie
	chain 0 | pcollapse --inline --mark-inlined --modules --skip-after work::via >out
	lines_are out 'app`work::via_[i];app`work::leaf;app`work::middle_[i];app`work::inner_[i] 1'
}

test_an_interrupted_frame_is_not_a_return_address() {
	build pie -fPIE -pie
	{
		echo 'app 1 1.0: 1 cycles: '
		printf '\tffffffff81000000 timer+0x1 ([kernel.kallsyms])\n'
		frame "$RETURN" "work::top+0x$(printf %x $((RETURN - TOP))) ($PWD/app)"
	} | pcollapse --inline >out
	lines_are out 'app;work::top;work::after;timer 1'
}

test_inlined_frames_are_not_added_twice() {
	build pie -fPIE -pie
	chain 0 | sed "2i\\$(frame "$IN_LOOP" 'work::inner (inlined)')\\n$(frame "$IN_LOOP" 'work::middle (inlined)')" >in
	pcollapse --inline in >out
	lines_are out "$WHOLE 1"
	pcollapse --inline --context in >out
	chain 0 | pcollapse --inline --context | cmp - out
}

test_a_binary_that_cannot_be_used_gets_one_warning() {
	local module
	build pie -fPIE -pie
	mkfifo fifo
	echo text >text
	head -c 300 app >short
	for module in "$PWD"/{missing,fifo,text,short} /dev/zero "$ROOT/tests/fixtures/demo/demo"; do
		{ chain 0 "$module" && chain 4096 "$module"; } | run 0 timeout 20 pcollapse --inline
		lines_are out 'app;work::top;work::leaf 2'
		same "$(grep -c "$module: .*as perf named them" err) $(wc -l <err)" '1 1'
	done
	chain 16 | run 0 pcollapse --inline
	lines_are out 'app;work::top;work::leaf 1'
	has err 'work::leaf is not at its address'
}

# libiberty would parse this one 2^60 times.
test_a_symbol_that_defeats_the_demangler_stays_as_it_is() {
	local symbol
	need cc nm
	symbol=_ZN1Acv$(printf 'T_I%.0s' {1..60})i$(printf 'E%.0s' {1..61})
	cat >app.c <<-END
		#define INLINED static inline __attribute__((always_inline))
		INLINED void _ZN1a1bEv(void) { __asm__ volatile("nop"); }
		INLINED void $symbol(void) { _ZN1a1bEv(); }
		void f(void) { $symbol(); }
		void ${symbol}v(void) {}
	END
	cc -O1 -g -fcf-protection=none -fomit-frame-pointer -shared app.c -o app
	{ echo 'app 1 1.0: 1 cycles:' && frame $((16#$(nm app | awk '$3 == "f" { print $1 }'))) "f+0x0 ($PWD/app)"; } >in
	run 0 timeout 20 pcollapse --inline in
	lines_are out "app;f;$symbol;a::b 1"
	has err 'too complex to demangle'
}

# linked FILE NAME LINK [FLAG...]: see linked_dwarf.S.
linked() {
	need gcc
	need_x86_64
	gcc -nostdlib -shared -Wl,--build-id=0x01020304,-Ttext=0x10000 -DNAME="\"$2\"" -DLINK="\"$3\"" "${@:4}" \
		"$ROOT/tests/programs/linked_dwarf.S" -o "$1"
}

# expands_to STACK: for a sample in ./app.
expands_to() {
	{ echo 'app 1 1.0: 1 cycles: ' && frame $((0x10004)) "work+0x4 ($PWD/app)"; } | run 0 timeout 20 pcollapse --inline
	lines_are out "app;$1 1"
}

test_shared_dwarf_is_taken_only_from_the_right_file() {
	linked app own common
	linked common shared none
	expands_to 'work;shared'
	lines_are err
	linked common top_secret none -Wl,--build-id=0x05060708
	expands_to work
	has err 'debugaltlink names is missing, or of another build'
	rm common
	expands_to work
	has err 'debugaltlink names is missing'
	mkfifo common
	expands_to work
}

test_dwarf_in_other_files_leads_no_further() {
	linked referring own common -DBY_REFERENCE
	linked common shared "$PWD/further"
	linked skeleton own none -DSKELETON -DDWO='"app.dwo"'
	linked app.dwo split "$PWD/further" -DSPLIT -c
	for make_further in 'linked further top_secret none' 'mkfifo further'; do
		rm -f further
		$make_further
		for app in referring skeleton; do
			cp $app app
			expands_to work
			lacks err '\.dwo file is missing'
		done
	done
	rm app.dwo && mkfifo app.dwo
	expands_to work
	has err '\.dwo file is missing'
}

test_blocks_that_lead_back_into_themselves() {
	linked app own common -DLOOPING
	linked common shared none
	expands_to 'work;shared'
}

test_a_nested_function_whatever_the_table_of_units_says() {
	local app
	need gcc nm objcopy
	need_x86_64
	cat >app.c <<-END
		static inline __attribute__((always_inline)) void inner(void) { __asm__ volatile("nop"); }
		void outer(void) { __attribute__((noipa)) void nested(void) { inner(); } nested(); }
	END
	echo 'void other(void) { __asm__ volatile(".skip 64"); }' >other.c
	gcc -O1 -g -fcf-protection=none -fomit-frame-pointer -shared other.c app.c -o app
	gcc -O1 -g -shared app.c other.c -o reversed
	objcopy --dump-section .debug_aranges=table reversed
	objcopy --update-section .debug_aranges=table app stale
	objcopy --remove-section .debug_aranges app without
	for app in app stale without; do
		echo 'app 1 1.0: 1 cycles:'
		frame $((16#$(nm app | awk '$3 == "nested.0" { print $1 }'))) "nested.0+0x0 ($PWD/$app)"
		echo
	done | pcollapse --inline >out
	lines_are out 'app;nested.0;inner 3'
}

test_real_recordings() {
	local kind mode
	need perf
	perf record -q -o probe.data true 2>/dev/null || skip "perf cannot record here"
	for kind in 'pie -fPIE -pie' 'fixed -fno-PIE -no-pie'; do
		# shellcheck disable=SC2086 # a name and its flags
		build $kind
		for mode in --call-graph=fp --call-graph=dwarf --no-inherit; do
			perf record -q -N -e cpu-clock:u -F 500 "$mode" -o perf.data ./app 40000000
			perf script --no-inline -i perf.data | pcollapse -q --inline | grep work::leaf >out
			if [[ $mode == --no-inherit ]]; then
				has out '^app;work::leaf;work::middle;work::inner [0-9]+$'
			else
				has out ';main;work::top;work::via;work::leaf;work::middle;work::inner [0-9]+$'
			fi
			# Where perf has expanded the frames itself, the leaf's stay three.
			perf script -i perf.data | pcollapse -q --inline >out
			lacks out 'work::leaf(;[^;]*){3}'
		done
	done
}

test_prec_streams_gain_only_what_they_lack() {
	build pie -fPIE -pie
	prec -o /dev/null true 2>/dev/null || skip "prec cannot record here"
	prec -q ./app 40000000 >whole
	same "$(pcollapse -q --inline whole)" "$(pcollapse whole)"
	grep -v '(inlined)$' whole | pcollapse -q --inline | pdemangle | grep -F 'work::inner' >out
	pcollapse whole | pdemangle | grep -F 'work::inner' | diff - out
}
