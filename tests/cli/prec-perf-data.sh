#!/bin/bash
# prec -i on perf.data that write-perf-data makes, around the fixture program demo-nopie.

# shellcheck disable=SC2153 # tests/run sets ROOT.
DEMO=$ROOT/tests/fixtures/demo/demo-nopie

# at FUNCTION [FILE]: an address a little way into it.
at() {
	printf '%x\n' $((0x$(nm "${2:-$DEMO}" | awk -v name="$1" '$3 == name { print $1 }') + 9))
}

build_id_of() {
	readelf -n "$1" | awk '/Build ID/ { print $3 }'
}

# The program's mapping, and two samples in it.
program() {
	echo "map user 1 401000 1000 1000 ${1:-/opt/demo/demo-nopie}"
	echo "sample 10 64 u $(at scan) $(at parse) $(at main)"
	echo "sample 20 a u $(at paint) $(at render) $(at main)"
}

NAMED=('app;main;parse;scan 100' 'app;main;render;paint 10')
UNNAMED='app;[demo-nopie];[demo-nopie];[demo-nopie] 110'

# convert PREC_ARGUMENT...: perf.data to the file "folded", away from any real cache of perf's.
convert() {
	HOME=$PWD run 0 prec -i perf.data "$@"
	pcollapse --no-meta --kernel out >folded
}

make_sysroot() {
	install -D "$DEMO" root/opt/demo/demo-nopie
}

test_every_byte_order_and_container() {
	make_sysroot
	for form in {,big}\ {,pipe}\ {,zstd}; do
		read -ra words <<<"$form"
		program | write-perf-data "${words[@]}" >perf.data
		convert --sysroot root
		lines_are folded "${NAMED[@]}"
		gzip <perf.data | prec -q --symfs root -i - | cmp - out
		prec -q --sysroot root -i - <perf.data | cmp - out
	done
}

test_perf_reads_these_files_alike() {
	need perf
	make_sysroot
	for order in little big; do
		{ echo 'arch x86_64' && program; } | write-perf-data $order >perf.data
		perf script -f -i perf.data --symfs root --no-inline | pcollapse >folded
		lines_are folded "${NAMED[@]}"
	done
}

test_lbr() {
	make_sysroot
	{
		echo 'map user 1 401000 1000 1000 /opt/demo/demo-nopie'
		echo "sample 10 1 u $(at scan) b $(at parse) $(at main)"
		echo "sample 20 2 u $(at visit) b$(printf " $(at walk)%.0s" {1..32})"
	} | write-perf-data lbr >perf.data
	convert --sysroot root
	lines_are folded "app;[truncated];$(printf 'walk;%.0s' {1..32})visit 2" 'app;main;parse;scan 1'
}

test_records_are_put_in_time_order_across_rounds() {
	make_sysroot
	write-perf-data >perf.data <<-END
		sample 30 1 u $(at scan)
		round
		map user 20 401000 1000 1000 /opt/demo/demo-nopie
		sample 50 4 u $(at scan)
		map user 40 401000 1000 1000 /other
		round
	END
	convert --sysroot root
	lines_are folded 'app;[other] 4' 'app;scan 1'
}

test_missing_binary_is_reported_once_with_the_flag() {
	{ program && echo 'map user 1 900000 1000 0 /never/sampled'; } | write-perf-data >perf.data
	convert
	lines_are folded "$UNNAMED"
	same "$(grep -c demo-nopie err)" 1
	has err '^prec: /opt/demo/demo-nopie: not found.*--sysroot'
	lacks err never
}

test_binary_of_another_build_is_refused_by_name() {
	make_sysroot
	{ echo "id user /opt/demo/demo-nopie 0123456789abcdef" && program; } | write-perf-data >perf.data
	convert --sysroot root
	lines_are folded "$UNNAMED"
	has err 'not using root/opt/demo/demo-nopie, whose build id differs'
}

