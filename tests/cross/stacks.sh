# shellcheck shell=bash
# The right stacks of workload.c.

# stacks_are_right FOLDED PERCENT: no stack has a wrong or a missing frame of the workload's, and at
# least that many samples reach the root. With PERCENT "main" the C library is not at hand, and then
# all that start in the workload must reach main().
stacks_are_right() {
	awk -v wanted="$2" '
		BEGIN {
			split("main>forever forever>work in_thread>work work>choose work>sort work>interrupted " \
				"work>tell_time work>doze work>generated generated>leaf choose>recurse choose>early_exit choose>growing choose>large " \
				"choose>variadic choose>floating choose>tail_call recurse>recurse recurse>leaf " \
				"early_exit>leaf growing>leaf large>leaf variadic>leaf floating>leaf compare>leaf " \
				"on_signal>leaf on_signal_with_info>leaf", direct)
			split("sort>compare interrupted>on_signal interrupted>on_signal_with_info", indirect)
			for (i in direct) { calls[direct[i]] = "directly"; split(direct[i], ends, ">"); own[ends[1]] = own[ends[2]] = 1 }
			for (i in indirect) calls[indirect[i]] = "through a library"
		}
		/^#/ { next }
		{
			weight = $NF
			sub(/ [0-9]+$/, "")
			count = split($0, frames, ";")
			is_cut = frames[2] == "[truncated]"
			first = last = ""
			for (i = 2; i <= count; i++) {
				if (!(frames[i] in own)) continue
				how = frames[i - 1] == last ? "directly" : "through a library"
				if (last && calls[last ">" frames[i]] != how) wrong = wrong "\n" $0
				if (!last) first = frames[i]
				last = frames[i]
			}
			is_rooted = first == "main" || first == "in_thread"
			if (first && !is_cut && !is_rooted) wrong = wrong "\n" $0
			if (wanted == "main" && first && !is_rooted && first != "compare") wrong = wrong "\n" $0
			total += weight
			whole += is_cut ? 0 : weight
			in_workload += is_rooted ? weight : 0
		}
		END {
			if (wrong) print "wrong stacks:" wrong
			else if (in_workload <= total / 3) print "too few stacks lead to the workload: " in_workload " of " total
			else if (100 * whole < total * wanted) print "too few whole stacks: " whole " of " total
			else exit
			exit 1
		}' "$1" >&2 || fail "$(sort -k 2 -n -r "$1" | grep truncated | head -n 20)"
}
