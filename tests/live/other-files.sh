#!/bin/bash
# Attaching to programs whose files are deleted, replaced or in another namespace.
source tests/live.sh

WHOLE='^host;_start;.*;main;plugin_enter'

# Leaves host and lib/libplugin.so, whose function is right_work, and wrong.so, with wrong_work.
# Their layouts are the same, and they have no build ids unless the flags say so.
programs() {
	local flags=(-O2 -g -fPIC "-Wl,--build-id=none" "$@")
	need_perf_events
	mkdir lib
	gcc "${flags[@]}" -shared -DWORK=right_work "$PROGRAMS/plugin.c" -o lib/libplugin.so
	gcc "${flags[@]}" -shared -DWORK=wrong_work "$PROGRAMS/plugin.c" -o wrong.so
	gcc "${flags[@]}" "$PROGRAMS/host.c" -Llib -lplugin -Wl,-rpath,"$PWD/lib" -o host
	cp "$BUILD/bin/prec" .
	chmod a+rwx .
}

# start COMMAND...: returns once the host has loaded its library, with its pid in $pid.
start() {
	mkfifo -m 666 started
	"$@" >started &
	pid=$!
	# shellcheck disable=SC2064
	trap "kill -KILL $pid" EXIT
	cat started
}

need_memory_access() {
	need_ordinary_user
	yama_is_off || skip "Yama hides other processes' memory"
}

need_namespaces() {
	need_ordinary_user
	as_user unshare -Urm mount -t tmpfs none lib 2>log || skip "users have no mount namespaces"
}

# attach [as_user] PREC_ARGUMENT...
attach() {
	local as=()
	[[ ${1:-} != as_user ]] || { as=(as_user) && shift; }
	"${as[@]}" ./prec -p "$pid" -d 0.3 "$@" >samples 2>err
	[[ $* == *--raw* ]] || pcollapse --count samples >folded
}

test_root_reads_deleted_and_replaced_files() {
	need_root
	programs
	start ./host
	[[ -r $(echo /proc/"$pid"/map_files/* | cut -d ' ' -f 1) ]] || skip "map_files is closed"
	rm host
	mv wrong.so lib/libplugin.so
	attach
	share_is "$WHOLE;right_work" 90
}

test_a_user_reads_a_replaced_library_from_memory() {
	need_memory_access
	programs
	start "${NOBODY[@]}" ./host
	rm host
	mv wrong.so lib/libplugin.so
	attach as_user
	share_is "$WHOLE;\[libplugin.so\]" 90
	has err 'unnamed in .*libplugin.so, .* only its exported names'
}

test_the_build_id_in_memory_finds_a_debug_file() {
	need_memory_access
	programs -Wl,--build-id
	mkdir debug
	cp lib/libplugin.so debug
	start "${NOBODY[@]}" ./host
	mv wrong.so lib/libplugin.so
	attach as_user --debug-dir debug
	share_is "$WHOLE;right_work" 90
	attach as_user --raw --archive files --debug-dir debug
	mv samples raw.data
	rm -r host lib debug
	record -i raw.data --sysroot files
	share_is "$WHOLE;right_work" 90
}

# in_container SCRIPT: starts the host with a lib of its own, which the script fills from right.so.
in_container() {
	need_namespaces
	mv lib/libplugin.so right.so
	cp wrong.so lib/libplugin.so
	start "${NOBODY[@]}" unshare -Urm sh -ec "mount -t tmpfs none lib; $1; exec ./host"
	rm right.so
}

test_a_library_and_its_debug_file_in_another_namespace() {
	programs -Wl,--build-id
	in_container 'objcopy --only-keep-debug right.so lib/plugin.debug
		objcopy --strip-all --add-gnu-debuglink=lib/plugin.debug right.so lib/libplugin.so'
	attach as_user
	share_is "$WHOLE;right_work" 90
	attach --raw --archive files
	mv samples raw.data
	record -i raw.data --sysroot files
	share_is "$WHOLE;right_work" 90
}

# The first file of each tmpfs has the same inode number.
test_the_same_inode_on_another_device_is_not_the_file() {
	need_memory_access
	programs
	in_container 'cp right.so lib/libplugin.so'
	as_user nsenter -t "$pid" -U -m -w --preserve-credentials \
		sh -ec "mount -t tmpfs none $PWD/lib; cp wrong.so $PWD/lib/libplugin.so"
	attach as_user
	share_is "$WHOLE;\[libplugin.so\]" 90
}

test_a_command_with_its_own_root_and_pids() {
	need unshare chroot
	need_perf_events
	mkdir -p root/bin lib
	need_namespaces
	build truth gcc -static -Wl,--build-id=none
	mv truth root/bin
	record unshare -Urmpf chroot root /bin/truth split 0.3
	share_is '^truth;_start;.*;main;half;burn' 40 55
}

# As with libc, which the short commands of a container's start-up script are the first to load.
test_a_file_is_found_although_its_first_process_ended_unseen() {
	need_perf_events
	mkdir lib
	need_tmpfs lib
	build truth gcc
	# shellcheck disable=SC2016 # for the inner shell
	record unshare -rm sh -ec 'mount -t tmpfs none lib; cp truth lib
		kill -STOP $PPID; lib/truth split 0.02; kill -CONT $PPID; lib/truth split 0.5'
	share_is '^truth;_start;.*;main;half;burn' 35 55
}
