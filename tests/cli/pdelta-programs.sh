# shellcheck shell=bash
# shellcheck disable=SC2016 # backquotes are part of frame names
# pdelta on two builds of a program that have different names.

# profile COMMAND STACK...: each "~" in a stack stands for the start-up code.
profile() {
	[[ -z $1 ]] || echo "# pflame {\"version\":1,\"unit\":\"samples\",\"command\":\"$1\"}"
	printf '%s\n' "${@:2}" | sed 's/~/_start;__libc_start_main;main/'
}

# gives OPTIONS LINE...: what the files before and after make.
gives() {
	# shellcheck disable=SC2086 # the options are words
	run 0 pdelta --no-meta $1 before after
	sed 's/_start;__libc_start_main;main/~/' out >stacks
	lines_are stacks "${@:2}"
}

test_programs_that_were_run_alike_are_one() {
	profile './old -n 5' 'old;main;bubble_sort 9' 'old;main;old 1' >before
	profile 'build/new -n 5' 'new;main;quick_sort 2' 'new;main;old 1' >after
	for options in '' --stable-names; do
		gives "$options" 'new;main;bubble_sort 9 0' 'new;main;old 1 1' 'new;main;quick_sort 0 2'
		lines_are err 'pdelta: took old for an earlier build of new, and gave it that name'
	done
}

test_threads_named_after_the_program_follow_it() {
	profile ./old 'old;~;f 1' 'old:io;g 2' 'old-background;h 3' 'older;i 4' 'pool;j 5' 'old:gone;k 6' >before
	profile ./newest 'newest;~;f 1' 'newest:io;g 2' 'newest-backgrou;h 3' 'newester;i 4' 'pool;j 5' >after
	gives '' 'newest-backgrou;h 3 3' 'newest:io;g 2 2' 'newest;~;f 1 1' 'newester;i 0 4' \
		'old:gone;k 6 0' 'older;i 4 0' 'pool;j 5 5'
}

test_one_name_may_start_the_other() {
	profile ./app 'app;~;f 1' 'app:io;g 2' >before
	profile ./app-new 'app-new;~;f 1' 'app-new:io;g 2' >after
	gives '' 'app-new:io;g 2 2' 'app-new;~;f 1 1'
}

test_a_program_under_a_wrapper_is_found_and_its_neighbours_stay() {
	profile "sh -c 'cat x | ./old'" 'sh;~;wait 1' 'cat;~;read 1' 'old;~;f 8' >before
	profile "sh -c 'cat x | ./new'" 'sh;~;wait 1' 'tee;~;read 1' 'new;~;f 4' 'new;~;g 90' >after
	gives '' 'cat;~;read 1 0' 'new;~;f 8 4' 'new;~;g 0 90' 'sh;~;wait 1 1' 'tee;~;read 0 1'
}

test_with_no_command_the_heaviest_programs_are_one_if_they_look_alike() {
	profile '' 'sh;~;wait 1' 'old;~;f 3' 'old:io;clone3;start_thread;g 3' >before
	profile '' 'sh;~;wait 1' 'new;~;f 4' 'new:io;clone3;start_thread;g 3' >after
	gives '' 'new:io;clone3;start_thread;g 3 3' 'new;~;f 3 4' 'sh;~;wait 1 1'
	echo 'old;main;f 1' >before
	echo 'new;main;f 2' >after
	gives '' 'new;main;f 1 2'
}

test_modules_follow_the_program() {
	profile ./old 'old`main;old`f 1' 'old`main;libc.so.6`old 2' 'old`main;old`[old] 3' '[old <1a>] 4' >before
	profile ./new 'new`main;new`f 1' 'new`main;libc.so.6`old 2' 'new`main;new`[new] 3' '[new <1a>] 4' >after
	gives '' '[new <1a>] 4 4' 'new`main;libc.so.6`old 2 2' 'new`main;new`[new] 3 3' 'new`main;new`f 1 1'
	profile ./a-long-programs-old 'a-long-programs;a-long-programs-old`f 1' >before
	profile ./a-long-programs-new 'a-long-programs;a-long-programs-new`f 2' >after
	gives '' 'a-long-programs;a-long-programs-new`f 1 2'
}

test_ids_are_ignored_where_that_leaves_no_doubt() {
	profile ./old 'cpu0;old-10;~;f;g;h 1' >before
	profile ./new 'cpu0;new-20;~;f;g;h 2' | sed '1s/}/,"thread_frames":2}/' >after
	gives '' 'cpu0;new-20;~;f;g;h 1 2'
	profile '' 'cpu0;new-21;~;f;g;h 3' >>after
	gives '' 'cpu0;new-20;~;f;g;h 0 2' 'cpu0;new-21;~;f;g;h 0 3' 'cpu0;old-10;~;f;g;h 1 0'
	gives --stable-names 'cpu0;new;~;f;g;h 1 5'
}

stay_apart() {
	run 0 pdelta before after
	lacks err 'earlier build'
	for side in before:1 after:0; do
		awk -v back=${side#*:} '!/^#/ && $(NF - back) { print $1, $(NF - back) }' out |
			diff - <(grep -v '^#' "${side%:*}" | LC_ALL=C sort)
	done
}

test_different_things_stay_apart() {
	profile "sh -c 'app | gzip'" 'app;~;f 1' 'gzip;~;deflate 9' >before
	profile "sh -c 'app | xz'" 'app;~;f 1' 'xz;~;lzma_code 9' >after
	stay_apart
	profile '' 'postgres;~;query 9' >before
	profile '' 'nginx;~;serve 9' >after
	stay_apart
	# Light programs that look alike, since they do little but start.
	profile ./run 'run;~;f 9' 'cat;~;setlocale 1' >before
	profile ./run 'run;~;f 9' 'ls;~;setlocale 1' >after
	stay_apart
	# Each side has both.
	profile ./old 'old;~;f 9' 'new;~;f 1' >before
	profile ./new 'old;~;f 1' 'new;~;f 9' >after
	stay_apart
	# Functions.
	profile '' 'read;copy 9' >before
	profile '' 'write;copy 9' >after
	stay_apart
}