test_binary_for_another_cpu_is_refused() {
	{ echo 'arch mips' && program "$DEMO"; } | write-perf-data big >perf.data
	convert
	lines_are folded "$UNNAMED"
	has err 'another kind of CPU'
}

test_binary_is_found_by_build_id() {
	local id
	id=$(build_id_of "$DEMO")
	{ echo "id user /opt/demo/demo-nopie $id" && program; } | write-perf-data >perf.data
	install -D "$DEMO" "debug/.build-id/${id:0:2}/${id:2}"
	convert --debug-dir debug
	lines_are folded "${NAMED[@]}"
	install -D "$DEMO" ".debug/.build-id/${id:0:2}/${id:2}/elf"
	convert
	lines_are folded "${NAMED[@]}"
}

test_symbols_come_from_the_cache_or_a_debug_file_alone() {
	local id stem
	id=$(build_id_of "$DEMO")
	stem=.build-id/${id:0:2}/${id:2}
	{ echo "id user /opt/demo/demo-nopie $id" && program; } | write-perf-data >perf.data
	mkdir -p "debug/${stem%/*}" ".debug/$stem" root
	objcopy --only-keep-debug "$DEMO" "debug/$stem.debug"
	convert --debug-dir debug
	lines_are folded "${NAMED[@]}"

	objcopy --strip-all "$DEMO" root/demo-nopie
	convert --sysroot root
	lines_are folded 'app;[demo-nopie]+0x4014d1;[demo-nopie]+0x401319;[demo-nopie]+0x4011b6 100' \
		'app;[demo-nopie]+0x4014d1;[demo-nopie]+0x401342;[demo-nopie]+0x401206 10'
	cp "$DEMO" ".debug/$stem/elf"
	convert --sysroot root
	lines_are folded "${NAMED[@]}"
}

test_absolute_link_stays_in_the_sysroot() {
	install -D "$DEMO" root/bin/true
	mkdir -p root/opt/demo
	ln -s /bin/true root/opt/demo/demo-nopie
	program | write-perf-data >perf.data
	convert --sysroot root
	lines_are folded "${NAMED[@]}"
}

test_binary_that_is_newer_than_the_profile_is_refused() {
	cp "$DEMO" app
	program "$PWD/app" | write-perf-data >perf.data
	convert
	has folded ';scan '
	touch -d '-1 hour' perf.data
	convert
	has err 'app: not using it, .* use --sysroot /'
	lacks folded ';scan '
	convert --sysroot /
	has folded ';scan '
}

test_sigterm_flushes_what_came_down_a_pipe() {
	local job status=0
	make_sysroot
	mkfifo pipe
	prec --sysroot root -i pipe -o samples &
	job=$!
	exec 3>pipe
	# More than a pipe holds, so that prec has begun to read when this ends.
	{ program && printf 'round\n%.0s' {1..200000}; } | write-perf-data pipe >&3
	kill -TERM $job
	wait $job || status=$?
	same $status 143
	pcollapse --no-meta samples >folded
	lines_are folded "${NAMED[@]}"
}

test_output_may_not_replace_the_input() {
	program | write-perf-data | tee kept >perf.data
	run 125 prec -i perf.data -o perf.data
	cmp kept perf.data
}

test_sysroot_may_hold_only_the_end_of_the_path() {
	program | write-perf-data >perf.data
	convert --sysroot "$(dirname "$DEMO")"
	lines_are folded "${NAMED[@]}"
}

test_fifo_and_device_do_not_block() {
	mkfifo fifo
	for path in "$PWD/fifo" /dev/tty; do
		program "$path" | write-perf-data >perf.data
		run 0 timeout 20 prec -i perf.data
		has err 'not (an ELF file|found)'
	done
}

