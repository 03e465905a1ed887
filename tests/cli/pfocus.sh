# shellcheck shell=bash disable=SC2016

# gives 'LINE|LINE...' OPTION...: the result for the file "in", with no warning.
gives() {
	run 0 pfocus "${@:2}" in
	same "$(paste -sd '|' out)" "$1"
	lines_are err
}

# model ACTION:NAME...: pfocus, a line at a time.
model() {
	awk -v steps="$*" '{
		stack = $1
		for (s = 1; s <= split(steps, list, " "); s++) {
			split(list[s], step, ":")
			count = split(stack, frames, ";")
			for (first = 1; first <= count && frames[first] != step[2]; first++) continue
			if (first > count ? step[1] ~ /keep|from/ : step[1] == "drop") next
			stack = ""
			for (i = 1; i <= count; i++) {
				frame = frames[step[1] == "reverse" ? count + 1 - i : i]
				if (step[1] == "hide" && frame == step[2]) continue
				if (step[1] == "from" && i < first || step[1] == "until" && i > first) continue
				stack = stack (stack == "" ? "" : ";") frame
			}
			if (stack == "") stack = "[other]"
		}
		sum[stack] += $2
	} END { for (stack in sum) print stack, sum[stack] }' | sort
}

test_random_steps_match_the_model() {
	local actions=(keep drop hide from until reverse) names=(f g h fz) seed step steps options
	for seed in {1..40}; do
		RANDOM=$seed steps=() options=()
		for _ in 1 2 3; do
			step=${actions[RANDOM % 6]}:${names[RANDOM % 4]}
			steps+=("$step") options+=("--${step%:*}")
			[[ $step == reverse:* ]] || options+=("^${step#*:}$")
		done
		random-stacks "$seed" 200 6 6 >in
		pfocus -q "${options[@]}" in | diff <(model "${steps[@]}" <in) - || fail "seed $seed: ${steps[*]}"
	done
}

test_the_outermost_match_counts_and_order_matters() {
	printf '%s\n' 'm;r;a;r;b 1' 'm;c 2' >in
	gives 'r;a;r;b 1' --from r
	gives 'm;c 2|m;r 1' --until r
	gives 'b;r;a;r 1' --from r --reverse
	gives 'r;a;r;m 1' --reverse --from r
}

test_anchors_find_the_name_within_a_frame() {
	printf '%s\n' 'app`main_[i]:main.c:3;app`f:main.c:9;vmlinux`read_[k]:r.c:1 1' >in
	gives 'app`f:main.c:9;vmlinux`read_[k]:r.c:1 1' --hide '^main$'
	gives 'vmlinux`read_[k]:r.c:1 1' --hide 'main\.c'
	gives 'vmlinux`read_[k]:r.c:1 1' --from '_\[k\]$'
	gives 'app`start_[i]:main.c:3 1' --until main --rename 'main=start'
	gives 'app`main_[i];app`f;vmlinux`read_[k] 1' --rename ':[^:]+:[0-9]+$='
	gives 'main_[i]:main.c:3 1' --until main --rename '^app`='
}

test_rename() {
	printf '%s\n' 'w12;a1b22 1' 'w7;a3b4 2' 'operator==;T<x> 4' >in
	gives 'wN;aNbN 3' --keep w --rename '[0-9]+=N'
	gives 'X;X 7' --rename '.*=X'
	gives 'w7;b4&\a3 2' --keep w7 --rename '^(a3)(b4)=\2&\\\1'
	gives 'eq;a=:b 4' --keep T --rename 'operator===eq' --rename 'T.*=a\=;b'
	gives 'operator==;[unknown] 4' --keep T --rename 'T.*='
	echo 'aaa 1' >in
	gives 'baa 1' --rename '^a=b'
}

test_fixed_strings() {
	printf '%s\n' 'm;operator() 1' 'm;a.c 2' 'm;abc 4' 'm;v[i 8' >in
	gives 'm;a.c 2' --keep a.c -F
	gives 'm;v\1i 8' -F --keep '[' --rename '[=\1'
	gives 'm;operator() 1' -F --keep '()'
}

