# shellcheck shell=bash
# shellcheck disable=SC2016 # backquotes are part of frame names, and $schema is a key

FILES=$ROOT/tests/fixtures/imports
TEXT_FILES=(busy.cpuprofile bpftrace.txt bpftrace-perf.txt gdb.txt gdb-wrapped.txt gdb-full.txt
	eu-stack.txt eu-stack-all.txt massif.out bcc-profile.txt bcc-offcputime.txt bcc-wakeuptime.txt
	dtrace.txt)

# gives FILE 'OPTIONS' LINE...: these stacks, and no message. The whole output is left in "out".
gives() {
	# shellcheck disable=SC2086
	run 0 pcollapse $2 "$1"
	lines_are err
	grep -v '^#' out >stacks
	lines_are stacks "${@:3}"
}

refuses() {
	run 1 pcollapse "${@:2}"
	has err "$1"
	lines_are out
}

# The expected numbers in the Go tests are those of go tool pprof -traces.
test_go_cpu_profile() {
	local main='runtime.main;main.main'
	gives "$FILES/go-cpu.pb.gz" --mark-inlined "$main;main.heavy;main.spin 110000000" \
		"$main;main.heavy;main.spin;main.step_[i] 70000000" "$main;main.light;main.spin 50000000" \
		"$main;main.light;main.spin;main.step_[i] 10000000"
	has out '"event":"cpu","unit":"ns","samples":24,"weight":240000000,.*"duration":245308885'
	for choice in --count --event-filter=samples; do
		gives "$FILES/go-cpu.pb.gz" "$choice --skip-after main.spin --modules --srcline" \
			'goapp`main.spin:./main.go:16 16' 'goapp`main.spin:./main.go:17;goapp`main.step:./main.go:12 8'
		has out '"unit":"samples"'
	done
	gzip -dc "$FILES/go-cpu.pb.gz" | pcollapse | cmp - <(pcollapse "$FILES/go-cpu.pb.gz")
}

test_go_heap_profile() {
	run 0 pcollapse "$FILES/go-heap.pb.gz"
	lines_are out '# pflame {"version":1,"event":"inuse_space","unit":"bytes","weight":1048576,"start_time":1798205553638340539,"thread_frames":0}' \
		'runtime.main;main.main;main.keep 1048576'
	has err 'kept inuse_space and left out alloc_objects, alloc_space, inuse_objects'
	gives "$FILES/go-heap.pb.gz" --event-filter=alloc_objects 'runtime.main;main.main;main.keep 1' \
		'runtime.main;main.main;main.waste;main.keep 1'
	has out '"unit":"events"'
	refuses "no value is called 'cpu'; the profile has alloc_objects, " --event-filter cpu "$FILES/go-heap.pb.gz"
}

# pprof SAMPLE: a profile in wall/ms, with location 1 at 0x10 and no symbol, and 7 in "a;\nb".
pprof() {
	printf '\x32\x00\x32\x04wall\x32\x02ms\x32\x04a;\nb\x0a\x04\x08\x01\x10\x02'
	printf '\x22\x04\x08\x01\x18\x10\x22\x06\x08\x07\x22\x02\x08\x09\x2a\x04\x08\x09\x18\x03'
	printf %b "$1"
}

test_pprof_from_other_writers() {
	pprof '\x12\x06\x08\x01\x08\x07\x10\x05' >in
	gives in --addrs 'a: b;[unknown <10>] 5000000'
	has out '"event":"wall","unit":"ns"'
	refuses 'location 2 is missing' < <(pprof '\x12\x04\x08\x02\x10\x05')
	refuses 'one value of each type' < <(pprof '\x12\x02\x08\x01')
	refuses 'negative' < <(pprof '\x12\x0d\x08\x01\x10\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01')
	refuses 'same id' < <(pprof '\x22\x02\x08\x01')
	refuses 'cut short or damaged' < <(gzip -dc "$FILES/go-cpu.pb.gz" | head -c 600)
	refuses 'cut short or damaged' < <(cat "$FILES/go-cpu.pb.gz" "$FILES/go-heap.pb.gz")
}

speedscope() {
	printf '{"$schema": "https://www.speedscope.app/file-format-schema.json", "profiles": [%s],
		"shared": {"frames": [{"name": "main", "file": "a.py", "line": 3}, {"name": "f;g"}]}}\n' "$1"
}

