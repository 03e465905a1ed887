pflame-ci(1)

# NAME

pflame-ci - profile a command in CI, keep its graphs, and gate it

# SYNOPSIS

*pflame-ci* *-o* _DIR_ [*--base* _FILE_] [_OPTIONS_] *--* _COMMAND_...

# DESCRIPTION

*pflame-ci* is a bash script that records a command with *prec*(1), draws
it with *pflame*(1), and judges it with *pgate*(1). It uses the tools that are
beside it, or else those on *PATH*. Where perf events are denied, *prec* samples
with ptrace.

The command keeps its environment and its standard input, output and error. The gate's
report goes to standard error. The artifacts are written even when the gate or the
command fails.

SIGHUP, SIGINT and SIGTERM reach the command once, and cancel the run: its graph is
marked as partial, and there is no verdict. SIGQUIT, SIGUSR1, SIGUSR2 and SIGALRM are
only passed on.

# OPTIONS

*-o*, *--output* _DIR_
	Where the artifacts go. It is created if need be. Files with the names under
	*FILES* are replaced or removed, and others are left alone.

*--base* _FILE_
	An earlier _profile.folded_, a graph or report that *pflame* made, or
	anything else that *pcollapse*(1) reads. It may be in _DIR_. Repeat the option
	for several runs; the differential is against the first.

	A base that does not exist, as on a first build, is left out with a note. One
	that cannot be read is trouble. Reports call a base by this name, with _..._ for a way up or
	from the root, and the new profile _this run_.

*--save-base* _FILE_
	Copy the new profile to _FILE_, whatever the verdict, unless the command failed or
	the run was cancelled. A profile that is too poor for the gate never replaces a good one.

*--runs* _N_
	Record the command _N_ times, and give each run to the gate, which then allows for
	their spread. The first run that fails is the last. If standard input is a file,
	each run reads it from the start; a pipe is not repeated.

*--heap*, *--heap-interval* _BYTES_
	Record memory in place of time, and gate both the heap's peak and the unfreed bytes.
	The worse verdict is the exit status. A budget applies to the peak. Only a base
	that *pflame-ci --heap* saved as folded text has the unfreed bytes.

*--wall*, and any other option of *prec*
	Passed to *prec*. With *--wall*, waiting counts too.

*-F*, *--freq* _HZ_
	Samples for each second of CPU time, as for *prec*. Aim for 4,000 samples.

*--min-change* _POINTS_, *--max-total* _N_%, *--absolute*, *--budget* _FILE_
	As for *pgate*. With neither a base nor a budget, there is no gate.

*-q*, *--quiet*
	Print nothing but errors, and the report of a gate that does not pass.

*-h*, *--help*
	Show a summary of the options.

*-V*, *--version*
	Show the version.

# FILES

_profile.folded_, _flame.svg_
	The profile, which is the base for a later build, and its graph. They are
	absent if there were no samples. With *--runs*, the profile holds the runs in turn,
	with the line _# next run_ between them. *--base* takes them apart again, and other
	tools add them up. So the graph, which shows their sum, cannot be a base.

_failed.folded_, _failed.svg_
	Take the place of those two if the command failed, the run was cancelled or the
	profile is too poor for the gate, and _DIR_ holds a good profile, which is kept.

_summary.md_
	The verdict or the trouble, and the heaviest functions.

_diff.svg_, _compared-with.folded_
	With a base: the differential, and a copy of the base. The base is scaled to the
	new total, unless *--absolute* or *--heap* is given.

_gate.json_, _junit.xml_
	When the gate ran: its report, in two more formats.

_unfreed.svg_, _unfreed-diff.svg_, _unfreed-gate.json_, _unfreed-junit.xml_
	With *--heap*, the same for the unfreed bytes; the graphs only if there are any. The other
	files are of the peak, and _profile.folded_ holds the unfreed stacks in comment lines.

# EXIT STATUS

0 for a pass or no gate, 1 for a regression, 2 for trouble, a cancelled run or a
usage error, and 3 if the command failed or could not be run, whatever its own status.

# EXAMPLES

```
pflame-ci -o profile -- ./app input.dat
pflame-ci -o profile --base profile/profile.folded -- ./app input.dat
pflame-ci -o profile --base main/profile.folded --runs 3 --wall -- ./app input.dat
pflame-ci -o profile --base main/flame.svg --budget budget.json -- make check
```

# SEE ALSO

*pgate*(1), *prec*(1), *pdelta*(1), *pflame*(1)
