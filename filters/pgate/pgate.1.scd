pgate(1)

# NAME

pgate - distinguish a performance regression from noise

# SYNOPSIS

*pgate* [_OPTIONS_] _BASE_ _NEW_

*pgate* [_OPTIONS_] *--base* _FILE_... *--new* _FILE_...

*pgate* [_OPTIONS_] *--budget* _FILE_ [_NEW_]

# DESCRIPTION

*pgate* compares two profiles of folded stacks, and fails if a function clearly
got heavier. It names the deepest function that explains the change, with its
call path. It also fails if the whole run got far slower. The changes in the
total, in CPU time and in wall time are reported whenever the profiles give them.

The profiles must say how many samples they have. Those from *prec* do; for others,
use *pcollapse --meta*. They may be filtered, and compressed with gzip or zstd.
*-* is standard input. Names are compared as by *pdelta --stable-names*.

# OPTIONS

*--base* _FILE_, *--new* _FILE_
	One run of that side. Repeat the option for more runs, and their spread is
	allowed for too. Three a side, or more, is best.

*--min-change* _POINTS_
	The smallest measured rise worth failing, in percentage points. The default
	is 2.

*--max-total* _N_%
	Fail if the total rises by more than _N_ percent, instead of 100. On a shared
	machine the total moves by tens of percent with no change in the code, so with
	several runs a smaller rise must also stand out from their spread. A larger _N_
	raises the limits on CPU time and wall time too.

*--absolute*
	Compare weights alone, for machines of steady speed. A point is then a
	hundredth of the base's total.

*--budget* _FILE_
	Check the new side against the limits in _FILE_; see *BUDGETS*.

*--json*, *--junit*, *--markdown*
	Write JSON, JUnit XML, or Markdown for a pull request or a job's summary,
	instead of text. Markdown lists at most 20 functions.

*--no-diff*, *--diff*
	Say whether a line's last number alone is its weight. A differential is refused.

*--strict*
	Fail on a line that cannot be read, instead of skipping it with a warning.

*-o*, *--output* _FILE_
	Write to _FILE_, which is replaced only once the output is whole.

*-q*, *--quiet*
	Print no warnings. The report is still written.

*-h*, *--help*
	Show a summary of the options.

*-V*, *--version*
	Show the version.

# WHAT FAILS

A function fails if both its share and its own weight rose by *--min-change*, beyond
noise. Noise is sampling error, the spread between runs, and the slowdown that most
functions had. Weight that only changed its name, as when a function is renamed,
inlined, split or wrapped, is no rise. The whole run fails if its total or its CPU time
more than doubled, or if it took over five times as long and at least 1 s more,
apart from waiting for a CPU.

Each function is tested by its _self_ weight, of the stacks that end in it, and by its
_total_, of those that hold it. Recursion counts once. Threads' names, interpreters and
markers other than _[system]_ are not functions. The chance that sampling error fails
any function at all is under 1%, however many there are. The largest rise that passed
gets a note with the reason. A thread's name is known from
the metadata of either side. If neither has _thread_frames_, a frame that is only ever
outermost is tested by its self weight alone.

Background work is left out of functions' weights and shares: interrupts, and under
the JVM, V8 or Go also compilation, garbage collection, scheduling, page faults and
_[system]_. It is tested as one function, _[background]_, which must rise by 20 points.
It counts in the total and in budgets. One run under the JVM, V8 or Go counts as at
most 1,500 samples, so only more runs make the test finer.

A caller is blamed only for a rise that no deeper function explains. Where all
that a function calls grew alike, that function is blamed and they are not. The
call path is the one that gained most, and says its part if that is under 75%.

# HEAP PROFILES

A profile from *prec --heap*, or from gperftools or jemalloc through *prec -i*, fails only
if its total rose. The rise must be over *--min-change* percent, or *--max-total* if that is
given; over 16 KiB, unless that limit is 0; and beyond the sampling error that the
profiles state and the spread between runs. The functions whose bytes rose are then named.
Memory that only moved between functions passes, and time is not tested. Any number of samples will do,
and a total of 0. Fold each event to a file of its own, and gate each.

# WHEN THERE IS NO VERDICT

The exit status is 2, and the report and standard error give the remedy, if:

- a profile does not say how many samples it has;
- a side has fewer than 200 samples, after filters and allowing for uneven periods
  (under *prec --wall* with one run a side, a long wait is one heavy sample), unless
  the wall time fails;
- in any run, over 10% of samples were lost, over 80% of stacks are truncated, or
  over half of the time is in unnamed code or gave no samples;
- the sides' shares of truncated stacks are over 25 points apart;
- over 25% of stacks are truncated, nothing fails, and they could hide the breach
  of a *max_total*.

Short of that, truncation gets a note. It leaves selves right, but a rise that is
spread over the callees of a caller that was cut off can be missed.

Profiles of different units or events, and files that cannot be read, give 2 and no
report.

# BUDGETS

```
{
  "limits": [
    {"function": "malloc", "max_total": "5%"},
    {"match": "^gc_", "max_self": "2.5%", "comment": "the collector"}
  ]
}
```

*function* is a whole name, with or without its module, and covers its clones: _f_ and
_f.isra.0_ are the same. *match* is an extended regular expression for names as
*pdelta --stable-names* gives them, and limits all that it matches together.
*max_total* and *max_self* are shares of the new side's total; a limit may have both.
*comment* is ignored, and any other key is an error.

A limit fails when the share is above it beyond sampling error and the spread
between runs; "0%" fails on one sample. A share that is above it within noise gets a
note. So does a limit that matches no function, which passes.

# JSON

*verdict*
	"pass", "fail" or "trouble".

*regressions*
	Worst first. Each has *name*; *path*, an array of frames from the root to the
	function; *kind*, "rise" or "budget"; *metric*, "self" or "total"; *points*,
	the rise or the excess; *base* and *new*, each with *percent* and *weight*; and
	for a budget, *limit_percent*.

*total*
	*base* and *new*, each with *runs*, *samples* and *weight*; *change_percent*;
	*limit_percent*; and *exceeded*.

*cpu_time*, *wall_time*
	The same, but *base* and *new* are numbers of ns. CPU time includes system time,
	and whatever a filter took out.

*unit*, *tests*
	What weights count, and how many selves and totals were tested.

*problems*, *notes*
	Arrays of text for people: why there is no verdict, and what else to know.

A weight is the mean of a side's runs. What does not apply is null.

# EXIT STATUS

As for *diff*(1): 0 for a pass, 1 for a regression or a broken limit, and 2 for
trouble or a usage error. When reading a pipe, the tool ignores the first Ctrl-C,
writes its report and exits with 130.

# EXAMPLES

```
$ meta='# pflame {"version":1,"unit":"samples"}'
$ printf '%s\\n' "$meta" 'main;parse 400' 'main;run 3600' > base.folded
$ printf '%s\\n' "$meta" 'main;parse 800' 'main;run 3600' > new.folded
$ pgate base.folded new.folded
FAIL: 1 regression
Total: +10.0%, from 4,000 samples to 4,400 samples

parse
    self rose by 8.2 points, from 10.0% (400 samples) to 18.2% (800 samples)
    in main > parse

Note: 3 shares tested; a function at 10% would fail at about 12.3%
```

# SEE ALSO

*pflame-ci*(1), *pdelta*(1), *preport*(1), *pcollapse*(1)
