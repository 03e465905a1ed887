#!/bin/bash
# Generated code, named from perf maps and jitdumps: a toy compiler's, and real runtimes'.
source tests/live.sh

FIRST='^jit;_start;.*;main;(run_child;)?run;jit_first;first;burn'
SECOND='^jit;_start;.*;main;(run_child;)?run;jit_second;second;burn'
MISNAMED='jit_first;second|jit_second;first'
JAVA=(java -Xshare:auto -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-Inline -XX:-UsePerfData)
UNCACHED_DWARF=(-N -B -F 999 --call-graph dwarf)
MAP_AT_EXIT=(-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit)

build_toy() {
	cached jit
	trap remove_maps EXIT
}

# with_map COMMAND: runs the toy with no names of its own, after a command has set up $map.
# An earlier process with the same pid may have left one.
with_map() {
	# shellcheck disable=SC2016
	record bash -c 'map=/tmp/perf-$$.map; rm -f $map; eval "$0"; exec ./jit none once' "$1"
}

both_are_named() {
	share_is "$FIRST" 35 65
	share_is "$SECOND" 35 65
	share_is "$MISNAMED" 0 "${1:-0}"
}

test_map_and_dump_name_frames_between_native_ones() {
	local names
	build_toy
	for names in map late-map dump late-dump; do
		record ./jit "$names" once
		share_is "$FIRST" 85
		pcollapse --jit samples >marked
		has marked ';run;jit_first_\[j\];first;'
		lacks err 'generated code'
	done
	prec -q --folded ./jit late-map once >samples
	has samples ';run;jit_first;first;burn'
}

test_other_kinds_of_executable_memory() {
	local mode
	build_toy
	for mode in memfd shared file; do
		record ./jit map "$mode"
		share_is "$FIRST" 85
	done
}

test_reused_and_moved_code_is_named_by_time() {
	build_toy
	record ./jit late-dump reuse
	both_are_named
	record ./jit dump move
	share_is "$FIRST" 90
}

test_forked_child_has_its_parents_names_and_then_its_own() {
	build_toy
	record ./jit late-dump fork
	share_is "$FIRST" 65 85
	share_is "$SECOND" 15 35
	share_is "$MISNAMED" 0 0
	record ./jit map fork
	share_is "$SECOND" 15 35
	lacks folded 'jit_first;second|anon'
}

test_processes_with_the_same_addresses_keep_their_own_names() {
	build_toy
	# shellcheck disable=SC2016
	record bash -c './jit map once & sh -c "echo 200000000 8 other >/tmp/perf-\$\$.map; exec ./jit none once"; wait'
	share_is ';jit_first;first' 35 65
	share_is ';other;first' 35 65
}

test_lines_and_unwinding_records() {
	local unwinder
	build_toy
	for unwinder in rules $(! has_libunwind || echo libunwind); do
		record --lines --unwinder "$unwinder" ./jit dump table
		share_is "$FIRST" 85
	done
	pcollapse --srcline samples >lines
	has lines ';jit_first:script.toy:11;first'
	record ./jit map table
	share_is '^jit;\[truncated\];jit_first;first' 85
	has err 'truncated in generated code, which needs frame pointers'
}

test_code_without_a_frame_keeps_its_caller() {
	build_toy
	record ./jit map frameless 0.2
	share_is '^jit;_start;.*;main;run;jit_loop$' 80
	record --call-graph none ./jit map frameless
	share_is '^jit;jit_loop$' 80
}

test_named_samples_flow_while_the_program_runs() {
	local prec
	build_toy
	prec ./jit map once 30 >samples 2>err &
	prec=$!
	eventually grep -q jit_first samples
	kill -TERM $prec
	wait $prec || same $? 143
}

test_without_names_the_summary_says_what_to_do() {
	build_toy
	record ./jit none once
	share_is ';main;run;\[anon\];first' 85
	has err 'unnamed in generated code, for want of a perf map; have the JIT compiler write'
}

# shellcheck disable=SC2016
test_map_as_people_write_it() {
	build_toy
	with_map 'printf "\xef\xbb\xbf0x100 0x8 old\r\nnonsense\n\n200000000\t8\tint a.b(int) x" >$map'
	share_is ';run;int a.b\(int\) x;first' 80
	has err 'map: skipped 1 line not of the form'
}

# shellcheck disable=SC2016
test_links_fifos_and_stale_maps_are_not_read() {
	local setup
	build_toy
	echo '200000000 8 secret' >secret
	for setup in 'ln -s "$PWD/secret" $map' 'mkfifo $map'; do
		with_map "$setup"
		lacks folded ';secret;'
		has err 'map: not using it, as it is a link or a special file'
	done
	with_map 'cp secret $map; touch -d "1 minute ago" $map'
	lacks folded ';secret;'
	has err 'map: not using it, as it is older than the process'
	with_map 'cp secret $map; truncate -s 1T $map || true'
	has folded ';secret;'
}

# shellcheck disable=SC2016
test_another_users_map_is_not_read_but_the_processs_own_is() {
	need_root
	need setpriv
	build_toy
	with_map 'echo 200000000 8 forged >$map; chown 65534 $map'
	lacks folded ';forged;'
	has err 'not using it, as it belongs to another user'
	chmod 777 . && chmod 711 "$CACHE" && chmod 666 pid
	record "${NOBODY[@]}" ./jit late-map once 0.2
	share_is "$FIRST" 80
}

test_process_with_its_own_tmp_and_pid() {
	need unshare
	build_toy
	unshare -mpf mount -t tmpfs none /tmp 2>log || skip "no namespaces: $(cat log)"
	record unshare -mpf sh -c 'mount -t tmpfs none /tmp; exec ./jit late-map once 0.3'
	rm pid
	share_is ';run;jit_first;first' 80
	has samples '\(/tmp/perf-1\.map\)'
}

