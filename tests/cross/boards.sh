# shellcheck shell=bash
# Cross-built recorders on Debian's kernels, in qemu-system without a network. Each machine boots
# once, records the workload in several ways, and prints the files on its console.

# shellcheck source=tests/cross/targets.sh
source "$ROOT/tests/cross/targets.sh"
# shellcheck source=tests/cross/stacks.sh
source "$ROOT/tests/cross/stacks.sh"

# add_workload NAME FLAG...: with its C library, which for each target has a directory of its own.
add_workload() {
	mkdir -p root/{bin,proc,sys,dev,tmp,out} "root/lib/$TRIPLE"
	"$TRIPLE-gcc" -O2 "${@:2}" -pthread "$ROOT/tests/cross/workload.c" -o "root/bin/$1"
	cp -L "/usr/$TRIPLE"/lib/ld*.so.? root/lib
	cp -L "/usr/$TRIPLE"/lib/lib{c,m}.so.6 "root/lib/$TRIPLE"
}

add_recorder() {
	unpack_libraries
	cross_make static
	cp "$CROSS/$TARGET/static/prec" root/bin/prec-raw
}

# boot KERNEL_PACKAGE CONSOLE QEMU_OPTION...: runs the commands on standard input in /out.
boot() {
	local system=$CROSS/$TARGET/kernel
	[[ -e $system/unpacked ]] ||
		unpack "$system" busybox-static "$(target_apt apt-cache depends "$1" | awk '/Depends: linux-image/ { print $2 }')"
	cp "$system/bin/busybox" root/bin
	{
		echo '#!/bin/busybox sh'
		echo '/bin/busybox --install -s /bin; mount -t proc none /proc; mount -t sysfs none /sys'
		echo 'mount -t devtmpfs none /dev; cd /out; { :'
		cat
		echo '} 2>log; echo; echo BEGIN; tar -cz . | base64; echo END; reboot -f'
	} >root/init
	chmod +x root/init
	(cd root && find . | cpio --quiet -o -H newc -R 0:0) >initrd
	timeout 800 "qemu-system-$QEMU" "${@:3}" -m 256 -nic none -nographic -no-reboot -initrd initrd \
		-kernel "$system"/boot/vmlinu?-* -append "console=$2 loglevel=0 panic=-1 cryptomgr.notests" </dev/null | tr -d '\r' >console
	has console '^END$'
	sed '1,/^BEGIN$/d; /^END$/,$d' console | base64 -d | tar -xz
	cat log >&2
}

# Each NAME.data is unwound here, and each NAME.perf was on the board.
check_recordings() {
	local file
	for file in *.data; do prec -i "$file" --sysroot root --no-inline >"${file%.data}.perf"; done
	for file in *.perf; do
		echo "$file" >&2
		pcollapse --no-meta "$file" | sed 's/_\[[kj]\]//g' >"${file%.perf}.folded"
		stacks_are_right "${file%.perf}.folded" 95
	done
	for file in perf.folded ptrace.folded; do
		has $file ';work;interrupted;.*;on_signal;leaf'
		has $file ';work;interrupted;.*;on_signal_with_info;leaf'
		has $file ';in_thread;work;choose;'
	done
	has wall.folded ';main;forever;work;doze;.*\[off-cpu\] '
}

raw_recordings() {
	echo "prec-raw --raw -F 300 -o perf.data workload $1 thread signal clock"
	echo "prec-raw --raw -F 250 --sampler ptrace -o ptrace.data workload $(($1 * 2)) thread signal clock"
	echo "prec-raw --raw -F 100 --wall -o wall.data workload $(($1 / 2)) sleep"
}

test_aarch64() {
	choose arm
	add_workload workload32
	choose aarch64
	add_workload workload -mbranch-protection=pac-ret -fomit-frame-pointer
	add_workload framed -mbranch-protection=pac-ret+leaf -mno-omit-leaf-frame-pointer
	add_recorder
	cross_make "$CROSS/aarch64/build/bin/prec"
	cp "$CROSS/aarch64/build/bin/prec" root/bin
	find "$SYSROOT" -name '*.so*' -exec cp -a -t "root/lib/$TRIPLE" {} +
	boot linux-image-cloud-arm64 ttyAMA0 -M virt -cpu max,pauth-impdef=on,sve=off <<-EOF
		$(raw_recordings 100000)
		prec-raw --raw -F 300 -o 32-bit.data workload32 50000 thread signal clock
		live='prec --no-inline -F 200'
		\$live -o live.perf workload 50000 thread signal clock
		\$live -o jit.perf framed 30000 generated
		\$live -o live-ptrace.perf --sampler ptrace workload 50000 thread signal clock
		\$live -o live-32-bit.perf --sampler ptrace workload32 50000 signal clock
		\$live -o fp.txt --sampler ptrace --call-graph fp framed 25000
	EOF
	check_recordings
	has live.folded ';work;tell_time;.*clock_gettime'
	has jit.folded ';main;forever;work;generated;leaf '
	pcollapse fp.txt >fp
	has fp ';main;forever;work;choose;[a-z_]+;leaf '
}

test_arm() {
	choose arm
	add_workload workload
	add_recorder
	raw_recordings 100000 | boot linux-image-armmp ttyAMA0 -M virt
	check_recordings
}

test_mipsel() {
	choose mipsel
	add_workload workload -fno-asynchronous-unwind-tables
	add_recorder
	raw_recordings 150000 | boot linux-image-4kc-malta ttyS0 -M malta -vga none
	check_recordings
}

# Debian 12 has neither a kernel nor libzstd for big-endian MIPS, so this links without the latter.
test_mips_compiles() {
	choose mipsel
	unpack_libraries
	local headers=$SYSROOT
	choose mips
	SYSROOT=$headers
	cross_make static LDFLAGS=-Wl,--unresolved-symbols=ignore-all STATIC_LIBS=-lm
	run 0 qemu-mips "$CROSS/mips/static/prec" --version
	has out '^prec '
}