sampled() {
	printf '{"type": "sampled", "name": "%s", "unit": "%s", "startValue": 0, "samples": [%s], "weights": [%s]}' "$@"
}

evented() {
	local event events=
	for event; do
		events+="${events:+,}{\"type\": \"${event:0:1}\", \"frame\": ${event:1:1}, \"at\": ${event:3}}"
	done
	printf '{"type": "evented", "name": "t", "unit": "milliseconds", "events": [%s]}' "$events"
}

test_sampled_speedscope() {
	speedscope "$(sampled t seconds '[0,1],[0],[0,1]' 0.01,0.02,0.07)" >in
	gives in --srcline 'main:a.py:3 20000000' 'main:a.py:3;f:g 80000000'
	has out '"unit":"ns"'
	gives in --count 'main 1' 'main;f:g 2'
	gives in '--time-order --range 0.01,' 'main 20000000' 'main;f:g 70000000'
	speedscope "$(sampled 'thread 1' none '[0]' 2),$(sampled two none '[1]' 0.1)" >in
	gives in '' 'thread_1;main 2' 'two;f:g 0.1'
	gives in '--no-comm --event-filter two' 'f:g 0.1'
}

test_evented_speedscope() {
	speedscope "$(evented O0@1.1 O1@1.3 C1@2 C0@2 O1@5 C1@6)" >in
	gives in '' 'f:g 1000000' 'main 200000' 'main;f:g 700000'
	gives in --time-order 'main 200000' 'main;f:g 700000' 'f:g 1000000'
	refuses '--count needs numbers of samples' --count in
}

test_damaged_speedscope() {
	refuses 'not among the shared' < <(speedscope "$(sampled t none '[2]' 1)")
	refuses 'one weight for each' < <(speedscope "$(sampled t none '[0],[0]' 1)")
	refuses 'negative' < <(speedscope "$(sampled t none '[0]' -1)")
	refuses '2\^64' < <(speedscope "$(sampled t seconds '[0]' 1e30)")
	refuses 'units differ' < <(speedscope "$(sampled a bytes '[0]' 1),$(sampled b seconds '[0]' 1)")
	refuses 'backwards' < <(speedscope "$(evented O0@2 C0@1)")
	refuses 'innermost' < <(speedscope "$(evented O0@1 C1@2)")
	refuses 'do not close' < <(speedscope "$(evented O0@1)")
	refuses 'stdin:2: cannot read the JSON' < <(speedscope '' | head -c -9)
	refuses 'JSON, but not' <<<'{"head": {"callFrame": {}, "selfSize": 0}}'
}

test_json_numbers_and_escapes() {
	speedscope "$(sampled t none '[0],[1],[0,1]' 9007199254740993,1e3,9223372036854775808)" >in
	gives in '' 'f:g 1000' 'main 9007199254740993' 'main;f:g 9223372036854775808'
	# JavaScript writes half of a surrogate pair where it has cut a string.
	speedscope "$(sampled t none '[0]' 1)" |
		sed 's/"main"/"\\u00e9\\ud83d\\ude00 \\ud83d\\\\q \\ude00 \\\\ud83d \\ud83d"/' >in
	gives in '' 'é😀 �\q � \ud83d � 1'
}

test_damaged_json() {
	refuses "stdin:3: cannot read the JSON: invalid token near 'NaN';" < <(speedscope $'\n\n1, NaN')
	refuses 'stdin:4: cannot read the JSON' < <(speedscope "$(sampled t none '[0]' 1)" && speedscope $'\n1,')
	refuses 'real number overflow' < <(speedscope "$(sampled t none '[0]' 1e999)")
	refuses 'maximum parsing depth' < <(speedscope "$(head -c 3000 /dev/zero | tr '\0' '[')")
}

test_node_cpuprofile() {
	gives "$FILES/busy.cpuprofile" '--count --skip-after leaf --srcline --jit --range 0.015,0.04' \
		'leaf_[j]:/opt/demo/busy.js:1 23'
	run 0 pcollapse "$FILES/busy.cpuprofile"
	has out '"unit":"ns","samples":38,"weight":41991000'
	has out ';\(anonymous\);heavy;leaf 26231000$'
	has out '^\(program\) 1224000$'
	lacks out root
}

