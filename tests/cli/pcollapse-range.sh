# shellcheck shell=bash
# pcollapse --range on samples that cover a span of time.

# blocked THREAD TIME MILLISECONDS [EVENT]
blocked() {
	printf '%s 1/%d %s: %d000000 %s: \n\t               0 [off-cpu] ([unknown])\n\t            1190 poll (/app)\n\n' \
		"$1" "${#1}" "$2" "$3" "${4:-wall-clock}"
}

# running THREAD TIME: for 10 ms.
running() {
	printf '%s 1/%d [000] %s: 10000000 wall-clock: \n\t            1190 work (/app)\n\n' "$1" "${#1}" "$2"
}

# Thread a waits from 20 ms to 1,020 ms. Thread bb waits from the start, and is written late.
recording() {
	echo '# pflame {"version":1,"event":"wall-clock","unit":"ns","start_time":5000000000,"time_origin":100000000000}'
	running a 100.010000
	blocked a 100.020000 1000
	running a 101.020000
	blocked bb 100.000000 1030
	echo '# pflame {"version":1,"samples":4,"weight":2050000000,"duration":1030000000}'
}

window_has() {
	# shellcheck disable=SC2086 # the options are words
	pcollapse -q --no-meta $1 in >out
	lines_are out "${@:2}"
}

test_a_wait_is_cut_to_the_window() {
	recording >in
	window_has '--range 0.5,0.56' 'a;poll;[off-cpu] 60000000' 'bb;poll;[off-cpu] 60000000'
	window_has '--range 0,0.05' 'a;poll;[off-cpu] 30000000' 'a;work 10000000' 'bb;poll;[off-cpu] 50000000'
	window_has '--range 1,' 'a;poll;[off-cpu] 20000000' 'a;work 10000000' 'bb;poll;[off-cpu] 30000000'
	window_has '--range 1.02,' 'a;work 10000000' 'bb;poll;[off-cpu] 10000000'
	window_has '--range ,0.01' 'bb;poll;[off-cpu] 10000000'
	window_has '--range 0.5,0.56 --count' 'a;poll;[off-cpu] 1' 'bb;poll;[off-cpu] 1'
	window_has '--range 0.01,1.025 --time-order' \
		'a;work 10000000' 'a;poll;[off-cpu] 1000000000' 'a;work 10000000' 'bb;poll;[off-cpu] 1015000000'
	run 1 pcollapse --range 2,3 in
	has err 'leaves no sample.*1.030000'
}

test_the_metadata_describes_the_window() {
	recording | pcollapse --range 0.5,0.56 | sed -n 1p >out
	lines_are out '# pflame {"version":1,"event":"wall-clock","unit":"ns","samples":2,"weight":120000000,"unnamed":0,"duration":60000000,"start_time":5500000000,"thread_frames":1}'
}

test_with_no_origin_the_range_counts_from_the_first_sample() {
	recording | sed 's/,"time_origin":[0-9]*//' >in
	window_has '--range 0,0.005' 'a;work 10000000' 'bb;poll;[off-cpu] 5000000'
	window_has '--range ,0.005' 'a;work 10000000' 'bb;poll;[off-cpu] 15000000'
}

test_windows_add_up_with_any_number_of_threads() {
	awk 'BEGIN {
		print "# pflame {\"event\":\"off-cpu\",\"time_origin\":1000000000}"
		for (i = 0; i < 30000; i++)
			printf "t%d 1/%d %.6f: 7000000 off-cpu: \n\t            1190 f%d (/app)\n\n", i % 7, i % 7, 1 + i / 1000, i % 5
	}' >in
	for range in ,3.0005 3.0005,20.0005 '20.0005,'; do
		pcollapse -n 1 --range $range in >"part$range"
		pcollapse -n 4 --range $range in | cmp - "part$range"
	done
	same "$(total_weight part3*)" $((7 * 17000000000))
	pmerge --no-meta part* | cmp - <(pcollapse --no-meta in)
}

test_a_wait_from_perf_ends_at_its_time() {
	{ blocked a 10.000000 500 offcpu-time && blocked bb 12.000000 1500 offcpu-time; } >in
	window_has '--range 0,1' 'bb;poll;[off-cpu] 500000000'
	window_has '--range ,1' 'a;poll;[off-cpu] 500000000' 'bb;poll;[off-cpu] 500000000'
	blocked a 18446744069.414584 3 offcpu-time >>in
	run 1 pcollapse --range 1, in
	has err 'only totals of the short ones'
}

test_a_span_in_speedscope_is_cut() {
	echo '{"shared":{"frames":[{"name":"main"},{"name":"f"}]},"profiles":[{"type":"evented","unit":"seconds","events":[
		{"type":"O","frame":0,"at":0},{"type":"O","frame":1,"at":1},{"type":"C","frame":1,"at":9},{"type":"C","frame":0,"at":10}]}]}' >in
	window_has '--range 0.5,2' 'main 500000000' 'main;f 1000000000'
	window_has '--range 4,5' 'main;f 1000000000'
}