test_markers_match_only_by_their_word() {
	printf '%s\n' 'app;[estimated];f;g 1' 'app;[truncated];[libc.so];concat;[off-cpu] 2' >in
	gives '[estimated];g 1' --from '^g$'
	gives 'g;[estimated] 1' --keep '^g$' --reverse --until '^g$'
	gives '[estimated] 1|[truncated];[off-cpu] 2' --hide .
	gives 'app;[estimated];f;g 1' --drop truncated
	gives 'app;[truncated];concat 2' --keep off-cpu --hide '^\[' --hide '\[off-cpu\]'
	gives 'concat;[off-cpu] 2' --from cat
}

test_a_pattern_that_matches_nothing_warns() {
	printf '%s\n' 'm;a 1' 'm;b 2' >in
	run 0 pfocus --drop a --hide a in
	lines_are out 'm;b 2'
	has err "^pfocus: --hide 'a' matches no frame"
	run 0 pfocus --keep 'f(int)' in
	lines_are out
	has err '-F takes'
	has err 'no stack is left'
}

test_wrong_patterns_are_wrong_calls() {
	local call
	for call in '--keep=(' --hide= --rename=a '--rename=a=\1' --rename==b; do
		run 2 pfocus "$call" /dev/null
		has err "^pfocus: ${call%%=*} '"
	done
}

test_totals_differentials_and_time_order_pass_through() {
	printf '%s\n' '# pflame {"version":1,"samples":7,"weight":7,"order":"time"}' 'z;a 1' 'x 1' 'z;b 2' 'c;a 3' >in
	gives "$(head -n 1 in)|z 3|c 3" --drop x --hide '^[ab]$'
	printf '%s\n' 'm;a 1 0.5' 'm;b 0 2' >in
	gives 'm 1 2.5' --until m
}

test_any_byte_may_be_in_a_name() {
	printf 'm;a\0b\xff 1\nm;c 2\n' >in
	pfocus --keep 'b.$' --rename 'b=B' in | cmp - <(printf 'm;a\0B\xff 1\n')
}

test_a_pattern_that_hits_the_comm_of_its_function_gets_a_warning() {
	printf '%s\n' '# pflame {"thread_frames":1}' 'fib;_start;main;fib:fib.c:1 1' >in
	run 0 pfocus --no-meta --until '^fib$' in
	same "$(cat out)" 'fib 1'
	has err 'pcollapse --no-comm'
	printf '%s\n' '# pflame {"thread_frames":1}' 'fib;_start;main;f 1' >in
	gives 'fib 1' --no-meta --until '^fib$'
	echo 'fib;fib;fib 1' >in
	gives 'fib 1' --until '^fib$'
}

test_long_names_match_and_are_renamed_as_in_sed() {
	awk 'BEGIN {
		for (i = 0; i < 40; i++) args = args "std::pair<int, long>, "
		print "f<" args "int>::run 1"
		print "g<" args "alloc>(std::allocator<int>) 1"
	}' >in
	for pattern in '.*alloc.*' 'std::(.*)alloc' '[^(]*>$' '<[^<>]*>' '\<[a-z]+::|^g' 'x*' 'std::.*zzz|run'; do
		diff <(sed 's/ 1$//' in | sed -E "s/$pattern/X/g; s/\$/ 1/" | sort) \
			<(pfocus --rename "$pattern=X" in | sort)
		diff <(sed 's/ 1$//' in | sed -E "/$pattern/!d; s/\$/ 1/") <(pfocus --keep "$pattern" in)
	done
	pfocus --rename '^(.)<.*(all[a-z]+).*=\2 in \1' in >out
	has out '^allocator in g 1$'
}

# One of the five is cut after a colon, wherever the head that tells the format ends.
test_long_first_stack_is_not_taken_for_samples() {
	for name in f fu fun func funct; do
		awk -v name="$name" 'BEGIN {
			printf "main;%s<", name
			for (i = 0; i < 60000; i++) printf " a::b"
			print "> 1"
		}' >in
		pfocus --keep main in | cmp - in
	done
}

test_only_gives_the_time_in_libraries_to_the_nearest_match() {
	printf '%s\n' 'app;main;my_load;fread;read;[off-cpu] 5' 'app;main;my_sort;qsort;my_less;strcmp 3' \
		'app;main;my_sort;qsort 2' 'app;[truncated];memcpy 1' 'app;_start 4' >in
	gives '[other] 4|[truncated] 1|my_load;[off-cpu] 5|my_sort 2|my_sort;my_less 3' --only '^my_'
}