# cpuprofile LINKS_OF_2 LINKS_OF_3 REST
cpuprofile() {
	printf '{"nodes": [{"id": 1, "callFrame": {"functionName": "(root)"}},
		{"id": 2, "callFrame": {"functionName": "a"}, "hitCount": 4, %s},
		{"id": 3, "callFrame": {"functionName": "b", "url": "node:fs", "lineNumber": 0}, %s}], %s}' "$@"
}

test_forms_of_cpuprofile() {
	local times='"startTime": 100, "endTime": 200, "samples": [2, 2, 3], "timeDeltas": [10, 30, -20]'
	cpuprofile '"parent": 1' '"parent": 2' "$times" >in
	gives in '--time-order --srcline' 'a 10000' 'a;b:node/fs:1 20000' 'a 60000'
	cpuprofile '"children": [3]' '"hitCount": 1' '"startTime": 0' >in
	gives in '' 'a 4' 'a;b 1'
	echo '{"head": {"functionName": "(root)", "children": [{"functionName": "a", "url": "a.js",
		"lineNumber": 1, "hitCount": 2, "children": [{"functionName": "b", "hitCount": 3}]}]}}' >in
	gives in --srcline 'a:a.js:1 2' 'a:a.js:1;b 3'
	refuses 'its own ancestor' < <(cpuprofile '"children": [3]' '"children": [2]' "$times")
	refuses 'two parents' < <(cpuprofile '"children": [3]' '"parent": 1' "$times")
	refuses 'node that is missing' < <(cpuprofile '"children": [9]' '"parent": 1' "$times")
}

# old_cpuprofile REST: the tree (root), a, b.
old_cpuprofile() {
	printf '{"head": {"id": 1, "functionName": "(root)", "children": [{"id": 2, "functionName": "a", "hitCount": 2,
		"children": [{"id": 3, "callFrame": {"functionName": "b"}, "hitCount": 1}]}]}, %s}' "$1"
}

test_cpuprofile_with_timestamps() {
	local samples='"samples": [2, 2, 3]' stamps='"timestamps": [5000100, 5000200, 5000700'
	old_cpuprofile "\"startTime\": 5, \"endTime\": 5.002, $samples, $stamps]" >in
	gives in '' 'a 600000' 'a;b 1300000'
	has out '"unit":"ns","samples":3'
	gives in '--range 0.0001,0.0002' 'a 100000'
	# In whole seconds, in another unit, and on another clock, endTime says nothing of the last sample.
	for span in '5, "endTime": 5' '5000000, "endTime": 5002000' '1500000000, "endTime": 1500000001'; do
		old_cpuprofile "\"startTime\": $span, $samples, $stamps]" >in
		gives in '' 'a 600000' 'a;b 300000'
	done
	echo "{\"id\": 7, \"result\": {\"profile\": $(old_cpuprofile "$samples, $stamps, 5000710]")}}" >in
	gives in '' 'a 600000' 'a;b 10000'
	cpuprofile '"parent": 1' '"parent": 2' "\"startTime\": 5000000, \"endTime\": 5000800, $samples, $stamps]" >in
	gives in '' 'a 600000' 'a;b 100000'
	old_cpuprofile "$samples, \"timeDeltas\": [1, 2, 4]" >in
	gives in '' 'a 6000' 'a;b 3000'
	old_cpuprofile "$samples" >in
	gives in '' 'a 2' 'a;b 1'
	refuses 'one time for each' < <(old_cpuprofile "$samples, \"timestamps\": [1]")
}

test_a_sample_before_the_start_keeps_its_time() {
	cpuprofile '"parent": 1' '"parent": 2' '"startTime": 100, "endTime": 120, "samples": [2, 3], "timeDeltas": [10, -30]' >in
	gives in --time-order 'a;b 30000' 'a 10000'
}