test_debuginfod() {
	local id port server
	need node
	[[ $(PATH=$PATH:/sbin ldconfig -p) == *libdebuginfod.so.1* ]] || skip "libdebuginfod is not installed"
	id=$(build_id_of "$DEMO")
	{ echo "id user /opt/demo/demo-nopie $id" && program; } | write-perf-data >perf.data
	mkdir -p "served/buildid/$id"
	objcopy --strip-all "$DEMO" "served/buildid/$id/executable"
	objcopy --only-keep-debug "$DEMO" "served/buildid/$id/debuginfo"
	mkfifo announced
	node "$ROOT/tests/tools/serve.mjs" served >announced 2>requests &
	server=$!
	# shellcheck disable=SC2064 # the id is wanted as it is now
	trap "kill $server" EXIT
	read -r port <announced
	export DEBUGINFOD_URLS=http://127.0.0.1:$port DEBUGINFOD_CACHE_PATH=$PWD/cache no_proxy=127.0.0.1

	convert
	lines_are folded "$UNNAMED"
	lines_are requests
	has err 'or use --debuginfod'
	convert --debuginfod
	lines_are folded "${NAMED[@]}"
	lines_are requests "/buildid/$id/executable" "/buildid/$id/debuginfo"
	DEBUGINFOD_URLS='' run 125 prec -i perf.data --debuginfod
	has err 'set DEBUGINFOD_URLS'
}

# A kernel that this boot placed at ffffffff83000000, with a sample in it and one in a module.
kernel() {
	echo 'map kernel 0 ffffffff83000000 1000000 ffffffff83000000 [kernel.kallsyms]_text'
	echo 'map kernel 0 ffffffffc0100000 4000 0 /lib/modules/9.9/my-fs.ko.xz'
	echo 'sample 10 1 k ffffffff83000210 ffffffff83000110'
	echo 'sample 20 2 k ffffffffc0100004 ffffffff83000110'
}

test_another_kernel_gets_no_names_from_this_one() {
	kernel | write-perf-data >perf.data
	convert
	lacks out '\+0x'
	has err 'give root.s copy of its /proc/kallsyms to --kallsyms'
	has err 'my-fs.ko.xz: kernel module not found'
}

test_kallsyms_of_this_boot_or_another() {
	kernel | write-perf-data >perf.data
	for base in 83:c01 81:c07; do
		printf '%s\r\n' "ffffffff${base%:*}000000 T _text" "ffffffff${base%:*}000100 T vfs_read" \
			"ffffffff${base%:*}000200 t copy_page" "ffffffff${base#*:}00000 t my_read"$'\t[my_fs]' >kallsyms
		convert --kallsyms kallsyms
		lines_are folded 'app;vfs_read_[k];copy_page_[k] 1' 'app;vfs_read_[k];my_read_[k] 2'
		has out 'my_read\+0x4 \(\[my_fs\]\)'
	done
	lacks err 'another kernel'
	echo 'ffffffff81900000 T _etext' >>kallsyms
	convert --kallsyms kallsyms
	has err 'not using --kallsyms, which is of another kernel'
	lacks out vfs_read
	echo '0000000000000000 T _text' >kallsyms
	run 125 prec -i perf.data --kallsyms kallsyms
	has err 'as root'
}

