# shellcheck shell=bash
# Long folded input is read, and a graph's profile packed, on a second thread. Nothing may show it.

# alone COMMAND...: runs it on one CPU, where it starts no thread.
alone() {
	taskset -c "$(first_cpu)" "$@"
}

need_two_cpus() {
	need taskset
	(($(nproc) > 1)) || skip 'there is only one CPU'
}

# stacks COUNT: distinct ones, which share their starts and have over 10,000 names.
stacks() {
	awk -v count="$1" 'BEGIN {
		for (n = 0; n < count; n++)
			print "main;a" n % 3 ";" (n % 11 ? "" : ";") "b" int(n / 9) ";_ZN1c" length(n) + 1 "f" n "Ev", n + 1
	}'
}

test_many_stacks_come_out_as_they_went_in() {
	stacks 12000 >in.folded
	pmerge in.folded | cmp - <(LC_ALL=C sort in.folded)
	pmerge --time-order --no-meta <in.folded >out
	cmp out in.folded
	pmerge --label in.folded | cmp - <(sed 's/^/in.folded;/' in.folded | LC_ALL=C sort)
}

test_one_cpu_gives_the_same_bytes() {
	local command
	need_two_cpus
	stacks 12000 >in.folded
	for command in pflame 'pflame --format html' 'pflame --flamechart --reverse' pdemangle; do
		# shellcheck disable=SC2086 # the words are the command
		{
			alone $command in.folded >one
			$command in.folded | cmp - one
			stacks 12000 | $command | cmp - one
		}
	done
}

test_the_first_bad_line_is_the_one_reported() {
	{
		stacks 5000
		printf 'heavy %s\n' 18446744073709551615 1
		stacks 20
		echo 'no weight'
		stacks 9000
	} >in.folded
	run 1 precurse --strict in.folded
	has err 'in.folded:5002: the weights add up'
	run 1 precurse in.folded
	has err 'in.folded:5002: the weights add up'
	sed -i 5001d in.folded
	run 1 precurse --strict in.folded
	has err 'in.folded:5022: expected a stack'
}

test_an_overflow_ends_an_endless_input() {
	run 1 timeout 60 precurse < <(yes 'a;b 10000000000000000' || true)
	has err 'stdin:1845: the weights add up'
}

test_short_stacks_share_frames_rightly_around_a_very_long_one() {
	local long
	long=$(head -c 5000000 /dev/zero | tr '\0' x)
	printf '%s\n' 'a;b;c 1' "a;b;$long;d 2" "a;b;$long;e 3" 'a;b;x;d 4' "f;$long 5" 'f;g 6' >in.folded
	pmerge --time-order --no-meta in.folded >out
	cmp out in.folded
}
