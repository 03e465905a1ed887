# shellcheck shell=bash
# shellcheck disable=SC2016 # backquotes are part of frame names

REPORTS=$ROOT/tests/fixtures/oprofile
CALLGRIND=$ROOT/tests/fixtures/callgrind

# Each leaf's weight, from folded stacks.
leaves() {
	awk '!/^#/ { weight = $NF; sub(/ [0-9]+$/, ""); sub(/.*;/, ""); sum[$0] += weight }
		END { for (name in sum) printf "%s %.0f\n", name, sum[name] }' | sort
}

# The same from opreport -l, for the first event.
listed() {
	awk '/^Counted/ { events++ } /^samples/ { columns = events > 1 ? 1 : gsub(/%/, "") }
		/^[0-9]/ {
			name = /\[vdso\]/ ? "[[vdso]]" : /anon \(/ ? "[anon]" : $NF
			for (i = 0; i < columns; i++) sum[name] += $(1 + 2 * i)
		} END { for (name in sum) print name, sum[name] }' "$1" | sort
}

# gives 'OPTIONS' LINE...: the file "in" collapses to these lines, without a message.
gives() {
	local options
	read -ra options <<<"$1"
	run 0 pcollapse --no-meta "${options[@]}" in
	lines_are out "${@:2}"
	lines_are err
}

# refuses REGEX [OPTION...]: so it is with the file "in".
refuses() {
	run 1 pcollapse "${@:2}" in
	has err "$1"
	lines_are out
}

test_self_counts_equal_opreports() {
	local folder file
	for folder in "$REPORTS"/*/opreport-l.txt; do
		listed "$folder" >expected
		has expected '^checksum [0-9]{3}'
		for file in "${folder%/*}"/opreport-*; do
			pcollapse --strict -q "$file" | leaves | diff expected - || fail "$file"
		done
	done
	listed "$REPORTS/lazy-flat/opreport-l-merge-cpu.txt" >expected
	for file in "$REPORTS"/lazy-flat/opreport-*; do
		pcollapse --strict "$file" | leaves | diff expected - || fail "$file"
	done
}

test_stacks_from_arcs_are_marked_and_flat_ones_are_not() {
	local file
	pcollapse "$REPORTS/callgraph/opreport-c.xml" | sed 's/__libc_start_call_main;main;//' >out
	lines_are out 'demo;[estimated];'{'lib_compress;lib_mix 257','parse;checksum 134','parse;dispatch;paint 155','parse;dispatch;scan 233','render;checksum 262','render;dispatch;paint 104','render;dispatch;scan 155','walk;visit 260'}
	for file in "$REPORTS"/*/opreport{,-l*,-d*,-g*}.* "$REPORTS"/flat/opreport-c.*; do
		pcollapse -q --meta "$file" >out
		lacks out estimated
	done
	for file in "$REPORTS/mixed/opreport-c.txt" "$CALLGRIND/callgrind.out"; do
		pcollapse "$file" | pflame >graph.svg
		has graph.svg 'estimated from call arcs'
	done
}

test_the_vdso_is_one_region_under_both_labels() {
	local file
	for file in "$REPORTS"/mixed/opreport-c.{txt,xml}; do
		pcollapse --kernel --modules "$file" >out
		has out ';libc.so.6`clock_gettime@@GLIBC_2.17;.*vdso.* 134$'
		has out ';\[kernel.kallsyms\]`read_zero_\[k\] 95$'
	done
}

test_events_threads_and_cpus_are_told_apart() {
	local form
	for form in l.txt l.xml c.txt c.xml; do
		run 0 pcollapse "$REPORTS/two-events/opreport-$form"
		has err 'kept CPU_CLK_UNHALTED \(1,578 samples\) and left out RETIRED_INSTRUCTIONS \(527'
		pcollapse --count --event-filter RETIRED_INSTRUCTIONS "$REPORTS/two-events/opreport-$form" >out
		same "$(total_weight out)" 527
		pcollapse --tid "$REPORTS/separate-thread/opreport-$form" | grep /22145 >out
		has out '/22145;(\[estimated\];start_thread;worker;)?checksum 519$'
		pcollapse --by-cpu --cpu 1 "$REPORTS/separate-cpu/opreport-$form" | grep '^cpu1;' >out
		same "$(total_weight out)" 1783
	done
	cp "$REPORTS/flat/opreport-l.txt" in
	refuses "needs each sample's CPU" --by-cpu
	refuses "needs each sample's time" --range 1,2
	refuses 'only their totals' --time-order
}

test_a_plain_report_counts_each_sample_once() {
	cp "$REPORTS/callgraph/opreport.txt" in
	echo '        7  0.4000 other app' >>in
	gives '' 'demo;[demo] 1303' 'demo;[libdemo.so] 257' 'other_app;[other app] 7'
	cp out expected
	expand in | sed 's/^/    /' | pcollapse | diff expected -
}

test_fields_may_hold_spaces_and_overflow() {
	{
		echo 'Using /var/lib/oprofile/samples/ for samples directory.'
		echo 'samples  cum. samples  %        cum. %     image name               app name                 symbol name'
		printf '%-8s %-13s %-8s %-10s %-24s %-24s %s\n' \
			5 5 50.0 50.0 'my lib.so' app 'ns::f(int, char) const' \
			3 8 30.0 80.0 a-library-with-a-very-long-name.so app 'operator new(unsigned long)' \
			2 10 2.0e-04 100.000 libz.so tool /usr/lib/libz.so
	} >in
	gives --modules 'app;a-library-with-a-very-long-name.so`operator new 3' 'app;my lib.so`ns::f 5' \
		'tool;libz.so`[libz.so] 2'
	pcollapse --srcline "$REPORTS/callgraph/opreport-g-l.txt" >out
	has out '^checksum:demo.c:32 396$'
}

test_arcs_to_an_entry_below_the_threshold_are_kept() {
	printf '%s\n' 'samples  %        symbol name' --- '1 10 main' '  9 90 middle' '  1 10 main [self]' --- \
		'  9 100 middle' '9 90 leaf' >in
	gives '' '[estimated];main;middle;leaf 9' 'main 1'
}

test_damaged_reports_are_refused() {
	local xml=$REPORTS/callgraph/opreport-c.xml
	sed 's/^ *//' "$REPORTS/callgraph/opreport-c.txt" >in
	refuses 'in:6: .*must keep its indentation'
	tail -n +4 "$REPORTS/flat/opreport-l.txt" >in
	refuses 'without --no-header' --format opreport
	sed '5s/^[0-9]*/18446744073709551616/' "$REPORTS/flat/opreport-l.txt" >in
	refuses 'in:5: not a row' --strict
	head -n 100 "$xml" >in
	refuses 'in:[0-9]+:[0-9]+: the XML is cut short'
	sed 's/^396</-396</' "$xml" >in
	refuses 'in:[0-9]+:[0-9]+: the count is not a whole number'
	grep -v 'name="scan"' "$xml" >in
	refuses 'in:[0-9]+: the symbol table lacks'
	sed '1a <!DOCTYPE profile [<!ENTITY a "b">]>' "$xml" >in
	refuses 'no DOCTYPE'
	{ head -n 5 "$xml" && printf '<module>%.0s' {1..100}; } >in
	refuses 'nest deeper'
}

test_callgrind_costs_equal_its_own_report() {
	local file
	sed -nE 's/^ *([0-9,]+) \([ 0-9.]+%\)  [^:]*:([^ ]+).*/\2 \1/p' "$CALLGRIND/annotate.txt" | tr -d , |
		sed "s/'[0-9]* / /" | grep -v '^0x\|^(' | leaves >expected
	has expected '^checksum 720000320$'
	pcollapse --strict "$CALLGRIND/callgrind.out" | leaves | grep -v '^[[(]' | diff expected -
	for file in "$CALLGRIND"/*.out; do
		pcollapse --strict "$file" >out
		same "$(total_weight out)" 2880125721
		has out '^# pflame .*"event":"Ir","unit":"events"'
	done
}

test_separate_callers_give_exact_stacks() {
	pcollapse "$CALLGRIND/callgrind-callers.out" >out
	lacks out 'estimated|truncated|parse;dispatch;paint'
	has out ';main;parse;dispatch;scan 720000120$'
	has out ';main;walk;visit 480000120$'
}

test_callgrind_syntax() {
	cat >in <<-'END'
		positions: instr line
		events: A B
		ob=(1) /bin/app
		fl=(1) a.c
		fn=(1) main
		0x10 10 1 0x10
		fi=(2) a.h
		+2 +5 2
		jfi=(3) b.c
		jcnd=1/2 +4 +100
		* *
		fe=(1)
		+1 -4 4 1
		cfi=(3)
		cfn=(2) <&'a T as f>::g
		calls=1 0x40 20
		* * 8 3
		fl=(3)
		fn=(2)
		0x40 20 8 3
		totals: 15 20
	END
	gives '--event-filter B --modules' '[estimated];app`main;app`<&'"'"'a T as f>::g 3' 'app`main 17'
	gives '--event-filter A --srcline' "[estimated];main;<&'a T as f>::g:b.c:20 8" 'main:a.c:10 1' \
		'main:a.c:11 4' 'main:a.h:15 2'
	run 0 pcollapse in
	has err 'kept A and left out B'
	refuses "the file has A, B" --event-filter C
	refuses 'needs numbers of samples' --count
}

test_a_chain_with_no_calls_is_whole_only_at_a_root() {
	printf '%s\n' 'events: A' "fn=b'a'main" '1 1' "fn=c'2'b'a" '1 2' >in
	gives '' '[truncated];a;b;c 2' 'main;a;b 1'
}

test_damaged_callgrind_files() {
	head -n 3000 "$CALLGRIND/callgrind.out" >in
	run 0 pcollapse in
	has err 'in:3000: .*may be cut short'
	sed 's/^100 5$/100 6/' "$CALLGRIND/callgrind.out" >in
	refuses 'in:[0-9]+: the costs above add up to 288012572' --strict
	printf '%s\n' 'events: A' 'fn=(7)' '1 1' >in
	refuses 'in:2: no line above gives a name'
	printf '%s\n' 'events: A' 'fn=f' '1 18446744073709551615' '2 1' >in
	refuses 'in:4: .*more than 2\^64'
}

test_fresh_valgrind_output_of_cxx() {
	need g++ valgrind
	g++ -O1 -g -pthread "$ROOT/tests/programs/inlining.cc" -o app
	profile() {
		valgrind -q --tool=callgrind --callgrind-out-file=data "$@" ./app
		pcollapse -q --strict --tid data >out
		same "$(total_weight out)" "$(awk '/^totals:/ { sum += $2 } END { print sum }' data)"
	}
	profile --separate-callers=100
	lacks out 'estimated|truncated'
	has out ';main(;work::ping;work::pong){3};work::ping [0-9]+$'
	has out ';work::functor::operator\(\);work::top;work::leaf [0-9]+$'
	leaves <out | grep ^work >expected
	profile --separate-callers=2
	has out '^app[^;]*;\[estimated\];.*;main;work::top;work::leaf [0-9]+$'
	lacks out '^app[^;]*;[^[][^;]*(;[^;]+){3}'
	leaves <out | grep ^work | diff expected -
	profile --collect-jumps=yes --dump-instr=yes --cache-sim=yes --separate-threads=yes \
		--combine-dumps=yes --dump-every-bb=100000 2>/dev/null
	has out '^app-[0-9]+/2;\[estimated\];.*;work::leaf [0-9]+$'
	lacks out "'"
	leaves <out | grep ^work | diff expected -
	valgrind -q --tool=cachegrind --cachegrind-out-file=data ./app 2>/dev/null
	pcollapse -q --strict data >out
	lacks out estimated
	same "$(total_weight out)" "$(awk '/^summary:/ { print $2 }' data)"
}

test_format_overrides_detection_and_other_tools_name_pcollapse() {
	local pair file
	for pair in "opreport:$REPORTS/flat/opreport-l.txt" "opreport:$REPORTS/flat/opreport-l.xml" \
		"opreport-xml:$REPORTS/flat/opreport-c.xml" "callgrind:$CALLGRIND/callgrind.out"; do
		file=${pair#*:}
		same "$(pcollapse --format "${pair%%:*}" "$file")" "$(pcollapse "$file")"
		same "$(sed 's/$/\r/' "$file" | iconv -t UTF-16 | gzip | pcollapse)" "$(pcollapse "$file")"
		run 1 pcollapse --format massif "$file"
		run 1 pflame "$file"
		has err 'pipe it through pcollapse'
	done
	{ printf '# %s\n' {1..20000} && printf '%s\n' 'events: A' 'fn=f' '1 2'; } >in
	gives '--format callgrind' 'f 2'
}

test_mutated_files_never_crash() {
	local file seed status
	head -n 600 "$CALLGRIND/callgrind-callers.out" >callers
	for file in callers "$REPORTS"/{mixed/opreport-c.{txt,xml},two-events/opreport{.txt,-l.xml}}; do
		for seed in {1..15}; do
			awk -v seed="$seed" 'BEGIN { srand(seed) } { dice = rand() * 150 }
				dice < 1 { next } dice < 2 { print } dice > 148 { $0 = substr($0, 1, rand() * length()) }
				dice > 100 && dice < 104 { sub(/[0-9]+/, "18446744073709551615") } 1' "$file" >in
			status=0
			pcollapse --srcline in >out 2>err || status=$?
			((status <= 1)) || fail "$file, seed $seed: status $status: $(cat err)"
		done
	done
}