test_vmlinux_and_module_file() {
	need gcc xz zstd
	printf '%s\n' .text '_text: .skip 0x100' 'vfs_read: .skip 0x100' 'copy_page: .skip 0x100' >vmlinux.s
	gcc -nostdlib -static -Wl,-e,0 -Wl,--build-id vmlinux.s -o vmlinux
	printf '%s\n' '.section .init.text, "ax"' 'my_init: .skip 64' .text 'my_read: .skip 64' >module.s
	mkdir -p root/lib/modules/9.9/extra
	gcc -c module.s -o module.o
	{ echo "id kernel [kernel.kallsyms] $(build_id_of vmlinux)" && kernel; } | write-perf-data >perf.data
	# Larger than one step of unpacking.
	truncate -s 1M module.o
	for pack in cat xz gzip zstd; do
		$pack <module.o >root/lib/modules/9.9/extra/my_fs.ko.$pack
		convert --vmlinux vmlinux --sysroot root
		lines_are folded 'app;vfs_read_[k];copy_page_[k] 1' 'app;vfs_read_[k];my_read_[k] 2'
		rm root/lib/modules/9.9/extra/*
	done
	convert --vmlinux "$DEMO"
	has err 'not using .*demo-nopie, whose build id differs'
	lacks out '\+0x'
}

RECORDED=$ROOT/tests/fixtures/perf
MAP='map user 1 401000 1000 1000 /opt/demo/demo-nopie'
KERNEL=ffffffffffffff80 USER=fffffffffffffe00 DEFERRED=fffffffffffffd80

# The weights are those of perf report --sort comm.
test_inherited_group_counts_each_thread_apart() {
	HOME=$PWD run 0 prec -i "$RECORDED/group.data"
	for event in cpu-clock task-clock; do
		pcollapse -q --event-filter $event out >folded
		for thread in small medium large; do
			grep "^${thread}[; ]" folded | total_weight -
		done | xargs
	done >weights
	lines_are weights '98287043 198556605 296727059' '98243653 198462806 296697718'
}

# counted TID TIME VALUE FUNCTION: a sample of a lone :S event, read with both of its times.
counted() {
	echo "record 9 2 0 +4c4b40 +$1 $2 1 $3 5 5 7 2 $USER $(at "$4")"
}

test_lone_counter_weighs_its_increase() {
	make_sysroot
	for inherit in 0 1; do
		write-perf-data big pipe >perf.data <<-END
			attr sample_type 137
			attr read_format 7
			attr id 7
			attr inherit $inherit
			$MAP
			$(counted 1 10 64 scan)
			$(counted 2 20 c8 paint)
			$(counted 1 30 12c scan)
			$(counted 1 40 5 visit)
		END
		HOME=$PWD prec -q -i perf.data --sysroot root | pcollapse --no-meta --no-comm >folded$inherit
	done
	lines_are folded0 'paint 100' 'scan 200' 'visit 5'
	lines_are folded1 'paint 200' 'scan 300' 'visit 5'
}

test_deferred_chains_of_a_recording() {
	HOME=$PWD run 0 prec -i "$RECORDED/deferred.data" --sysroot "$RECORDED"
	pcollapse --no-meta --count --kernel out >folded
	same "$(grep '^reader;_start;serve;crunch ' folded | total_weight -)" 33
	same "$(grep '^reader;_start;serve;fetch;.*_\[k\] ' folded | total_weight -)" 62
	same "$(total_weight folded)" 95
}

# waiting TID TIME PERIOD COOKIE and frames TID TIME COOKIE ADDRESS...
waiting() {
	echo "record 9 1 ffffffff83000110 +4c4b40 +$1 $2 $3 4 $KERNEL ffffffff83000110 $DEFERRED $4"
}

frames() {
	echo "record 16 2 $3 $(printf %x $(($# - 3))) ${*:4} +4c4b40 +$1 $2"
}

test_deferred_chains_go_by_thread_and_cookie() {
	local order deep
	make_sysroot
	read -ra deep <<<"$(printf "$(at walk) %.0s" {1..200})"
	printf '%s\n' 'ffffffff83000000 T _text' 'ffffffff83000100 T vfs_read' >kallsyms
	for order in little big; do
		write-perf-data $order >perf.data <<-END
			$MAP
			$(waiting 1 10 1 a1)
			$(waiting 2 11 2 b1)
			$(waiting 1 12 4 a1)
			$(frames 2 13 b1 "$(at paint)" "$(at main)")
			$(frames 1 14 a1 "$(at scan)" "$(at main)")
			$(waiting 1 15 8 a1)
			$(waiting 1 16 10 a2)
			$(waiting 1 17 20 a3)
			$(frames 1 18 a3 "${deep[@]}")
			$(waiting 2 19 40 b2)
		END
		convert --sysroot root --kallsyms kallsyms
		pcollapse --no-meta --no-comm out >folded
		lines_are folded '[truncated];vfs_read 80' 'main;paint;vfs_read 2' 'main;scan;vfs_read 13' \
			"$(printf 'walk;%.0s' {1..200})vfs_read 32"
		has err 'deferred user frames never came'
	done
}

test_samples_that_a_filter_dropped_are_not_lost() {
	{ program && echo 'record d 8000 12c ids 0' && echo 'record d 0 14 ids 0'; } |
		write-perf-data >perf.data
	convert
	has out '"lost":20,'
}

test_kernel_is_named_after_perf_inject() {
	local id=34dadca40afd420a31bb69f690351985154d4c66
	install -D "$RECORDED/kallsyms" ".debug/.build-id/${id:0:2}/${id:2}/kallsyms"
	HOME=$PWD run 0 prec -i "$RECORDED/injected.data"
	same "$(pcollapse --count out | grep ';ksys_read;vfs_read;read_zero' | total_weight -)" 48
}

# It writes each mapping just before its first use, with modes that are not the mapping's.
test_mappings_of_perf_inject() {
	make_sysroot
	printf '%s\n' 'ffffffff81000000 T _text' 'ffffffff81000100 T vfs_read' >kallsyms
	write-perf-data >perf.data <<-END
		map 5 10 401000 1000 1000 /opt/demo/demo-nopie
		sample 10 1 u $(at scan)
		map 3 20 ffffffff83000000 1000000 0 [kernel.kallsyms]
		sample 20 2 k ffffffff83000110 u $(at scan)
		map user 30 7000 1000 0 /tmp/perf-vdso.so-h89Qyk
		sample 30 4 u 7000
	END
	convert --sysroot root --kallsyms kallsyms
	grep -v vdso folded >named
	lines_are named 'app;scan 1' 'app;scan;vfs_read_[k] 2'
	has out ' \(\[vdso\]\)$'
}

# A long wait, as perf's BPF program writes it, and a sum of short ones, as perf itself does.
test_off_cpu_samples_are_read_from_their_raw_data() {
	local order
	make_sysroot
	for order in little big; do
		{
			cat <<-END
				attr type 1
				attr config a
				attr sample_type 507
				name offcpu-time
				$MAP
				record 7 0 ids +4c4b41 +4c4b40 2 ids 2
				record 9 1 ffffffff83000110 +0 +0 10 1 +3c 4c4b40004c4b41 2faf0800 3 $USER $(at scan) $(at main) 0 +0
				record 4 0 ids +4c4b41 +4c4b40 11 ids 11
			END
			printf 'record 4 0 +%x +1 +%x +1 20 ids 20\n' {1..300}{,}
			echo "record 9 2 0 +0 +0 ffffffff00000000 0 +3c 4c4b41004c4b40 3e8 3 $USER $(at paint) $(at main) 0 +0"
		} | write-perf-data $order >perf.data
		convert --sysroot root
		pcollapse --no-meta --tid out >folded
		lines_are folded 'app-5000000/5000001;main;paint 1000' 'app-5000000/5000001;main;scan 800000000'
		has out '"event":"offcpu-time","unit":"ns".*"duration":16,'
	done
}

# precise MISC IP PC BP SP STACK_WORD...: with the registers bp, sp and ip, and a copy of the stack.
precise() {
	local size
	size=$(printf %x $((8 * ($# - 5))))
	echo "record 9 $1 $2 ids 10 1 2 $4 $5 $3 $size ${*:6} $size"
}

test_precise_samples_have_registers_from_after_the_instruction() {
	need gcc
	need_x86_64
	cat >app.s <<-'END'
		.macro function name; .globl \name; .type \name, @function; \name: .cfi_startproc; .endm
		.macro end name; .cfi_endproc; .size \name, . - \name; .endm
		function _start; .cfi_undefined rip; call outer; .Lroot: hlt; end _start
		function outer; call inner; .Louter: ret; end outer
		function inner
		.Lpush: push %rbx; .cfi_def_cfa_offset 16
		.Lcall: call leaf
		.Lpop: pop %rbx; .cfi_def_cfa_offset 8
		.Ljump: jmp leaf; end inner
		function leaf; .Lreturn: ret; end leaf
		.data; .quad .Lroot, .Louter, .Lpush, .Lcall, .Lpop, .Ljump, .Lreturn
	END
	gcc -nostdlib -static app.s -o app
	objcopy -O binary -j .data app labels
	local root outer push call pop jump return unwinder
	read -r root outer push call pop jump return < <(od -An -w56 -tx8 labels)

	# walks SAMPLE STACK
	walks() {
		printf '%s\n' 'arch x86_64' 'attr sample_type 3107' 'attr regs 1c0' \
			"map user 1 401000 1000 1000 $PWD/app" "$1" | write-perf-data >perf.data
		for unwinder in rules libunwind; do
			convert --unwinder $unwinder
			lines_are folded "app;$2 1"
		done
	}
	walks "$(precise 4002 "$push" "$push" 0 7000 0 "$outer" "$root")" '_start;outer;inner'
	walks "$(precise 4002 "$call" "$call" 0 7000 "$pop" 0 "$outer" "$root")" '_start;outer;inner'
	walks "$(precise 4002 "$pop" "$pop" 0 7000 "$outer" "$root")" '_start;outer;inner'
	walks "$(precise 4002 "$jump" "$jump" 0 7000 "$outer" "$root")" '_start;outer;inner'
	# After a jump to leaf, its return to outer has left only _start on the stack.
	walks "$(precise 4002 "$return" "$return" 0 7000 "$root" 0)" '[truncated];leaf'
	has err 'precise sample of a return'
	# Registers with an address of their own, and a sample that is not precise.
	walks "$(precise 4002 "$call" "$return" 0 7000 "$pop" 0 "$outer" "$root")" '_start;outer;inner;leaf'
	walks "$(precise 4002 "$return" "$outer" 0 7000 "$root" 0)" '_start;outer'
	walks "$(precise 2 "$call" "$call" 0 7000 0 "$outer" "$root")" '_start;outer;inner'
}

test_what_is_not_known_is_reported() {
	local form
	make_sysroot
	for form in file pipe; do
		{
			program
			printf '%s\n' 'record 17 0 0' 'record 17 0 0' 'record 57 0 0' 'feature 23' \
				'attr sample_type 2000127' "record 9 802 0 ids 30 1 2 fffffffffffffd00 $(at scan)"
		} | write-perf-data $form >perf.data
		convert --sysroot root
		lines_are folded "${NAMED[@]}" 'app;scan 1'
		same "$(sed -n 's/.*prec does not know \(.*\); upgrade.*/\1/p' err)" \
			'sample_type bit 25, header feature 35, record type 23, record type 87, misc bit 11, call chain context -768'
	done
	{ program && printf '%s\n' 'record e 6000 ids 30' 'record 56 0 0' 'feature 22'; } |
		write-perf-data >perf.data
	convert --sysroot root
	lacks err 'does not know'
}

