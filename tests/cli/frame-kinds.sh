# shellcheck shell=bash
# The kinds of frames, on their way from pcollapse to a graph with no marks in the names.

# sample COMM FRAME...: the frames are "symbol (module)", from the leaf on.
sample() {
	echo "$1 1/1 [000] 1.000000: 1000000 cpu-clock: "
	printf '\t            1190 %s\n' "${@:2}" 'main (/app)'
	echo
}

stream() {
	echo '# pflame {"version":1,"event":"cpu-clock","unit":"ns","sampler":"perf"}'
	sample app 'read_zero ([kernel.kallsyms])' 'ext4_read ([ext4])' 'read (/libc.so.6)'
	sample app '_ZN3app3mixEv (inlined)' 'digest (/app)'
	sample app 'compiled (/tmp/perf-1.map)'
	sample app '__vdso_time ([vdso])'
	sample app '[unknown] (/app)'
}

# kinds_in FILE: "NAME KIND" for each box of the graph whose kind is not the plain one.
kinds_in() {
	pflame -q "$1" >graph.svg
	pcollapse -q --no-meta graph.svg | sed 's/ [0-9]*$//' | tr ';' '\n' | sort -u | while read -r name; do
		for kind in k:kernel j:JIT i:inlined; do
			[[ $(fill_of "$name" <graph.svg) != $(pflame -q <<<"${name}_[${kind%:*}] 1" | fill_of "$name") ]] ||
				echo "$name ${kind#*:}"
		done
	done >kinds
}

fill_of() {
	grep -F "<title>$1 (" | grep -o 'fill="[^"]*"' | sort -u
}

legend_of() {
	pflame -q "$1" | sed -n '/<g id="legend"/,/<\/g>/p' | sed 's/<[^>]*>/ /g' | xargs
}

test_the_default_pipeline_shows_kinds_and_marks_no_name() {
	stream | pcollapse | pdemangle >in
	lacks in '_\[.\]'
	kinds_in in
	lines_are kinds 'app::mix inlined' 'compiled JIT' 'ext4_read kernel' 'read_zero kernel'
	same "$(legend_of in)" 'function inlined JIT kernel unnamed'
	pflame -q in -o report.html
	pcollapse report.html | cmp - in
}

test_plain_perf_text_stays_plain_and_is_not_called_native() {
	stream | tail -n +2 | pcollapse >in
	lacks in '^#'
	same "$(legend_of in)" 'function unnamed'
	stream | tail -n +2 | pcollapse --meta >in
	same "$(legend_of in)" 'function inlined JIT kernel unnamed'
}

test_kinds_pass_through_filters_and_exports() {
	stream | pcollapse --modules | precurse | pthreshold --min 0 | pdemangle | pfocus --rename 'read_zero=zero' |
		pexport -f pprof | pcollapse | pmerge | sed 's/[^;]*`//g' >in
	kinds_in in
	lines_are kinds 'app::mix inlined' 'compiled JIT' 'ext4_read kernel' 'zero kernel'
}

test_a_name_of_two_kinds_gets_neither() {
	{
		stream
		sample app 'read_zero (/app)'
		sample app '_ZN3app3mixEi (/app)'
		sample compiled 'f (/app)'
	} | pcollapse | pdemangle >in
	kinds_in in
	lines_are kinds 'ext4_read kernel'
}

test_joined_profiles_agree_or_say_nothing() {
	stream | pcollapse | pdemangle >one
	{ stream | sed -n 1p && sample app 'ext4_read (/app)' 'more (inlined)'; } | pcollapse >other
	pmerge one other >in
	pmerge other one | cmp - in
	kinds_in in
	lines_are kinds 'app::mix inlined' 'compiled JIT' 'more inlined' 'read_zero kernel'
	sed 's/,"frame_kinds":"[^"]*"//' other >older
	pmerge one older one >in
	lacks in frame_kinds
}

test_a_filter_leaves_no_trace_of_what_it_drops() {
	stream | pcollapse | pfocus --keep digest | grep -o '"frame_kinds":"[^"]*"' >filtered
	{ stream | sed -n 1p && sample app '_ZN3app3mixEv (inlined)' 'digest (/app)'; } | pcollapse |
		grep -o '"frame_kinds":"[^"]*"' | cmp - filtered
}

# Stored profiles hold these hashes.
test_the_format_is_fixed() {
	{ stream | sed -n 1p && sample app 'read_zero ([kernel.kallsyms])'; } | pcollapse >out
	has out '"frame_kinds":"49de89c05f6c72f0ca0aec21"\}$'
}

test_a_damaged_record_shows_no_kinds() {
	for value in 7 '"é"' '"0123456é0123456"' '"zzzzzzzz"' '{}'; do
		printf '# pflame {"frame_kinds":%s}\na;[b] 1\n' "$value" >in
		stream | pcollapse | pmerge in - in | pdemangle >joined
		has joined '^a;\[b\] 2$'
		same "$(legend_of in)" 'function unnamed'
	done
}
