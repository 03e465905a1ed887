# shellcheck shell=bash
# shellcheck disable=SC2016 # backquotes are part of frame names

CASES=$ROOT/tests/golden/pcollapse/cases

# sample HEADER FRAME...: a sample as perf prints it. A FRAME is "ADDRESS text", or a source line.
sample() {
	local frame
	echo "$1 "
	for frame in "${@:2}"; do
		if [[ $frame == ' '* ]]; then
			echo "$frame"
		else
			printf '\t%16s %s\n' "${frame%% *}" "${frame#* }"
		fi
	done
	echo
}

# gives 'OPTIONS' LINE...: the file "in" collapses to these lines, without a message.
gives() {
	local options
	read -ra options <<<"$1"
	run 0 pcollapse "${options[@]}" in
	lines_are out "${@:2}"
	lines_are err
}

# refuses STATUS REGEX ARGUMENT...
refuses() {
	run "$1" pcollapse "${@:3}"
	has err "$2"
	lines_are out
}

three_threads() {
	sample 'app 10/11 [000] 5.000000: 100 cpu-clock:' '20 f+0x1 (/app)' '10 main+0x2 (/app)'
	sample 'io 10/12 [001] 5.500000: 20 cpu-clock:' '30 g+0x1 (/app)'
	sample 'app 10/11 [002] 6.000000: 3 cpu-clock:' '10 main+0x2 (/app)'
	sample 'app 20/20 [002] 7.000000: 4000 cpu-clock:' '20 f+0x1 (/app)' '10 main+0x2 (/app)'
}

prec_stream() {
	echo '# ========'
	echo '# pflame {"version":1,"event":"cpu-clock","unit":"ns","command":"./app","sampler":"perf"}'
	printf '# ========\n#\n'
	sample 'app 7/7 [000] 1.000000: 1000 cpu-clock:' 'ffff1 copy (inlined)' '  /k/a.h:1' \
		'ffff1 sys_read+0x1 ([kernel.kallsyms])' '  /k/b.c:2' '20 dot (inlined)' '  /s/v.h:3' \
		'20 main+0x2 (/bin/app)' '  /s/m.c:4'
	sample 'app 7/7 [001] 2.000000: 1000 cpu-clock:' '99 [unknown] (/lib/z.so)' \
		'0 [truncated] ([unknown])'
	echo '# pflame {"version":1,"samples":2,"weight":2000,"lost":5,"truncated":1,"unnamed":1,"duration":9,"x":"y"}'
}

test_a_stream_that_lacks_its_closing_line_is_partial() {
	prec_stream >whole
	head -n -1 whole >./cut
	run 0 pcollapse whole
	lacks out partial
	run 0 pcollapse cut
	has out '"partial":"the recording was cut short"'
	has err 'cut: the recording was cut short'
	has out '"samples":2,'
	head -n -2 cut | pcollapse >out
	has out '"samples":1,'
	cat cut whole | pcollapse >out
	has out '"partial"'
	cat whole whole | pcollapse >out
	lacks out partial
}

# About 3 MB, which is enough for several threads.
long_input() {
	[[ -f $CACHE/long ]] || awk 'BEGIN {
		for (i = 0; i < 20000; i++) {
			printf "app %5d [%03d] %5d.%06d: %10d %s: \n", 100 + i % 3, i % 4, i / 1000, i % 1000, 1 + i % 7,
				i % 10 == 9 ? "faults" : "cycles"
			printf "\t%16x leaf%d+0x1 (/app)\n\t%16x main+0x1 (/app)\n\n", i % 50, i % 50, 16
		}
	}' >"$CACHE/long"
	cat "$CACHE/long"
}

test_cases_give_their_expected_stacks() {
	local input count=0
	for input in "$CASES"/*.perf; do
		pcollapse -q --strict "$input" | cmp - "${input%.perf}.folded"
		count=$((count + 1))
	done
	same $count 12
}

test_cases_survive_editors_and_pasting() {
	local input edit
	for input in "$CASES"/*.perf; do
		for edit in 's/^[ \t]*//' 's/\t/        /' 's/\t/  /' 's/[ \t]\+/ /g' 's/^/    /' '/^\r\?$/d' G \
			's/[ \r]*$//' 's/\r\?$/ \t/' 's/\r\?$/\r/' '$!s/$/\n# note/' '1i me@box:~$ perf script'; do
			sed '1s/^\xef\xbb\xbf//' "$input" | sed "$edit" | pcollapse -q >out
			diff "${input%.perf}.folded" out || fail "$input differs after $edit"
		done
	done
}

