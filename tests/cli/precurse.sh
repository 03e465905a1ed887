# shellcheck shell=bash disable=SC2016

# stack_becomes STACK EXPECTED [OPTION...]
stack_becomes() {
	same "$(echo "$1 1" | precurse "${@:3}")" "$2 1"
}

# model LONGEST_RUN: precurse, done the slow and plain way.
model() {
	awk -v longest="$1" '{
		count = split($1, frames, ";")
		n = 0
		for (f = 1; f <= count; f++) {
			path[++n] = frames[f]
			for (run = 1; run <= longest && 2 * run <= n; run++) {
				for (i = 0; i < run && path[n - i] == path[n - run - i]; i++);
				if (i == run) { n -= run; break }
			}
		}
		stack = path[1]
		for (i = 2; i <= n; i++) stack = stack ";" path[i]
		sum[stack] += $2
	} END { for (stack in sum) print stack, sum[stack] }' | sort
}

# repeat_free COUNT: frames over three names with no run twice in a row, from the Thue-Morse sequence.
repeat_free() {
	awk -v count="$1" 'BEGIN {
		for (i = 1; i <= count; i++) {
			bit[i] = i % 2 ? 1 - bit[(i - 1) / 2] : bit[i / 2]
			printf "%sf%d", (i > 1 ? ";" : ""), bit[i] - bit[i - 1] + 1
		}
	}'
}

test_direct_recursion_merges() {
	printf '%s\n' 'm;f;f;f;g 1' 'm;f;g 2' 'm;f;f 4' 'm;m;f 8' 'm;a;b;a;b 16' | precurse >out
	lines_are out 'm;a;b;a;b 16' 'm;f 12' 'm;f;g 3'
}

test_cycles_merge_on_request() {
	stack_becomes 'm;a;b;a;b;c' 'm;a;b;c' --cycles
	stack_becomes 'a;b;a;b;a' 'a;b;a' --cycles
	stack_becomes 'm;a;b;b;c;a;a;b;c;b;c;d' 'm;a;b;c;d' --cycles
	stack_becomes 'a;b;c;a;b' 'a;b;c;a;b' --cycles
}

test_a_function_is_the_same_at_any_line_and_inlined() {
	stack_becomes 'm:a.c:1;f:a.c:5;f:a.c:6;f:a.c:9' 'm:a.c:1;f:a.c:9'
	stack_becomes 'm;f;f_[i];f;f_[i];g' 'm;f;g'
	stack_becomes 'm;f_[i]:a.c:5;f:a.c:6' 'm;f_[i]:a.c:6'
	stack_becomes 'a:x.c:1;b_[i]:x.c:2;a:x.c:3;b:x.c:4;c' 'a:x.c:3;b_[i]:x.c:4;c' --cycles
}

test_namesakes_are_not_recursion() {
	stack_becomes 'read;read_[k];read_[k]' 'read;read_[k]'
	stack_becomes 'f;f_[j];f_[w]' 'f;f_[j];f_[w]'
	stack_becomes 'app`malloc;libc`malloc' 'app`malloc;libc`malloc'
	stack_becomes 'JS:f /a.js:1:5;JS:f /a.js:9:5' 'JS:f /a.js:1:5;JS:f /a.js:9:5'
}

test_differentials_order_and_metadata_are_kept() {
	printf 'f;f 1 2.5\nf 3 0\n' | precurse >out
	lines_are out 'f 4 2.5'
	printf '%s\n' 'g;g 1' 'g 1' 'f;f 1' 'g;g 1' | precurse --time-order >out
	lines_are out 'g 2' 'f 1' 'g 1'
	printf '%s\n' '# pflame {"version":1,"samples":9,"weight":90}' 'f;f 1' | precurse >out
	lines_are out '# pflame {"version":1,"samples":9,"weight":90}' 'f 1'
}

test_random_stacks_match_the_model() {
	for seed in 1 2 3 4 5 6; do
		random-stacks "$seed" 200 $((seed * 20)) "$seed" >in
		precurse in >direct
		precurse --cycles in >cycles
		model 1 <in | diff - direct
		model 999 <in | diff - cycles
		same "$(total_weight cycles)" "$(total_weight in)"
		precurse direct | cmp - direct
		precurse --cycles cycles | cmp - cycles
	done
}

test_runs_of_every_length_match_the_model() {
	for length in 7 8 9 63 64 65 200 511 512 513; do
		run=$(repeat_free "$length")
		printf '%s 1\n' "$run;$run;$run" "m;$run;x;$run;y" "$run;$run;g;$run;g"
	done >in
	precurse --cycles in | diff - <(model 9999 <in)
}

test_the_deepest_stacks_are_handled() {
	for length in 4096 32767 32768 49999; do
		run="x;$(repeat_free $((length - 1)))"
		stack_becomes "m;$run;$run;end" "m;$run;end" --cycles
	done
	run=$(repeat_free 100000)
	stack_becomes "$run" "$run" --cycles
	stack_becomes "$(tr -d 0-9 <<<"$run")" f
}