test_samples_of_a_guest_get_no_names_from_the_host() {
	make_sysroot
	{ program && echo "record 9 5 $(at scan) ids 30 7 0"; } | write-perf-data >perf.data
	convert --sysroot root
	lines_are folded 'app 7' "${NAMED[@]}"
	has err '1 samples are of a guest'
}

# records FILE: a file of perf record --threads, from a script.
records() {
	local empty
	empty=$(write-perf-data pipe </dev/null | wc -c)
	write-perf-data pipe | tail -c +$((empty + 1)) >"$1"
}

test_directory_of_several_files_is_read_in_time_order() {
	make_sysroot
	mkdir perf.data
	printf '%s\n' 'feature 18' "$MAP" | write-perf-data >perf.data/data
	run 125 prec -i perf.data
	has err 'data.0, data.1 and so on are missing'
	run 125 prec -i perf.data/data
	has err 'give prec -i its directory'

	printf "sample %x 1 u $(at scan)\n" {2..20000..2} | records perf.data/data.0
	touch perf.data/data.1
	{
		printf "sample %x 2 u $(at paint)\n" {3..16000..8}
		echo 'map user 3e81 401000 1000 1000 /other'
	} | records perf.data/data.2
	convert --sysroot root
	lines_are folded 'app;[other] 2000' 'app;paint 4000' 'app;scan 8000'
	truncate -s -8 perf.data/data.0
	convert --sysroot root
	has err 'data.0: offset 0x[0-9a-f]+: the file is cut short'
}