test_perf_data_with_either_clock() {
	build_toy
	perf_record "${UNCACHED_DWARF[@]}" -k mono ./jit late-dump reuse
	record -i perf.data
	both_are_named
	perf_record "${UNCACHED_DWARF[@]}" ./jit dump reuse
	record -i perf.data
	both_are_named 2
	perf_record "${UNCACHED_DWARF[@]}" ./jit late-dump table
	record -i perf.data
	share_is "$FIRST" 85
}

test_perf_data_with_a_map_here_and_under_sysroot() {
	local map
	build_toy
	perf_record "${UNCACHED_DWARF[@]}" ./jit map memfd
	record -i perf.data
	share_is "$FIRST" 85
	map=/tmp/perf-$(cat pid).map
	install -D "$map" "root$map" && rm "$map"
	record -i perf.data
	has err 'for want of a perf map'
	cp jit root
	record -i perf.data --sysroot root
	share_is ';run;jit_first;first' 85
	perf_record "${UNCACHED_DWARF[@]}" ./jit map reuse
	record -i perf.data
	has err 'generated code reused its addresses'
}

test_damaged_dump_keeps_the_names_before_the_damage() {
	build_toy
	perf_record "${UNCACHED_DWARF[@]}" -k mono ./jit dump once
	printf '\0\0\0\0\1\0\0\0\0\0\0\0\0\0\0\0' >>"jit-$(cat pid).dump"
	record -i perf.data
	share_is "$FIRST" 85
	has err 'dump: offset 0x[0-9a-f]+: a record is damaged'
}

node_is_named() {
	share_is '^(node|MainThread);_start;.*[~^*]outer .*JsonPars.*JSEntry.*[~^*](reviver|leaf) ' 25
	share_is '\[truncated\]' 0 3
}

test_node() {
	need node
	need_perf_events
	trap remove_maps EXIT
	record node --perf-basic-prof --interpreted-frames-native-stack "$PROGRAMS/callback.mjs" 0.5
	node_is_named
	record --lines node --perf-prof --perf-prof-unwinding-info --interpreted-frames-native-stack \
		"$PROGRAMS/callback.mjs" 0.5
	node_is_named
	pcollapse --srcline samples >lines
	has lines '\*(leaf|reviver) [^;]*callback\.mjs:4 [0-9]+$'
	record node "$PROGRAMS/callback.mjs" 0.2
	has err 'unnamed in generated code of Node.js.*--perf-basic-prof'
	same "$(meta frame_pointer)" ""
	record node --jitless "$PROGRAMS/callback.mjs" 0.2
	lacks err 'frame pointers'
}

build_java() {
	need java javac
	need_perf_events
	[[ -f $CACHE/Spin.class ]] || javac -J-XX:TieredStopAtLevel=1 -d "$CACHE" "$PROGRAMS/Spin.java"
	export CLASSPATH=$CACHE
	trap remove_maps EXIT
}

java_is_named() {
	share_is ';JavaMain;.*;Interpreter;int Spin\.middle;int Spin\.leaf$' 25
	lacks err 'generated code|lose callers'
}

test_jvm_that_writes_its_map_at_exit() {
	build_java
	record "${JAVA[@]}" -XX:+PreserveFramePointer "${MAP_AT_EXIT[@]}" Spin 400
	java_is_named
	same "$(meta frame_pointer)" ""
	remove_maps
	record "${JAVA[@]}" Spin 100
	(($(meta frame_pointer))) || fail "no stack is said to rely on frame pointers"
	lacks err 'no unwind tables'
	has err 'of the JVM.*-XX:\+DumpPerfMapAtExit.*-XX:\+PreserveFramePointer'
}

test_jvm_that_is_stopped_by_a_signal() {
	local prec
	build_java
	prec "${JAVA[@]}" -XX:+PreserveFramePointer "${MAP_AT_EXIT[@]}" Spin 30000 >samples 2>err &
	prec=$!
	eventually grep -Eq '^[0-9]+$' err
	sleep 0.4
	kill -TERM $prec
	wait $prec || same $? 143
	pcollapse --count samples >folded
	java_is_named
}

test_archive_of_raw_data_waits_for_the_map_of_a_jvm_that_outlasts_the_duration() {
	build_java
	prec --raw -o data --archive files -d 0.3 "${JAVA[@]}" "${MAP_AT_EXIT[@]}" Spin 500 >err 2>&1
	cat files/tmp/perf-*.map >map
	has map 'Spin\.'
}

test_running_jvm_that_is_asked_for_its_map() {
	need jcmd
	build_java
	"${JAVA[@]}" -XX:+PreserveFramePointer Spin 30000 >pid &
	java=$!
	trap 'kill "$java"; remove_maps' EXIT
	eventually test -s pid
	record -p $java jcmd $java Compiler.perfmap
	java_is_named
}

test_python_trampolines() {
	local python=${PYTHON:-python3}
	need "$python"
	need_perf_events
	trap remove_maps EXIT
	"$python" -c 'import sys; sys.activate_stack_trampoline("perf"); import os; print(os.getpid())' \
		>pid 2>log || skip "this Python has no perf trampolines, which came with 3.12"
	record "$("$python" -c 'import sys; print(sys.executable)')" -X perf -c '
import os
def leaf(count): return sum(range(count))
def outer(): sorted([100000] * 100, key=leaf)
print(os.getpid())
outer()'
	share_is '_start;.*;py::outer:.*;py::leaf:' 25
}