test_a_bomb_in_a_format_that_is_read_whole_is_refused() {
	local start
	need gzip zstd
	head -c 1000000 /dev/zero | tr '\0' x | sed 's/x/{},/g' >objects
	head -c 70000000 /dev/zero | zstd >zeros.zst
	cap 195
	echo '{"timeDeltas":[' | cat - objects{,,,,} | gzip | run 1 pcollapse
	has err '2048 times its packed size.*unpack it first'
	for start in '{"timeDeltas":[' '<svg>' $'\n\4\10\1\20\2'; do
		echo "$start" | zstd | cat - zeros.zst >in
		run 1 pcollapse in
		has err 'in: .*256 times its packed size'
	done
	{ printf '# pflame {"a":[' && cat objects && printf '{}]}\na;b 1\n'; } | run 0 pcollapse
	lines_are out 'a;b 1'
	has err 'stdin:1: the metadata has far too many values'
}

# As py-spy writes it: each sample has its whole stack.
test_a_steady_loop_packs_like_a_bomb_and_is_read() {
	need gzip
	awk -v stack="[$(seq -s , 0 39)]" -v frames="$(seq -s , -f '{"name":"f%g"}' 40)" 'BEGIN {
		printf "{\"shared\":{\"frames\":[%s]},\"profiles\":[{\"type\":\"sampled\",", frames
		printf "\"unit\":\"none\",\"samples\":[%s", stack
		for (i = 1; i < 40000; i++) printf ",%s", stack
		printf "],\"weights\":[1"
		for (i = 1; i < 40000; i++) printf ",1"
		print "]}]}"
	}' | gzip | run 0 pcollapse
	has out 'f1;f2;.*;f40 40000$'
}

# The readers remember what a line gave, but not what its neighbours added to that.
test_a_repeated_line_takes_its_marks_from_its_own_stack() {
	printf '%s\n' '@[' '  f+1' '  entry_SYSCALL_64+2' ']: 1' '@[' '  f+1' '  main+2' ']: 2' >in
	gives in --kernel 'entry_SYSCALL_64_[k];f_[k] 1' 'main;f 2'
	printf '%s\n' '#0  0x1 in f ()' '#1  g ()' '#0  0x1 in f ()' '#1  0x2 in h ()' >in
	gives in --mark-inlined 'g;f_[i] 1' 'h;f 1'
	printf '%s\n' 'PID 1 - core' 'TID 1:' '#0  0x1 f' '    a.c:1' 'TID 2:' '#0  0x1 f' '    a.c:2' >in
	gives in --srcline 'f:a.c:1 1' 'f:a.c:2 1'
}

test_bpftrace() {
	local main='__libc_start_call_main;main'
	local kernel='entry_SYSCALL_64_after_hwframe_[k];do_syscall_64_[k];ksys_read_[k];vfs_read_[k];read_zero_[k]'
	gives "$FILES/bpftrace.txt" --kernel "spins;$main;heavy;leaf 7" "spins;$main;read;$kernel 1" \
		"spins;$main;read;$kernel;rep_stos_alternative_[k] 3"
	gives "$FILES/bpftrace-perf.txt" '--kernel --no-comm' "6509;$main;heavy;leaf 7" \
		"6509;$main;read;$kernel 1" "6509;$main;read;$kernel;rep_stos_alternative_[k] 3"
	gives "$FILES/bpftrace-perf.txt" '--event-filter @n' '6509 11'
	pcollapse --modules "$FILES/bpftrace-perf.txt" >out
	has out ';spins`main;libc.so.6`read;'
}

test_forms_of_bpftrace() {
	printf '%s\n' '@[, idle]: 2' '@[' '    [inlined] g@a.c:4' '    A::operator+(int)+12@a.c:9' '    add' '    0x4005d0' \
		', app]: 3' '@other[' '    f+1' ']: 4' '@h[' '    f+1' ']:' '@[' '    cut+1' >in
	run 0 pcollapse --srcline --mark-inlined --addrs in
	lines_are out 'app;[unknown <4005d0>];add;A::operator+:a.c:9;g_[i]:a.c:4 3' 'idle 2'
	has err 'left out @other'
	has err 'not a count.* 1 more'
	refuses 'not a count' --strict in
}

test_a_negative_sum_matters_only_in_the_map_that_is_kept() {
	printf '%s\n' '@[' '    f+1' ']: 4' '@bytes[' '    f+1' ']: 8' '@bytes[' '    g+1' ']: -2' '@n[7]: -1' >in
	run 0 pcollapse --strict in
	lines_are out 'f 4'
	refuses 'in:9: a weight is negative' --event-filter @bytes in
	refuses 'a weight is negative' <<<'@[app]: -1'
	refuses 'stdin:2: a weight is negative' <<<$'  a`f+0x1\n  -5'
}

