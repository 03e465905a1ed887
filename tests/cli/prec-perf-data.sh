#!/bin/bash
# prec -i on perf.data that write-perf-data makes, around the fixture program demo-nopie.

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
	lines_are folded "$UNNAMED"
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

test_binary_that_is_newer_than_the_profile_gets_a_warning() {
	cp "$DEMO" app
	program "$PWD/app" | write-perf-data >perf.data
	convert
	lacks err newer
	touch -d '-1 hour' perf.data
	convert
	has err 'app: it is newer than the profile'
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
	has err 'seems to be of another kernel'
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
