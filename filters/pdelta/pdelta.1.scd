pdelta(1)

# NAME

pdelta - compare two profiles, stack by stack

# SYNOPSIS

*pdelta* [_OPTIONS_] _BEFORE_ _AFTER_

# DESCRIPTION

*pdelta* reads two files of folded stacks and writes a differential: a line
_STACK BEFORE AFTER_ for each stack that either has, sorted, with 0 where a side
lacks it. *pflame*(1) draws that, *preport*(1) lists its largest changes, and
filters keep both columns. One of the files may be *-*, for standard input.
Either may be compressed with gzip or zstd.

It takes the options of difffolded.pl and inferno-diff-folded.

If both files have metadata, the output keeps it under _before_ and _after_.
Views take the sample counts from there, to distinguish change from noise. Profiles in
different units are refused, and so are counts of different events, such as
cycles and instructions. If only one file has metadata, it is dropped with a
warning.

# RUNS OF DIFFERENT LENGTHS

If both runs did the same work, such as one benchmark, compare them as they are.
A weight that rose is then a cost that rose. Times and periods can be compared
even if the sampling rates differ; counts of samples cannot.

If they did not, such as 30 and 60 seconds of a server, use *-n*. That compares
shares, so it hides a slowdown of everything, and making one part faster makes
all the others grow.

# PROGRAMS WITH DIFFERENT NAMES

Two builds called _old_ and _new_ would share no stack, since a stack starts with
its thread's name. So *pdelta* looks for one program that each side has under a
name of its own. It gives that program its name in _AFTER_, and says so.

[[ *The two names*
:[ *Are one program*
|  Start the two commands, which have the same arguments
:  Always
|  Are elsewhere in the commands, as after *sh -c*, *env* or *perf record*
:  If half of one's graph is in the other's
|  Are in no command, and each has most of its side's weight
:  If 80% of one's graph is in the other's

Start-up code, *main* and frames with no name do not count as part of the graph.

The new name goes to threads such as _old_ and _old:io_, if the other side has _new_
and _new:io_, and to the module in _old`f_ and _[old]_. Threads with ids, such as
_old-4242_, are matched where each side has only one; otherwise use
*--stable-names*. A thread or module that both sides have is never renamed.

# OPTIONS

*-n*, *--normalize*
	Scale the weights of _BEFORE_ so that both sides have the same total. The
	metadata keeps the totals as they were measured, and has the factor as
	_scale_.

	Scaled weights are rounded down to whole numbers, as in difffolded.pl,
	unless that would erase a stack or lose more than 2% of the total (0.1% if
	there is metadata). Then they all keep three decimals or more, because
	rounding small counts would make unchanged code look new or slower.

*--stable-names*
	Ignore what changes between builds or runs of the same source; see below.

*-s*, *--strip-hex*
	Turn _0x_ and the hexadecimal digits after it into _0x..._, wherever they
	stand.

*--no-meta*
	Leave out the metadata line. Units are still checked.

*--no-diff*
	Read each line as _STACK WEIGHT_, even if all end in two numbers. Without
	this, such a file is taken for a differential, and refused.

*--strict*
	Fail on a line that cannot be read, instead of skipping it with a warning.

*-v*, *--verbose*
	Accepted for inferno's scripts. It changes nothing.

; include lib/tool/manual/common-options.scd

# STABLE NAMES

```
Addresses       0x7f3c2a, 00007f3c2a10               0x...
                f+0x1c                               f
                [libc.so.6]+0x27190                  [libc.so.6]
                [libc.so.6 <7f3c2a>]                 [libc.so.6]
Clones          f.llvm.123, f.isra.0, f.part.1,      f
                f.constprop.2, f.lto_priv.0, f.cold,
                f.warm, f [clone .cold], f (.llvm.1)
Rust hashes     app::f::h0123456789abcdef            app::f
                app[0123456789abcdef]::f             app::f
                libstd-0123456789abcdef.so           libstd.so
libc++ versions std::__1::sort[abi:ne190107]         std::__1::sort
Process ids     app-4242, app-4242/4243, app-?/4243  app
                perf-4242.map, jitted-4242-7.so      perf.map, jitted.so
JVM lambdas     App$$Lambda$17/0x0000000800c0a000    App$$Lambda/0x...
V8 tiers        JS:*f a.js:4:1, JS:~f a.js:9:1       JS:f a.js
                JS:^ a.js:4:1                        JS: a.js:4:1
```

Even without *--stable-names*, the functions of a stripped module lose their
addresses if at most half of its frames in the new profile have a function that
the old one has. The builds then differ, or one profile has just _[libc.so.6]_.

Mangled Rust names lose their hashes too, and can still be demangled. A _.part_
or _.cold_ frame that lies on its own function becomes one frame with it.

Ids are taken only from the root frame and from frames known to be threads. A
thread's own number looks the same, so _worker-1_ and _worker-2_ become one
_worker_. Marks and source positions stay: to compare builds whose lines have
moved, collapse without *--srcline*.

# EXIT STATUS

0 for success, whether or not the profiles differ; 1 for failure; 2 for a usage
error. *pgate*(1) is the tool that fails on a regression. When reading a pipe, the
tool ignores the first Ctrl-C, writes its output and exits with 130.

# EXAMPLES

```
$ printf 'app-7;main;parse 30\\napp-7;main;sort.isra.0 70\\n' > old.folded
$ printf 'app-9;main;hash 50\\napp-9;main;sort 150\\n' > new.folded
$ pdelta --stable-names old.folded new.folded
app;main;hash 0 50
app;main;parse 30 0
app;main;sort 70 150
$ pdelta --stable-names -n old.folded new.folded
app;main;hash 0 50
app;main;parse 60 0
app;main;sort 140 150
```

# SEE ALSO

*pflame*(1), *preport*(1), *pgate*(1), *pcollapse*(1)