# patch OFFSET BYTES: overwrites a part of perf.data.
patch() {
	printf '%b' "$2" | dd of=perf.data bs=1 seek="$1" conv=notrunc status=none
}

test_killed_and_cut_files_give_what_they_have() {
	make_sysroot
	program | write-perf-data >whole
	head -c -100 whole >perf.data
	convert --sysroot root
	lines_are folded "${NAMED[0]}"
	has err 'offset 0x[0-9a-f]+: the file is cut short'
	head -c -10 whole >perf.data
	convert --sysroot root
	lines_are folded "${NAMED[@]}"
	has err 'cut short after its last sample'
	head -c -84 whole >perf.data
	patch 48 '\0\0'
	convert --sysroot root
	lines_are folded "${NAMED[@]}"
	has err 'perf was killed'
}

test_damage_is_reported_with_its_offset() {
	local last_sample
	make_sysroot
	program | write-perf-data pipe >perf.data
	last_sample=$(($(wc -c <perf.data) - 80))
	patch $((last_sample + 40)) '\xff\xff\xff\xff'
	run 125 prec --sysroot root -i perf.data
	has err "^prec: perf.data: offset $(printf %#x $last_sample): a record of type 9 does not fit"
	pcollapse --no-meta out >folded
	lines_are folded "${NAMED[0]}"
	patch $((last_sample + 6)) '\0\0'
	run 125 prec -i perf.data
	has err "offset $(printf %#x $last_sample): a record claims a size of 0"
}