test_bcc() {
	gives "$FILES/bcc-profile.txt" '--kernel --no-comm --meta' \
		'[unknown];main;[unknown];entry_SYSCALL_64_after_hwframe_[k];do_syscall_64_[k];ksys_read_[k];vfs_read_[k];read_zero_[k] 1'
	has out '"unit":"samples","samples":1,'
	run 0 pcollapse --tid "$FILES/bcc-offcputime.txt"
	has out '"event":"off-cpu","unit":"ns"'
	has out '^spins-\?/23159;entry_SYSCALL.*;do_nanosleep;schedule;.*;\[off-cpu\] 2000102000$'
	sed 1d "$FILES/bcc-offcputime.txt" | run 0 pcollapse
	has out ';do_nanosleep;.* 2000102$'
	has err 'the weights have no unit'
	run 0 pcollapse "$FILES/bcc-wakeuptime.txt"
	has out '^swapper/0;common_startup_64;.*;try_to_wake_up;.*;spins 2000113000$'
}

test_forms_of_bcc_frames() {
	printf '    %s\n' 'Sampling at every 1000 events of PID 12' 'ext4_read+0x10 [ext4]' '0xffffffff81000000 vfs_read+0x9 [kernel]' '[unknown] [libc.so.6]' \
		"b'A::f(int) [clone .cold]'" '#3  0x0000000000401000 g+0x1c (app+0x1000)' '0x00000000004005d0 main+0x5 [app]' \
		'-                Web Content (12)' '    3' '' '[Missed Kernel Stack]' '[Missed User Stack]' '-                app (7)' '    1' >in
	gives in '--pid --kernel --modules' \
		'Web_Content-12;app`main;app`g;A::f [clone .cold];libc.so.6`[libc.so.6];kernel`vfs_read_[k];ext4`ext4_read_[k] 3' \
		'app-7;[Missed User Stack];[kernel.kallsyms]`[Missed Kernel Stack]_[k] 1'
}

test_bcc_stackcount() {
	printf '%s\n' 'Tracing 1 functions for "submit_bio"... Hit Ctrl-C to end.' '' 12:00:01 '  submit_bio' '    --' '  write' \
		"    b'dd' [12]" '    2' '' '^C' 12:00:02 '  submit_bio' '    1' '' 'Detaching...' >in
	gives in --kernel 'dd;write;submit_bio_[k] 2' 'submit_bio 1'
	has out '"unit":"events"'
	head -n 12 in | run 0 pcollapse
	has err 'the last entry is cut short'
	printf '%s\n' "$(head -n 1 in)" 'dd;write 2' ' 1' >folded
	run 0 pcollapse folded
	lines_are out '[unknown] 1' 'dd;write 2'
}

test_bcc_offwaketime() {
	echo 'Tracing blocked time (us) by user + kernel off-CPU and waker stack for 5 secs.' >in
	printf '    %s\n' 'waker:           sshd 9' main write entry_SYSCALL_64 try_to_wake_up '--               --' \
		schedule entry_SYSCALL_64 read 'target:          bash 12' '    40' >>in
	gives in --kernel \
		'bash;read;entry_SYSCALL_64_[k];schedule_[k];--;try_to_wake_up_[k];entry_SYSCALL_64_[k];write;main;sshd 40000'
}

