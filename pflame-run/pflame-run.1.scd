pflame-run(1)

# NAME

pflame-run - profile a command and write its report

# SYNOPSIS

*pflame-run* [_OPTIONS_] [*--*] _COMMAND_...

*pflame-run* [_OPTIONS_] *-p* _PID_ | *-i* _PATH_

# DESCRIPTION

*pflame-run* is a bash script that runs the usual pipeline, from *prec*(1) to
*pflame*(1), with source lines, kinds of frame and the timeline turned on. It then
prints the ten heaviest functions and the report's path on standard error. It uses
the tools that are beside it, or else those on *PATH*.

If the command is _python_, _python3_, _python3.12_ or the like, or a script
whose first line names one, *prec* gets *--python*, unless an option such as *-e*
or *--sampler perf* rules that out. The command may follow *env* and its variables.

The command keeps its environment and its standard input, output and error. Signals
reach it as they do under *prec*. Ctrl-C stops the recording, and the report is
still written.

# OPTIONS

*-o*, *--output* _FILE_
	Write _FILE_ in place of _pflame.html_. Its name must end in _.html_, _.svg_,
	_.txt_ or _.folded_. _%p_ becomes the script's process id, so that runs do not
	replace each other's reports.

*--heap*
	Report on memory in place of time: the stacks at the heap's peak, and its size over time.

*--event-filter* _EVENT_
	Show this event, as *pcollapse* does. With *--heap*, _heap-unfreed_ shows leaks, and
	_heap-allocated_ lets a range of the timeline show what was allocated in it.

*--source*
	Embed the sampled source lines in the HTML report. Without it, the report has
	only the names of source files and line numbers.

*--open*
	Open the report with the program in *BROWSER*, or with *xdg-open*(1).

*--print*
	Print the pipeline, and do not run it. In that form, the command's output goes
	to standard error.

*-p*, *--pid* _PID_; *-i*, *--input* _PATH_; *-d*, *--duration* _SECONDS_; *--wall*
	These and all other options of *prec* are passed to it, except *--raw*,
	*--folded*, *--doctor* and *--list-events*.

*-q*, *--quiet*
	Print nothing but errors.

*-h*, *--help*
	Show a summary of the options.

*-V*, *--version*
	Show the version.

# EXIT STATUS

As for *prec*: the command's status, or 125 for a wrong call or a failure of the
tools. A command that gives no samples keeps its status, and no report is written.

# EXAMPLES

```
pflame-run ./app input.dat
pflame-run --wall --open -p 1200 -d 10
pflame-run --commands -o build.html make -j8
```

# SEE ALSO

*prec*(1), *pcollapse*(1), *pflame*(1), *preport*(1), *pflame-ci*(1)
