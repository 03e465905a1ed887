#!/bin/bash
# prec -i on OProfile's sessions, archives and operf.data.
# shellcheck source=tests/other-profilers.sh
source "$ROOT/tests/other-profilers.sh"

RUNS=$FIXTURES/oprofile
CURRENT=oprofile_data/samples/current
PROGRAM='{root}/opt/demo/demo'
OWN="$CURRENT/$PROGRAM/{dep}/$PROGRAM"
SPEC=CYCLES.1000.0.all.all.all
# File offsets inside the demo's functions.
SCAN=0x11d0 PAINT=0x1220 DISPATCH=0x1328
VERSION=0x13 HEADER=72 MTIME_AT=40 MTIME_SIZE=8 MTIME=0 IN_KERNEL=0 CALLEE_IN_KERNEL=0

unpack() {
	rm -rf oprofile_data
	tar xzf "$RUNS/$1/session.tar.gz"
}

# sample_file PATH [KEY COUNT]...: in the layout that the variables above describe.
sample_file() {
	local path=$1 used=$(($# / 2 + 1))
	shift
	mkdir -p "${path%/*}"
	{
		printf 'DAE\n'
		put 4 "$VERSION" 0 0 0 1000 "$IN_KERNEL"
		zeros $((MTIME_AT - 28))
		put "$MTIME_SIZE" "$MTIME"
		put 4 "$CALLEE_IN_KERNEL"
		zeros $((HEADER - MTIME_AT - MTIME_SIZE - 4))
		put 4 128 "$used"
		zeros $((24 + 16))
		while (($#)); do
			put 8 "$1"
			put 4 "$2" 0
			shift 2
		done
	} >"$path"
	truncate -s $((HEADER + 32 + 2560)) "$path"
}

# reported FILE [COLUMN]: opreport -l's counts in one column or in all, with the names that prec has.
reported() {
	awk -v column="${2:-0}" '/^samples/ { while ($(2 * columns + 1) == "samples") columns++; next }
		columns {
			image = $(2 * columns + 1); name = $NF
			if (image == "anon") name = "[anon]"
			else if (image == "[vdso]") name = "[[vdso]]"
			else if (image ~ /^(libc|ld-)/) name = "[" image "]"
			for (i = 1; i <= columns; i++) if (!column || i == column) sum[name] += $(2 * i - 1)
		}
		END { for (name in sum) if (sum[name]) print name, sum[name] }' "$1" | sort
}

# agrees_with FILE [COLUMN]: opreport drops samples in the PLT.
agrees_with() {
	self_counts | grep -v @plt | diff <(reported "$@") -
}

test_self_counts_equal_opreport() {
	local run input
	for run in flat callgraph lazy no-pie separate-thread separate-cpu mixed; do
		unpack $run
		for input in oprofile_data "$RUNS/$run/operf.data"; do
			[[ -e $input ]] || continue
			convert -i "$input" --sysroot "$DEMO" --kallsyms "$RUNS/mixed/kallsyms.txt"
			agrees_with "$RUNS/$run/opreport-l.txt"
			if [[ -d $input ]]; then marked_as_estimates; else lacks samples estimated; fi
		done
	done
	unpack i386-layout
	convert -i oprofile_data --sysroot "$DEMO"
	agrees_with "$RUNS/callgraph/opreport-l.txt"
	unpack lazy-flat
	for input in oprofile_data "$RUNS/lazy-flat/operf.data"; do
		convert -i "$input" --sysroot "$DEMO"
		agrees_with "$RUNS/lazy-flat/opreport-l-merge-cpu.txt"
		lacks samples estimated
	done
	# operf's own conversion gives this thread 72.
	same "$(grep -c '^demo 28257/28259 ' samples)" 510
}

test_operf_data_has_whole_stacks() {
	local run
	for run in lazy no-pie separate-thread separate-cpu; do
		convert -i "$RUNS/$run/operf.data" --sysroot "$DEMO"
		lacks folded '^[^d]'
		cut -d ';' -f 2- folded | diff "$RUNS/$run/expected.folded" -
	done
	has samples '^demo [0-9]+/[0-9]+ \[001\] 0.000000: 1000000 cpu-clock: $'
	gzip <"$RUNS/separate-cpu/operf.data" | prec -q -i - --sysroot "$DEMO" | cmp - samples
}

test_estimates_follow_the_arcs() {
	unpack lazy
	convert -i oprofile_data --sysroot "$DEMO"
	has err '100% estimated from arcs'
	has samples '^demo 0/0 0.000000: 1000000 CPU_CLK_UNHALTED: $'
	# These are the true counts, since no function above them has two callers.
	has folded '^demo;\[estimated\];\[libc.so.6\];main;parse;checksum 143$'
	has folded ';main;render;checksum 274$'
	has folded ';main;walk;visit 274$'
	has folded ';main;parse;dispatch;paint '
	pcollapse samples | pflame >flame.svg
	has flame.svg 'estimated'
}

test_call_sites_keep_their_own_callers() {
	sample_file "$OWN/$SPEC" $SCAN 6 $PAINT 4
	sample_file "$OWN/{cg}/$PROGRAM/$SPEC" $((DISPATCH << 32 | SCAN)) 6 $((0x1320 << 32 | PAINT)) 4 \
		$((0x1500 << 32 | DISPATCH)) 6 $((0x1314 << 32 | 0x1320)) 4
	convert -i oprofile_data --sysroot "$DEMO"
	# 0x1314 starts dispatch, so the call before it is checksum's last instruction.
	lines_are folded 'demo;[estimated];checksum;dispatch;paint 4' 'demo;[estimated];main;dispatch;scan 6'
}

test_threads_cpus_and_events_stay_apart() {
	local input
	unpack separate-thread
	for input in oprofile_data "$RUNS/separate-thread/operf.data"; do
		convert -i "$input" --sysroot "$DEMO"
		pcollapse --count --tid samples | grep '^demo-22143/22145;' >folded
		agrees_with "$RUNS/separate-thread/opreport-l.txt" 2
	done
	unpack separate-cpu
	convert -i oprofile_data --sysroot "$DEMO"
	pcollapse --count --cpu 0 samples >folded
	agrees_with "$RUNS/separate-cpu/opreport-l.txt" 1

	unpack two-events
	for input in oprofile_data:RETIRED_INSTRUCTIONS "$RUNS/two-events/operf.data:cpu-clock/period=3000000/"; do
		convert -i "${input%:*}" --sysroot "$DEMO"
		agrees_with "$RUNS/two-events/opreport-l.txt" 1
		pcollapse --count --event-filter "${input##*:}" samples >folded
		agrees_with "$RUNS/two-events/opreport-l.txt" 2
	done
}

test_unit_masks_are_different_events_and_the_timer_has_no_period() {
	sample_file "$OWN/L2.500.1.all.all.all" $SCAN 2
	sample_file "$OWN/L2.500.65.all.all.all" $PAINT 3
	sample_file "$OWN/TIMER.0.0.all.all.all" $PAINT 7
	convert -i oprofile_data --sysroot "$DEMO"
	lines_are folded 'demo;scan 2'
	same "$(pcollapse --no-meta --event-filter L2:500:0x41 samples)" 'demo;paint 1500'
	same "$(pcollapse --no-meta --event-filter TIMER samples)" 'demo;paint 7'
}

test_any_level_of_a_session_can_be_named() {
	local input
	unpack callgraph
	convert -i oprofile_data --sysroot "$DEMO"
	ln -s oprofile_data link
	cp -r $CURRENT oprofile_data/samples/previous
	for input in . link oprofile_data// oprofile_data/samples $CURRENT $CURRENT/ oprofile_data/samples/previous; do
		prec -q -i "$input" --symfs "$DEMO" | cmp - samples
	done
	run 125 prec -i "$RUNS/callgraph/session.tar.gz"
	has err 'tar archive; unpack it'
	run 125 prec -i "$OWN/CPU_CLK_UNHALTED.1000000.0.all.all.all"
	has err 'one file of an OProfile session'
	run 125 prec -i oprofile_data --exe "$DEMO/demo"
	has err '--exe is for gmon.out'
	run 1 pcollapse "$RUNS/lazy/operf.data"
	has err 'prec -i'
	rm -r ${CURRENT:?}/*
	run 125 prec -i oprofile_data
	has err 'holds no samples'
	touch oprofile_data/samples/operf.data
	run 125 prec -i oprofile_data
	has err 'give -i the operf.data'
}

test_an_archive_is_its_own_sysroot() {
	tar xzf "$RUNS/callgraph/archive.tar.gz"
	convert -i archive
	agrees_with "$RUNS/callgraph/opreport-l.txt"
	mkdir empty
	convert -i archive --sysroot empty
	same "$(grep -c '/opt/demo/demo: not found.*--sysroot' err)" 1
	same "$(self_counts)" $'[demo] 1303\n[libdemo.so] 257'
}

test_version_0_9_9() {
	unpack v0.9.9
	convert -i "$RUNS/v0.9.9/operf.data" --sysroot "$DEMO"
	self_counts >whole
	convert -i oprofile_data --sysroot "$DEMO"
	self_counts | diff whole -
	same "$(total_weight folded)" 2649
	has whole '^checksum 463$'
	has whole '^lib_mix 269$'
	has folded ';main;lib_compress;lib_mix 269$'
	lacks folded 'scan;scan|\[anon\];\[anon\]'
	marked_as_estimates
}

test_keys_that_count_from_the_mapping() {
	sample_file "$OWN/$SPEC" $((SCAN - 0x1000)) 2
	convert -i oprofile_data --sysroot "$DEMO"
	lines_are folded 'demo;scan 2'
}

# In a large program, a key is in code under either reading.
test_keys_that_could_count_from_either() {
	need gcc
	cat >large.s <<-'EOF'
		.text
		.type low, %function
		low: .skip 0x2000
		.size low, 0x2000
		.skip 0x1000
		.type high, %function
		high: .skip 0x2000
		.size high, 0x2000
	EOF
	gcc -nostdlib -shared -Wl,-z,separate-code,-z,max-page-size=4096 large.s -o demo
	same "$(address demo low)" 4096
	sample_file "$OWN/$SPEC" 0x3800 2
	convert -i oprofile_data --sysroot .
	lines_are folded 'demo;high 2'
	sample_file "$OWN/$SPEC" 0x2800 2
	convert -i oprofile_data --sysroot .
	lines_are folded 'demo;low 2'
	lacks err 'taking this'
	sample_file "$OWN/$SPEC" 0x1800 2
	convert -i oprofile_data --sysroot .
	has err "taking this for OProfile 1.4's"

	# Another image settles a doubt, but does not overrule an image's own keys.
	cp "$DEMO/demo" other
	sample_file "$CURRENT/$PROGRAM/{dep}/{root}/other/$SPEC" $((SCAN - 0x1000)) 1 $((SCAN - 0xffc)) 1
	sample_file "$OWN/$SPEC" 0x4000 2
	convert -i oprofile_data --sysroot .
	lines_are folded 'demo;high 2' 'demo;scan 2'
	lacks err 'taking this'
	sample_file "$OWN/$SPEC" 0x2800 2
	convert -i oprofile_data --sysroot .
	lines_are folded 'demo;low 2' 'demo;scan 2'
}

test_every_layout_in_both_byte_orders() {
	local layout
	cp "$DEMO/demo" .
	MTIME=1300000000
	touch -d @$MTIME demo
	printf '%s\n' 'c0008000 T _stext' 'c0008100 T schedule' >kallsyms
	for layout in '0x13 72 40 8' '0x13 64 36 8' '0x12 88 40 8' '0x12 80 36 8' '0x11 88 40 8' '0x11 88 40 4' '0x11 76 36 4'; do
		read -r VERSION HEADER MTIME_AT MTIME_SIZE <<<"$layout"
		for ORDER in little big; do
			sample_file "$OWN/$SPEC" $SCAN 2 $PAINT 3 $SCAN 4
			IN_KERNEL=1 sample_file "$CURRENT/$PROGRAM/{dep}/{root}/proc/kallsyms/$SPEC" 0x104 5
			sample_file "$OWN/{cg}/$PROGRAM/$SPEC" $((DISPATCH << 32 | SCAN)) 6
			CALLEE_IN_KERNEL=1 sample_file "$OWN/{cg}/{root}/proc/kallsyms/$SPEC" $((0x1219 << 32 | 0x104)) 5
			convert -i oprofile_data --sysroot . --kallsyms kallsyms
			lines_are folded 'demo;[estimated];dispatch;scan 6' 'demo;[estimated];paint;schedule 5' 'demo;paint 3'
			lacks err 'time differs'
		done
	done
	touch demo
	convert -i oprofile_data --sysroot .
	has err 'demo: its time differs'
}

test_another_file_at_the_recorded_path_is_refused() {
	local image="{root}$PWD/demo"
	cp "$DEMO/demo" .
	MTIME=1300000000
	touch -d @$MTIME demo
	sample_file "$CURRENT/$image/{dep}/$image/$SPEC" $SCAN 2
	convert -i oprofile_data
	lines_are folded 'demo;scan 2'
	touch demo
	convert -i oprofile_data
	has err 'demo: not using it'
	lines_are folded 'demo;[demo] 2'
	convert -i oprofile_data --sysroot /
	lines_are folded 'demo;scan 2'
}

test_boards() {
	local target first third
	for target in thumbv7-linux-gnueabi mips-linux-gnu aarch64-linux-gnu; do
		bare_program $target
		[[ $target == mips* ]] && ORDER=big || ORDER=little
		# Keys are file offsets, and each is a function's very first instruction.
		read -r offset start < <(readelf -lW program | awk '/LOAD.* E / { print $2, $3 }')
		first=$((($(address program first) & ~1) - start + offset))
		third=$((($(address program third) & ~1) - start + offset))
		sample_file "$CURRENT/{root}/bin/program/{dep}/{root}/bin/program/$SPEC" $first 2 $third 3
		convert -i oprofile_data --sysroot .
		lines_are folded 'program;first 2' 'program;third 3'
	done
}

test_kernels_and_their_modules() {
	need gcc
	local deps="$CURRENT/$PROGRAM/{dep}"
	mkdir -p board/boot board/lib/modules/3.2
	printf '%s\n' .text _stext: '.skip 16' '.type idle, %function' idle: '.skip 16' '.size idle, 16' >kernel.s
	gcc -nostdlib -static -Wl,-e,0,-Ttext=0x8008000 kernel.s -o board/boot/vmlinux
	sed s/idle/receive/ kernel.s | gcc -c -x assembler - -o board/lib/modules/3.2/eth-phy.ko
	IN_KERNEL=1 CALLEE_IN_KERNEL=1
	sample_file "$deps/{root}/boot/vmlinux/$SPEC" 20 2
	sample_file "$deps/{kern}/eth_phy/$SPEC" 20 3
	sample_file "$deps/{root}/boot/vmlinux/{cg}/{root}/eth_phy/$SPEC" $((24 << 32 | 20)) 3
	convert -i oprofile_data --sysroot board
	pcollapse --count --no-meta --kernel samples >folded
	lines_are folded 'demo;[estimated];idle_[k];receive_[k] 3' 'demo;idle_[k] 2'
	mv board/boot/vmlinux moved
	convert -i oprofile_data --sysroot board --vmlinux moved
	has folded '^demo;idle 2$'
	printf '%s\n' 'c0008000 T _stext' 'c0008010 T rest' $'bf000000 t probe\t[eth_phy]' $'bf000010 t poll\t[eth_phy]' >kallsyms
	convert -i oprofile_data --kallsyms kallsyms
	lines_are folded 'demo;[estimated];rest;poll 3' 'demo;rest 2'

	rm -r oprofile_data
	sample_file "$deps/{kern}/no-vmlinux/$SPEC" 0xffffffff81000110 2
	sample_file "$deps/{kern}/no-vmlinux/{cg}/{kern}/no-vmlinux/$SPEC" 0x8100021081000110 2
	printf '%s\n' 'ffffffff81000100 T inner' 'ffffffff81000200 T outer' >kallsyms
	convert -i oprofile_data --kallsyms kallsyms
	lines_are folded 'demo;[estimated];outer;inner 2'
}

test_kernel_names_come_only_from_the_given_kallsyms() {
	local input
	unpack mixed
	for input in oprofile_data "$RUNS/mixed/operf.data"; do
		convert -i "$input" --sysroot "$DEMO"
		has err 'symbols are not at hand.*--kallsyms'
		self_counts | grep -Fx '[[kernel.kallsyms]] 476'
		# Another boot has put the same kernel elsewhere.
		sed s/^ffffffff8/ffffffffa/ "$RUNS/mixed/kallsyms.txt" >moved
		convert -i "$input" --sysroot "$DEMO" --kallsyms moved
		has folded 'vfs_read;read_zero;rep_stos_alternative 362$'
	done
	sed 's/.* _etext/ffffffffa2500000 T _etext/' moved >other
	convert -i "$RUNS/mixed/operf.data" --sysroot "$DEMO" --kallsyms other
	has err 'not using --kallsyms'
	lacks folded read_zero
}

test_generated_code_is_named_by_its_jo_file() {
	need gcc objcopy
	local anon="$CURRENT/$PROGRAM/{dep}/{anon:anon}"
	sample_file "$anon/77.0x70000000.0x7000ffff/$SPEC" 0x104 2
	sample_file "$CURRENT/$PROGRAM/{dep}/{anon}/78.0x70000000.0x7000ffff/$SPEC" 0x104 3
	printf '%s\n' .text '.type compiled, %function' compiled: '.skip 16' | gcc -c -x assembler - -o jit.o
	objcopy --change-section-address .text=0x70000100 jit.o "$anon/77.jo"
	convert -i oprofile_data --sysroot "$DEMO"
	lines_are folded 'demo;[anon] 3' 'demo;compiled 2'
	lacks err skipped
}

test_lost_samples_are_counted() {
	sample_file "$OWN/$SPEC" $SCAN 90
	mkdir -p $CURRENT/stats/{cpu0,throttled}
	echo 4 >$CURRENT/stats/lost_records_by_kernel
	echo 6 >$CURRENT/stats/cpu0/sample_lost_overflow
	echo 50 | tee $CURRENT/stats/{lost_bt_no_mapping,bt_lost_no_mapping} >$CURRENT/stats/total_samples
	touch $CURRENT/stats/throttled/CYCLES
	convert -i oprofile_data --sysroot "$DEMO"
	has samples '"lost":10,'
	has err '10.0% lost'
	has err throttled
}

test_fifos_devices_and_loops_do_not_block() {
	sample_file "$OWN/$SPEC" $SCAN 2
	sample_file "$CURRENT/$PROGRAM/{dep}/{root}/pipe/$SPEC" 1 3
	sample_file "$CURRENT/$PROGRAM/{dep}/{anon:anon}/7.0x1000.0x1fff/$SPEC" 1 4
	mkdir $CURRENT/stats
	mkfifo pipe "$OWN/A.1.0.all.all.all" $CURRENT/stats/lost_kernel "$CURRENT/$PROGRAM/{dep}/{anon:anon}/7.jo"
	ln -s /dev/zero "$OWN/B.1.0.all.all.all"
	ln -s .. "$OWN/loop"
	ln -s itself "$OWN/itself"
	cp "$DEMO/demo" .
	convert -i oprofile_data --sysroot .
	lines_are folded 'demo;[7.jo] 4' 'demo;[pipe] 3' 'demo;scan 2'
	same "$(grep -c 'skipped, as it is not a regular file' err)" 6
}

test_damaged_sample_files() {
	sample_file "$OWN/$SPEC" $SCAN 0xfffffff0
	run 125 prec -i oprofile_data
	has err 'offset 0x78: a count of 4294967280'
	poke "$OWN/$SPEC" 76 4 129
	run 125 prec -i oprofile_data
	has err 'offset 0x4c: 129 of 128 nodes'
	poke "$OWN/$SPEC" 4 4 0x10
	run 125 prec -i oprofile_data
	has err 'version 0x10 .*opreport'
	lines_are out

	unpack callgraph
	survives_damage "$OWN/CPU_CLK_UNHALTED.1000000.0.all.all.all" 30 -i oprofile_data --sysroot "$DEMO"
	survives_damage "$OWN/{cg}/$PROGRAM/CPU_CLK_UNHALTED.1000000.0.all.all.all" 30 -i oprofile_data --sysroot "$DEMO"
}

# The header of a killed operf, with one raw event and call chains.
operf_header() {
	padded 8 OPFILE
	put 8 56 80 80 64 0 144 9
	put 4 4 64
	put 8 0x76 1000 0x63 0 0 0 0 8 56
}

# record TYPE SIZE
record() {
	put 4 "$1"
	put 2 2 "$2"
}

# mapping PID START PATH
mapping() {
	record 1 72
	put 4 "$1" "$1"
	put 8 "$2" 0x1000 0x1000
	padded 32 "$3"
}

# fork CHILD PARENT TIME
fork() {
	record 7 32
	put 4 "$1" "$2" "$1" "$2"
	put 8 "$3"
}

# sample PID TID ADDRESS...
sample() {
	record 9 $((32 + 8 * $#))
	put 8 "$3"
	put 4 "$1" "$2"
	put 8 9 $(($# - 1)) -512 "${@:3}"
}

test_operf_data_out_of_order_and_in_both_byte_orders() {
	for ORDER in little big; do
		{
			operf_header
			sample 30 30 0x401d0 0x40328
			sample 10 11 0x40220
			fork 30 20 200
			fork 20 10 100
			mapping 10 0x40000 /opt/demo/demo
			record 2 24
			put 8 9 5
		} >operf.data
		convert -i operf.data --sysroot "$DEMO"
		lines_are folded 'demo;dispatch;scan 1' 'demo;paint 1'
		has samples '^demo 30/30 0.000000: 1000 r76: $'
		has samples '"lost":5,'
		has err 'ends early'
		lacks err 'one address'
	done
}

test_two_files_at_one_address_are_reported() {
	{
		operf_header
		mapping 10 0x40000 /opt/demo/demo
		sample 10 10 0x401d0
		mapping 10 0x40000 /bin/other
		sample 10 10 0x401d0
	} >operf.data
	convert -i operf.data --sysroot "$DEMO"
	lines_are folded 'demo;[other] 1' 'demo;scan 1'
	has err 'both /opt/demo/demo and /bin/other at one address'
}

test_damaged_operf_data() {
	head -c 200004 "$RUNS/mixed/operf.data" >operf.data
	convert -i operf.data --sysroot "$DEMO"
	has err 'offset 0x[0-9a-f]+: the file ends early'
	has folded ';main;parse;dispatch;scan '
	{
		operf_header
		sample 10 10 0x401d0
		record 9 0
	} >operf.data
	run 125 prec -i operf.data
	has err 'offset 0xc8: a record has a size of 0'
	has out '"samples":1,'
	cp "$RUNS/two-events/operf.data" operf.data
	survives_damage operf.data 60 -i operf.data --sysroot "$DEMO"
}