# dtrace_stack FRAME...
dtrace_stack() {
	echo
	(($# == 0)) || printf '              %s\n' "$@"
}

test_dtrace() {
	local main='spins;__libc_start_call_main;main'
	gives "$FILES/dtrace.txt" --kernel "$main;heavy;leaf 7" \
		"$main;read;entry_SYSCALL_64_after_hwframe_[k];vfs_read_[k];read_zero_[k] 3"
	{
		dtrace_stack 'a`A::f(int, char)+0x1' 'a`0x4005d0' 0x7f00 'g at a.js line 12'
		dtrace_stack 'zfs`zfs_read+0x2' 'unix`sys_syscall+0x3'
		printf ' %16d\n' 2
		dtrace_stack && dtrace_stack && printf ' %16d\n' 5
	} >in
	gives in '--kernel --modules' '[unknown] 5' \
		'g at a.js line 12;[unknown];a`[a];a`A::f;unix`sys_syscall_[k];zfs`zfs_read_[k] 2'
}

test_keys_of_dtrace() {
	{
		echo
		printf ' %8d' 12 && dtrace_stack && dtrace_stack 'a`f' 'a`main' && printf ' %16d\n' 2
		printf ' %16d' 13 && dtrace_stack 'a`f' && printf ' %16d\n' 3
	} >in
	gives in '' '12;main;f 2' '13;f 3'
	{
		echo
		printf '  %-50s %8d' 'Web Content' 12 && dtrace_stack 'a`f' && printf ' %16d\n' 2
		printf '  %-50s %8d' idle 0 && dtrace_stack && printf ' %16d\n' 3
	} >in
	gives in '' 'Web_Content;12;f 2' 'idle;0 3'
	{
		dtrace_stack 'a`f' && printf '  %-50s %16d\n' app 2
		dtrace_stack && printf '  %-50s %16d\n' idle 3
	} >late
	gives late '' 'app;f 2' 'idle 3'
	cat in late | run 0 pcollapse
	has err 'the entries differ in their keys'
}

test_dtrace_without_counts() {
	refuses 'has no value; aggregate it' < <(for _ in 1 2; do printf '  0  9153  read:entry' && dtrace_stack 'a`f' 'a`g'; done)
	refuses 'is a histogram' < <(dtrace_stack 'a`f' 'a`g' && echo '  value  ------------- Distribution ------------- count')
	{ cat "$FILES/dtrace.txt" && echo 'dtrace: 31 aggregation drops on CPU 0'; } | run 0 pcollapse
	has err '31 aggregation drops'
}

test_gdb() {
	local waits='pool::take_[i];pool::Queue<int>::operator();__libc_pause' kill='__pthread_kill_internal;__pthread_kill_implementation'
	gives "$FILES/gdb.txt" --mark-inlined \
		"odd_(one);clone3;start_thread;worker;__GI_raise;$kill;<signal handler called>;on_signal;$waits 1" \
		"waits;main;__GI_abort;__GI_raise;$kill 1" "worker;clone3;start_thread;worker;operator();$waits 2"
	gives "$FILES/gdb-wrapped.txt" --mark-inlined "[truncated];$kill 1" "clone3;start_thread;worker;operator();$waits 1"
	gives "$FILES/gdb-full.txt" '' "$kill 1" 'pool::Queue<int>::operator();__libc_pause 3'
	pcollapse --srcline --tid "$FILES/gdb.txt" >out
	has out '^worker-\?/26360;.*;pool::Queue<int>::operator\(\):./waits.cc:9;'
}

test_forms_of_gdb() {
	printf '%s\n' 'Thread 1 (process 7):' '#0  0x00007f01 in ?? () from /lib/libz.so.1' \
		'#1  0x00004001 in std::function<void ()>::operator()() const () from /lib/libx.so' \
		'#2  0x00004002 in (anonymous namespace)::f (s=0x1 ") at x.c:1", t=...)' \
		'#3  0x00004003 in operator< (a=..., b=...) at my dir/a.cc:5' \
		'Backtrace stopped: previous frame inner to this frame (corrupt stack?)' >in
	gives in '--pid --srcline --modules' \
		'7;[truncated];operator<:my dir/a.cc:5;(anonymous namespace)::f;libx.so`std::function<void ()>::operator();libz.so.1`[libz.so.1] 1'
}

test_backtraces_lose_no_frame_silently() {
	local file
	for file in "$FILES/gdb.txt" "$FILES/eu-stack.txt"; do
		sed -E $'s/0x[0-9a-f]{16}|worker|^#1 .*/\e[34;1m&\e[m/g' "$file" >coloured
		pcollapse --strict coloured | cmp - <(pcollapse "$file")
		sed $'s/^#2 /#2\xc2\xa0/' "$file" | run 0 pcollapse
		has err 'cannot read this frame.* 3 more'
	done
}

test_eu_stack() {
	local waits='pool::Queue<int>::operator();pause'
	gives "$FILES/eu-stack.txt" '' \
		"__clone3;start_thread;worker;raise;__pthread_kill_implementation;__restore_rt;on_signal;$waits 1" \
		"__clone3;start_thread;worker;worker(void*)::{lambda(int)#1}::operator();$waits 2" \
		'_start;__libc_start_main;__libc_start_call_main;main;abort;raise;__pthread_kill_implementation 1'
	run 0 pcollapse --tid --modules --srcline "$FILES/eu-stack-all.txt"
	lines_are err
	has out '^26357/26357;waits`_start;.*;waits`main:./waits.cc:15;libc.so.6`__GI_abort:./stdlib/abort.c:79;'
	printf '%s\n' 'TID 5:' '#0  0x0000000000401000' '#1  0x0000000000402000 - 1 - libz.so' '#2  0x0000000000403000 A<1 - 2>::f()' \
		'eu-stack: tid 5: shown max number of frames (3, use -n 0 for unlimited)' >in
	gives in '' '[truncated];A<1 - 2>::f;[libz.so];[unknown] 1'
}

test_massif() {
	gives "$FILES/massif.out" '' '[other] 10' 'main 50000' 'main;strings;make 200000' 'main;tables;make 500000'
	has out '"unit":"bytes","weight":750010,"command":"./grows"'
	pcollapse --srcline "$FILES/massif.out" >out
	has out '^main:grows.c:7;strings:grows.c:5;make:grows.c:3 200000$'
	sed s/=peak/=detailed/ "$FILES/massif.out" | run 0 pcollapse
	same "$(total_weight out)" 750010
	has err 'largest detailed'
	refuses 'cut short' < <(sed '/ 50000 0x/,$d' "$FILES/massif.out")
	refuses ':[0-9]+: the heap tree is damaged' < <(sed 's/n0: 50000 /n0: 90000 /' "$FILES/massif.out")
	refuses 'no snapshot has a heap tree' < <(head -n 12 "$FILES/massif.out")
	printf '%s\n' 'time_unit: B' snapshot=0 heap_tree=peak 'n2: 9 (heap allocation functions)' \
		' n2: 7 0x10: f(int) (in /opt/a (1)/lib.so)' '  n0: 4 0x20: (below main) (start.c:308)' \
		"  n0: 3 in 2 places, all below massif's threshold (1.00%)" ' n0: 2 0x30: ???' >in
	gives in --modules '(below main);lib.so`f 4' '[truncated];lib.so`f 3' '[unknown] 2'
}

test_folded_stacks_pass_through() {
	printf '%s\n' 'm;f(int)_[k]:a.c:1 0.5' 'Web Content;g 0' 'm;f(int)_[k]:a.c:1 2' >in
	gives in '' 'Web Content;g 0' 'm;f(int)_[k]:a.c:1 2.5'
	gives in '--skip-after f' 'Web Content;g 0' 'f(int)_[k]:a.c:1 2.5'
	gives in --time-order 'm;f(int)_[k]:a.c:1 0.5' 'Web Content;g 0' 'm;f(int)_[k]:a.c:1 2'
	printf '%s\n' 'main 3' 'add 4' >flat
	gives flat '' 'add 4' 'main 3'
	printf '%s\n' 'a;b 1 2' 'a;b 3 4' >two
	gives two --meta 'a;b 4 6'
	lacks out weight
	refuses 'cannot add a differential' two in
	refuses 'cannot add a differential' two "$FILES/gdb.txt"
	printf '%s\n' '# pflame {"version":1,"unit":"ns","samples":9,"weight":90,"order":"time"}' 'b 5' 'a 1' 'b 2' >described
	pcollapse described | cmp - described
	run 0 pcollapse described flat
	lines_are out 'a 1' 'add 4' 'b 7' 'main 3'
	has err 'metadata is dropped'
}

test_formats_are_not_mistaken_for_each_other() {
	local line
	for line in '{main};f 1' '{"a":1};f 1' '@[x];f]: 1' 'TID 1;f 1' 'Thread 1 (x);f 1' 'time_unit: i 1'; do
		printf '%s\n' '#0 first run (warm)' "$line" >in
		gives in '' "$line"
	done
	for line in '@[' 'TID 1:' '{"a"' 'Thread 1 (x)'; do
		printf '%s 7 1.000001: 3 cycles:\n\t4005d0 f (/app)\n' "$line" >in
		gives in '' "${line// /_};f 3"
	done
	printf '%16s %5d \n' app 12 app 12 >in
	same "$(pcollapse -q in)" 'app 2'
}

test_how_a_file_was_saved_changes_nothing() {
	local file
	speedscope "$(evented O0@1 C0@2)" >speedscope.json
	for file in "${TEXT_FILES[@]/#/$FILES/}" speedscope.json; do
		echo "$file"
		pcollapse -q --srcline --modules "$file" >expected
		gzip <"$file" >gzipped
		{ printf '\xef\xbb\xbf' && sed 's/$/ \r/' "$file"; } >windows
		iconv -f UTF-8 -t UTF-16 "$file" >wide
		{ echo 'me@box:~$ cat profile' && echo '# note' && cat "$file"; } >pasted
		sed G "$file" >spaced
		for form in gzipped windows wide spaced; do
			pcollapse -q --strict --srcline --modules $form | cmp - expected
		done
		pcollapse -q --srcline --modules pasted | cmp - expected
	done
}

test_joined_files_add_up() {
	local file
	for file in "${TEXT_FILES[@]/#/$FILES/}"; do
		pcollapse "$file" >once
		pcollapse "$file" "$file" >twice
		same "$(total_weight twice)" $((2 * $(total_weight once)))
		cat "$file" "$file" | pcollapse | cmp - twice
	done
}

test_options_say_what_a_format_lacks() {
	refuses '--count needs numbers of samples' --count "$FILES/massif.out"
	refuses "--time-order needs the samples' order" --time-order "$FILES/go-cpu.pb.gz"
	refuses "--range needs each sample's time, and this one has none$" --range 0,1 "$FILES/gdb.txt"
	refuses "--by-cpu needs each sample's CPU" --by-cpu "$FILES/bpftrace.txt"
	refuses 'no samples that read as gdb backtraces; check --format' --format gdb "$FILES/massif.out"
	refuses 'units differ, samples and ns' "$FILES/gdb.txt" "$FILES/busy.cpuprofile"
	run 0 pcollapse --no-comm --tid --kernel "$FILES/massif.out"
	has err '--no-comm found no thread names'
	has err '--tid found no thread ids$'
	has err "--kernel needs the frames' modules"
	lacks err perf
}

test_other_tools_name_pcollapse() {
	local file
	echo 'a 1' | pexport -f speedscope >speedscope.json
	for file in "${TEXT_FILES[@]/#/$FILES/}" "$FILES/go-cpu.pb.gz" speedscope.json; do
		run 1 pflame "$file"
		has err 'not folded stacks; pipe it through pcollapse'
	done
}

test_this_machines_node() {
	need node
	cp "$FILES/busy.js" .
	node --cpu-prof --cpu-prof-name=busy.cpuprofile busy.js
	run 0 pcollapse busy.cpuprofile
	has out ';heavy(;leaf)? [0-9]+$'
}

test_this_machines_massif() {
	need valgrind cc
	cc -g "$FILES/grows.c" -o grows
	valgrind -q --tool=massif --massif-out-file=massif.out ./grows
	gives massif.out '' '[other] 10' 'main 50000' 'main;strings;make 200000' 'main;tables;make 500000'
}

test_this_machines_gdb_and_eu_stack() {
	need gdb eu-stack g++
	export DEBUGINFOD_URLS=
	g++ -g -pthread "$FILES/waits.cc" -o waits
	STOP=1 gdb -nx -batch -ex 'handle SIGUSR1 nostop noprint' -ex run -ex 'thread apply all bt' \
		-ex 'gcore core' ./waits >gdb.txt 2>&1 || true
	[[ -s core ]] || skip "gdb cannot trace a program here: $(tail -n 1 gdb.txt)"
	eu-stack --core core -e waits >eu-stack.txt
	for file in gdb.txt eu-stack.txt; do
		run 0 pcollapse $file
		lines_are err
		same "$(total_weight out)" 4
		has out 'start_thread;worker;.*;pool::Queue<int>::operator\(\);.*pause.* 2$'
	done
}