test_no_corruption_crashes_or_hangs() {
	local size status
	RANDOM=1
	make_sysroot
	for form in file 'pipe lbr' 'big zstd'; do
		read -ra words <<<"$form"
		{ echo 'arch x86_64' && echo 'id kernel [kernel.kallsyms] 01' && program && kernel; } |
			write-perf-data "${words[@]}" >whole
		size=$(wc -c <whole)
		for ((try = 0; try < 80; try++)); do
			cp whole perf.data
			patch $((8 + RANDOM % (size - 8))) "\\x$(printf %02x $((try % 2 ? 255 : RANDOM % 256)))"
			((try % 5)) || truncate -s $((RANDOM % size)) perf.data
			status=0
			HOME=$PWD timeout 20 prec -q --sysroot root -i perf.data >out 2>err || status=$?
			((status == 0 || status == 125)) || fail "$form, try $try: status $status: $(cat err)"
		done
	done
}

test_wrong_input_and_wrong_calls() {
	echo 'main;f 1' >folded
	run 125 prec -i folded
	has err 'folded stacks'
	run 125 prec -i /dev/null
	has err 'empty'
	run 125 prec -i missing
	has err 'missing: cannot open'
	write-perf-data </dev/null >perf.data
	run 125 prec -i perf.data
	has err 'holds no samples'
	lines_are out
	run 125 prec -i perf.data true
	run 125 prec -i perf.data -F 99
	run 125 prec -i perf.data --sysroot missing
	has err 'no such directory'
	run 125 prec --sysroot . true
	has err 'go with -i'
}