test_real_profiles_keep_every_sample() {
	local name samples
	for name in python:4173 rustc:10861 rustc-mangled:10861 node:2890; do
		samples=${name#*:}
		run 0 pcollapse --strict --all --mark-inlined "$ROOT/sample-data/${name%:*}.perf.zst"
		lines_are <(grep -v "^pcollapse: perf cut 8117 of" err)
		same "$(total_weight out)" $((samples * 1003009))
		sed 's/ [0-9]*$//' out | sort -cu
	done
	has out '^node;.*;JS:[^;]* /opt/demo/s.js:[0-9:]*_\[j\] '
}

test_real_perf_prints_the_same_stacks_with_any_fields() {
	need perf
	perf record -q -g -e cpu-clock -c 500000 -o data -- \
		awk 'BEGIN { for (i = 0; i < 2000000; i++) s += i }' 2>err || skip "perf cannot record here"
	perf script -i data | pcollapse --strict --count >expected
	has expected '^awk;'

	local fields
	for fields in +pid +misc -time -tid -period,-event -symoff +insn,+insnlen comm,ip,sym,dso \
		comm,period,ip,sym,dso comm,tid,event,ip,sym,dso; do
		perf script -i data --ns --header --show-task-events --show-mmap-events -F $fields |
			pcollapse --strict --count | diff expected - || fail "-F $fields differs"
	done
}

test_roots() {
	three_threads >in
	gives '' 'app;main 3' 'app;main;f 4100' 'io;g 20'
	gives --count 'app;main 1' 'app;main;f 2' 'io;g 1'
	gives --pid 'app-10;main 3' 'app-10;main;f 100' 'app-20;main;f 4000' 'io-10;g 20'
	gives '--pid --tid --cpu 0-1' 'app-10/11;main;f 100' 'io-10/12;g 20'
	gives --no-comm 'g 20' 'main 3' 'main;f 4100'
	gives '--no-comm --pid --cpu 1' '10;g 20'
	gives --by-cpu 'cpu0;app;main;f 100' 'cpu1;io;g 20' 'cpu2;app;main 3' 'cpu2;app;main;f 4000'
}

test_a_lone_id_is_the_threads() {
	sample 'app 11 1.000000: cycles:' '10 main (/app)' >in
	gives --tid 'app-?/11;main 1'
	run 0 pcollapse --pid in
	lines_are out 'app-?;main 1'
	has err 'no process ids.*-F \+pid'
}

test_cpus_and_ranges_choose_samples() {
	three_threads >in
	gives '--cpu 0,2-3' 'app;main 3' 'app;main;f 4100'
	gives '--range 0.5,2' 'app;main 3' 'io;g 20'
	gives '--range 2,' 'app;main;f 4000'
	gives '--range ,0.5' 'app;main;f 100'
	gives '--range 1,1.5 --cpu 2' 'app;main 3'
	refuses 1 'leaves no sample.*lowest CPU sampled is 0.*highest is 2' --cpu 9 in
	refuses 1 'leaves no sample.*last is at 2.000000' --range 5,6 in
}

test_options_say_what_the_input_lacks() {
	sample 'app 12345' '10 main' >in
	refuses 1 "in:1: --cpu needs each sample's CPU.*--sample-cpu" --cpu 0 in
	refuses 1 '--by-cpu needs' --by-cpu in
	refuses 1 "--range needs each sample's time" --range 0,1 in
	refuses 1 'the input names none' --event-filter cycles in
	run 0 pcollapse --modules --srcline --skip-after absent in
	lines_are out 'app;main 1'
	has err '--modules needs.*\+dso'
	has err '--srcline found no source positions'
	has err '--skip-after matches no frame'
}

test_wrong_calls() {
	local call
	for call in --cpu=a --cpu=3-1 --cpu= --cpu=1- --range=1 --range=2,1 --range=-1,2 --range=1,2,3 -nx; do
		refuses 2 'expected|later than' $call
	done
	refuses 2 'expected pprof, .*callgrind, pflame, folded or perf' --format=gprof
}

test_other_events_are_listed_and_can_be_chosen() {
	cp "$CASES/several-events.perf" in
	run 0 pcollapse in
	has err 'kept instructions:u \(3 samples\) and left out cycles:u \(2 samples\), cache-misses:u \(1 sample\)'
	gives '--event-filter cycles:u' 'sorter;main;merge 91000' 'sorter;main;pivot 88000'
	refuses 1 "no sample is of the event 'cycles'; the input has instructions:u" --event-filter cycles in
}

test_kinds_of_core_share_an_event() {
	{
		sample 'a 1 1.000000: 1 cpu_core/cycles/P:' '10 f (/a)'
		sample 'a 1 1.000000: 20 cpu_atom/cycles:P/:' '10 f (/a)'
	} >in
	gives '' 'a;f 21'
	gives '--event-filter cycles:P' 'a;f 21'
	gives '--event-filter cpu_atom/cycles:P/' 'a;f 20'
	sample 'a 1 1.000000: 300 cpu_atom/instructions/P:' '10 f (/a)' >>in
	gives -q 'a;f 21'
}

test_a_sample_with_no_frames_counts_under_its_comm() {
	{
		sample 'idle 1 1.000000: 5 cycles:'
		sample 'app 2 1.000000: 0 cycles:' '10 f (/a)'
		sample '     3 1.000000: 7 cycles:'
		sample '#x 4 1.000000: 9 cycles:' '10 f (/a)'
	} >in
	gives '' '[unknown] 7' '_#x;f 9' 'app;f 1' 'idle 5'
	gives --no-comm '[unknown] 12' 'f 10'
}

test_time_order_keeps_threads_together() {
	{
		sample 'b 2 1.000000: cycles:' '10 z (/a)'
		sample 'a 1 1.100000: cycles:' '10 y (/a)'
		sample 'b 2 1.400000: cycles:' '10 z (/a)'
		sample 'b 2 1.200000: cycles:' '10 x (/a)'
		sample 'b 3 1.300000: cycles:' '10 x (/a)'
		sample 'b 2 1.500000: cycles:' '10 z (/a)'
	} >in
	gives --time-order 'b;z 1' 'b;x 1' 'b;z 2' 'a;y 1' 'b;x 1'
	pcollapse --time-order --meta in | has /dev/stdin '"order":"time"'
}

test_skip_after_roots_stacks_in_the_innermost_match() {
	{
		sample 'a 1 1.000000: cycles:' '1 leaf (/a)' '2 run(int)+0x1 (/a)' '3 mid (/a)' '4 run(int) (/a)'
		sample 'a 1 1.000000: cycles:' '3 mid (/a)' '5 main (/a)' '0 [estimated] ([unknown])'
		sample 'a 1 1.000000: cycles:' '5 main (/a)'
	} >in
	gives '--skip-after run --skip-after mid' '[estimated];mid 1' 'a;main 1' 'run;leaf 1'
	gives '--skip-after run(int)' 'a;[estimated];main;mid 1' 'a;main 1' 'run;leaf 1'
}

test_frames_take_modules_marks_and_positions_but_markers_do_not() {
	prec_stream >in
	gives --no-meta 'app;[truncated];[z.so] 1000' 'app;main;dot;sys_read;copy 1000'
	gives '--no-meta --kernel --addrs' 'app;[truncated];[z.so <99>] 1000' \
		'app;main;dot;sys_read_[k];copy_[k] 1000'
	gives '--no-meta --all --mark-inlined --modules --srcline' 'app;[truncated];z.so`[z.so] 1000' \
		'app;app`main:/s/m.c:4;app`dot_[i]:/s/v.h:3;[kernel.kallsyms]`sys_read_[k]:/k/b.c:2;[kernel.kallsyms]`copy_[i]:/k/a.h:1 1000'
}

test_an_inlined_frame_with_no_holder_takes_no_module() {
	sample 'a 1 1.000000: cycles:' '27304 start_main+0x84 (inlined)' '1080 _start+0x20 (/bin/a)' >in
	gives --modules 'a;a`_start;start_main 1'
}

test_only_real_positions_are_kept() {
	sample 'a 1 1.000000: cycles:' '1 f+0x1' '  a b.h:3 (inlined)' '1 g (/a)' '  g.c:4 (discriminator 2)' \
		'2 h (/a)' '  ??:0' '3 i (/a)' '  a[2724a]' '4 j (/a)' '  :0' '5 k (/a)' '  C:/k.c:5' >in
	gives '--srcline --mark-inlined' 'a;k;j;i;h;g:g.c:4;f_[i]:a b.h:3 1'
}

test_java_names() {
	local frames=('1 Lx/A;::f->Lx/B;::g+0x1 (/tmp/perf-1.map)' '2 Lx/C;.h(ILjava/la (/tmp/perf-1.map)'
		'3 Handle::operator->() const (/libjvm.so)' '4 LinkResolver::run(int) (/libjvm.so)')
	{
		sample 'java 1 1.000000: cycles:' "${frames[@]}"
		sample 'pool 2 1.000000: cycles:' "${frames[@]}"
	} >in
	gives --jit 'java;LinkResolver::run;Handle::operator->;x/C:.h_[j];x/A:::f_[j];x/B:::g_[i] 1' \
		'pool;LinkResolver::run;Handle::operator->;Lx/C:.h_[j];Lx/A:::f_[j];Lx/B:::g_[i] 1'
}

test_headers_of_other_versions_and_tools() {
	local header
	for header in $'my app\t10/11 [002] 5.000001: 7 cpu-cycles:' \
		'my app    10/11    [002] K     2025-03-04 09:15:02.123456789     5.000001002:          7 cycles:Pu:' \
		'my app      11 [002]     5.000001:          7 cpu/event=0x3c,period=7/:' \
		'my app    11 [002]     5.000001:          7 raw 0x1a8:' \
		'VM: 1234 VCPU:001 my app    11 [002]     5.000001:          7 cycles:G:' \
		'my app    11 [002]     5.000001:          7 probe:f: (ffffffff81) a=1 2.000000: 3 b:' \
		'my app    11 [002]     5.000001:          7 page-faults:     7fece1cb5110 state+0x0 (/ld.so)'; do
		sample "$header" '10 f+0x1 (/a+0x10)' >in
		gives --by-cpu 'cpu2;my_app;f 7'
	done
	sample $'com.example.a.long.package\t10/10 [002] 5.000001: 7 cpu-clock:' '10 f (/a)' >in
	gives '' 'com.example.a.long.package;f 7'
}

test_other_fields_add_nothing() {
	local detail tail
	for detail in ' ABI:2    AX:0xb65fa    BX:0x7f7be893de80 ' ' ilen: 2 insn: 89 c7' '|8        int add = 1;' \
		' 0x4011/0x4022/P/-/-/0  0x4033/0x4044/M/-/-/3 ' '       1d4a2c068' '       1d4a2c068 4K' \
		$'\tmain+12:\n\t0000000000401136\tinsn: 48 89 e5' $'\ttracing data:\n\t\tfd : 3' \
		'a 1 1.000000: metric:    1.20  insn per cycle'; do
		sample 'a 1 1.000000: cycles:' '10 f (/a)' '20 main (/a)' | sed '$d' >in
		echo "$detail" >>in
		gives '' 'a;main;f 1'
	done
	for tail in '           4ce102 f+0x1 (/a) ABI:2    AX:0xb6 ' '           4ce102 f+0x1 (/a)       1d4a2c068' \
		'    562dcee70068 data+0x0 (/a) ffffffff823d8e20 f+0x40 (/a)' '           4ce102 f insn: 89 c7' \
		'  call                    4ce102 f+0x1 (/a) =>           4ce200 g+0x0 (/a)' \
		'           4ce102 f+0x1 (/a) f+0x1(/a)/g+0x0(/a)/P/-/-/0'; do
		echo "               a     1     1.000000: cycles: $tail" >in
		gives '' 'a;f 1'
	done
}

test_metadata_is_recounted_and_the_rest_passes_through() {
	local start='# pflame {"version":1,"event":"cpu-clock"' end='"command":"./app","sampler":"perf","thread_frames":1,"x":"y"}'
	local without_kinds='s/"frame_kinds":"[0-9a-f]*",//'
	prec_stream >in
	pcollapse --count --cpu 0 in | sed "$without_kinds" >out
	lines_are out \
		"$start"',"unit":"samples","samples":1,"weight":1,"lost":3,"truncated":0,"unnamed":0,"duration":9,'"$end" \
		'app;main;dot;sys_read;copy 1'
	cat in in | pcollapse | sed "$without_kinds" >out
	same "$(head -n 1 out)" \
		"$start"',"unit":"ns","samples":4,"weight":4000,"lost":10,"truncated":2,"unnamed":2,"duration":18,'"$end"
}

test_meta_gives_the_unit() {
	local row
	for row in '9 task-clock:u=ns' '9 cycles=events' 'cpu-clock=samples'; do
		sample "a 1 1.000000: ${row%=*}:" '10 f (/a)' | pcollapse --meta >out
		has out "\"unit\":\"${row#*=}\",\"samples\":1,"
	done
}

test_losses_are_mentioned() {
	run 0 pcollapse "$CASES/records-and-warnings.perf"
	has err 'perf lost 3 chunks'
	{
		three_threads
		printf '%s\n' 'app 11 7.000000: PERF_RECORD_LOST lost 19' 'PERF_RECORD_LOST lost 2'
	} >in
	run 0 pcollapse --meta in
	has err 'perf lost 21 records'
	has out '"lost":21,'
}

test_mixed_weights_are_mentioned() {
	sample 'a 1 1.000000: cpu-clock:' '10 f (/a)' >one
	three_threads | run 0 pcollapse - one
	has err '1 of 5 samples have no period'
}

test_frames_of_a_damaged_header_join_no_other_sample() {
	{
		sample 'a 1 1.000000: cycles:' '10 f (/a)'
		sample 'what is this' '20 g (/a)'
		sample 'a 1 1.000000: cycles:' '10 f (/a)'
	} >in
	run 0 pcollapse in
	lines_are out 'a;f 2'
	has err '^pcollapse: in:4: .*"what is this"; skipped this line and 1 more'
	refuses 1 'in:4: .*--strict' --strict in
}

test_other_kinds_of_input_are_named() {
	printf 'PERFILE2\0\0' | refuses 1 'perf script -i'
	printf 'Note: this is prose.\nA word: another\n' | refuses 1 'stdin:1: .*is this the output of prec'
	printf 'a\0b 1\n' | refuses 1 'binary data'
	{
		printf '%s\n' '#' '# Event count (approx.): 92' '     1.09%  app           lib.so   [.] add'
		printf '    %s%%  1234          lib.so                [.] f\n' 8.70 6.52 10.87 21.74 52.17
	} | refuses 1 'output of perf report; run perf script'
	refuses 1 'the input has no samples' </dev/null
	prec_stream | grep '^#' | refuses 1 'no samples.*too little CPU time'
}

test_limits() {
	deep() {
		echo 'a 1 1.000000: cycles:'
		awk -v n="$1" 'BEGIN { while (n--) printf "\t%16x f (/a)\n", 16 }'
	}
	deep 99999 | pcollapse >out
	same "$(tr -cd ';' <out | wc -c)" 99999
	deep 100000 >in
	refuses 1 'in:1: .*100,000 frames' in
	for _ in 1 2; do sample 'a 1 1.000000: 18446744073709551615 cycles:' '10 f (/a)'; done >in
	refuses 1 'in:4: .*more than 2\^64' in
}

test_threads_change_neither_output_nor_messages() {
	local options threads
	long_input | sed -e '30001i stray' -e '70001i stray' >in
	for options in --meta '--by-cpu --range 3,15 --tid' '--event-filter faults --modules --cpu 1'; do
		# shellcheck disable=SC2086
		for threads in 1 2 7; do
			pcollapse -v -n $threads $options <in >out$threads 2>&1
			cmp out1 out$threads
			pcollapse -v -n $threads $options < <(cat in) 2>&1 | cmp out1 -
		done
		has out2 'stdin:30001: .*and 1 more'
		has out2 '80002 lines, 20000 samples'
	done
	same "$(pcollapse -q -n 3 --count in | total_weight -)" 18000
	refuses 1 'in:30001: ' -n 3 --strict in
	long_input | gzip >cut.gz
	truncate -s -2000 cut.gz
	refuses 1 'cut short' -n 3 cut.gz
}

# Threads read blocks of 256 KiB, and give up on a sample after 1 MiB.
test_samples_larger_than_a_block_are_read_whole() {
	local depth
	for depth in 1500 9000 40000 20; do
		long_input | sed -n '3,8002p'
		echo 'deep 1 [000] 9.000000: 1 cycles:'
		seq -f $'\t          401000 f%g+0x1 (/app)' $depth
		echo
	done >in
	pcollapse -q --event-filter cycles --time-order in | pmerge --no-meta | sort >expected
	same "$(grep -c '^deep;' expected)" 4
	pcollapse -q --event-filter cycles -n 3 in | sort | cmp expected -
	pcollapse -q --event-filter cycles -n 3 < <(cat in) | sort | cmp expected -
}

test_a_range_gets_its_share_of_the_recordings_gaps() {
	{
		printf 'app 1 %s: 1 cycles:\n\t1 f (/app)\n\n' 1.0 2.0 3.0 4.0
		echo '# pflame {"version":1,"lost":8,"duration":3500000000}'
	} >in
	run 0 pcollapse --range 3, in
	has out '"samples":1,.*"lost":2,.*"duration":500000000[,}]'
}

test_stacks_that_perf_cut_short_are_counted() {
	run 0 pcollapse --meta "$ROOT/sample-data/rustc.perf.zst"
	has out '"samples":10861,.*"truncated":8117,'
	has err 'perf cut 8117 of 10861 stacks short'
	run 0 pcollapse "$ROOT/sample-data/python.perf.zst"
	lines_are err
}

# waiting TID COOKIE and user_frames TID COOKIE FUNCTION: as by perf script --no-merge-callchains.
waiting() {
	sample "app $1 1.000001: 1 cycles:" 'ffffffff81000010 vfs_read+0x10 ([kernel.kallsyms])' \
		"$2 (cookie) ([unknown])"
}

user_frames() {
	sample "app $1 1.000002: DEFERRED CALLCHAIN [cookie: $2]" "401010 $3+0x10 (/app)" '401110 main+0x10 (/app)' |
		sed 's/ $//'
}

test_deferred_user_frames_join_their_samples() {
	{
		waiting 1 a1 && waiting 2 b1 && waiting 1 a1
		user_frames 2 b1 two && user_frames 3 c1 unsampled && user_frames 1 a1 one
		waiting 1 a1 && waiting 1 a2
		sample 'app 2 1.000003: 1 cycles:' 'b2 (cookie) ([unknown])'
		user_frames 2 b2 two
	} >whole
	local stacks=('app;[truncated];vfs_read 1' 'app;main;one;vfs_read 3' 'app;main;two 1' 'app;main;two;vfs_read 1')
	cp whole in
	gives '' "${stacks[@]}"
	sed -E 's/ 1.00000.:( 1 cycles:)?//' whole >in
	gives '' "${stacks[@]}"
	sed -E '/^\t/s/([0-9a-f]) .*/\1/' whole >in
	run 0 pcollapse in
	has err 'without the field sym, samples cannot be joined'
}

# Far enough apart to fall into different threads' pieces.
test_deferred_user_frames_on_several_threads() {
	local plain cookie threads
	plain=$(for _ in {1..100}; do sample 'app 9 1.000001: 1 cycles:' '401210 idle+0x10 (/app)'; done)
	for cookie in {11..16}; do
		waiting 1 "$cookie"
		printf "$plain\n\n%.0s" {1..60}
		waiting 1 "$cookie"
		user_frames 1 "$cookie" one
	done >in
	for threads in 1 4; do
		gives "-n $threads" 'app;idle 36000' 'app;main;one;vfs_read 12'
	done
}
