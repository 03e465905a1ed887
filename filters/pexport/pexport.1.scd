pexport(1)

# NAME

pexport - write folded stacks for pprof, speedscope, the Firefox Profiler, KCachegrind or d3-flame-graph

# SYNOPSIS

*pexport* *--format* _FORMAT_ [_OPTIONS_] [_FILE_...]

# DESCRIPTION

*pexport* reads folded stacks from the files or from standard input, and writes them
as one profile in another viewer's format. The unit comes from the metadata line;
stacks without one count samples. Names are not demangled, so put *pdemangle* first.

*pcollapse* reads the _pprof_ and _speedscope_ files back to the same bytes: the same
stacks, weights, metadata and order of time. It reads _firefox_ files too. Only
_speedscope_ and _firefox_ hold the times from *pcollapse --timeline*; the others warn.

# OPTIONS

*-f*, *--format* _FORMAT_
	_pprof_, _speedscope_, _firefox_, _callgrind_ or _json_. Required.

*--time-order*
	Keep the input's order, for speedscope's "Time Order" view. Metadata that says
	the stacks are in time order does the same. _callgrind_ and _json_ have no
	order, and always merge equal stacks.

*--diff*, *--no-diff*
	Read each line as _STACK BEFORE AFTER_, or as _STACK WEIGHT_. By default the
	input is a differential only if every line ends in two numbers. A
	differential cannot be exported.

*--strict*
	Fail on a line that cannot be read, instead of skipping it with a warning.

; include lib/tool/manual/common-options.scd

# FORMATS

A mark such as _\_[k]_ stays in the name, and a marker such as _[truncated]_ is a
frame like any other, because these formats have no place for them.

## pprof

A gzipped _profile.proto_, for *go tool pprof*, Pyroscope and Parca. It is not
written to a terminal. A frame's module becomes its mapping, and its position the
function's file and the location's line. The metadata is a comment, which
*pprof -comments* shows, and gives the period, the duration and the time of the
recording, if it has _start\_time_. By default Pyroscope refuses a profile whose time
is over an hour ago; without that key, it takes the time of the upload.

[[ *Unit*
:[ *Sample type*
|  ns
:  _cpu/nanoseconds_ for cpu-clock and task-clock, _wall/nanoseconds_ for wall-clock, or _EVENT/nanoseconds_
|  bytes
:  _inuse\_space/bytes_ for heap-peak and heap-unfreed, _alloc\_space/bytes_ for heap-allocated, or _EVENT/bytes_, or _space/bytes_
|  samples
:  _samples/count_
|  events
:  _alloc\_objects/count_ for heap-allocations, or _EVENT/count_

In _EVENT_, each character but a letter or a digit becomes an underscore, as Pyroscope
needs: _page\_faults_, _off\_cpu_, _cycles\_u_. The comment keeps the true name.

## speedscope

speedscope's own JSON, with one sampled profile in _nanoseconds_, _bytes_ or _none_.
A position becomes the frame's _file_ and _line_. The metadata is under the key
_pflame_. If a double cannot hold every weight, _exactWeights_ repeats them as text.

With times, each thread is an evented profile on the real clock, with gaps. A sample keeps
its length, and moves a little where it would overlap the one before or leave a gap of
under half a period. speedscope has one axis for both time and weight. So weights that
count samples or events are replaced by time, and with bytes the times are dropped; both
give a warning.

## firefox

Version 60 of the Firefox Profiler's processed format, with a track for each thread and
its CPU use. Frames are in the categories _User_, _Kernel_, _JIT_ and _Blocked_. The
format has no spans, so a wait is cut into samples of 1 ms, or longer ones where that
would make over 200,000. Without times, the stacks stand end to end on one track.

## callgrind

For KCachegrind and *callgrind_annotate*. The one event is named after the unit. A
module becomes the object, and a position the file and the line, so profiles from
*pcollapse --srcline* annotate source. The format has callers and callees but no
stacks, so deeper paths in its viewers are estimates. Self and inclusive costs are
exact:

- Samples do not count calls, so every call is given as made once.
- A call to a function that is already on the stack costs 0, which counts recursion
  once.
- If a function both starts some stacks and is called in others, a function _(root)_
  calls the start of every stack.
- A function is a name in one file and one object. One that has lines in several
  files, as after *prec --no-inline*, is listed once for each.
- A file that has several paths, such as _a/../x.h_ and _x.h_, goes by one of them.
- *callgrind_annotate* ignores objects. So where several have a function of one name
  and no position, its file is _??? (MODULE)_. With a position they are added up.

## json

The tree that d3-flame-graph reads. Each node has _name_, _children_ and a _value_
that includes its children's. The top node is _root_, and also has _unit_ and, under
_pflame_, any metadata. The JSON nests two levels for each frame, which some parsers
limit.

# WHAT A FORMAT CANNOT HOLD

Decimal weights
	_pprof_ and _callgrind_ hold whole numbers. All weights are multiplied by the
	least power of ten that makes them whole, with a warning, and the unit says
	so: _count/1000_ or _samplesX1000_.

Large weights
	_pprof_ refuses a total above 2^63 - 1. _speedscope_, _firefox_ and _json_ write every
	digit, and warn of a total above 2^53, which JavaScript rounds.

Invalid UTF-8
	All but _callgrind_ replace each invalid byte with U+FFFD, with a warning.

Blanks
	In _callgrind_, a name loses the blanks around it, and an empty one is _???_.

# TESTED READERS

The tests give the output to *go tool pprof*, to speedscope's JSON schema and to
*callgrind_annotate*. Pyroscope, Parca, KCachegrind and d3-flame-graph were not run.

; include lib/tool/manual/exit-status.scd

# EXAMPLES

```
prec ./app | pcollapse | pdemangle | pexport --format pprof > app.pb.gz
go tool pprof -top app.pb.gz

pcollapse --time-order perf.txt | pexport --format speedscope > app.speedscope.json

prec --lines ./app | pcollapse --srcline --modules | pdemangle |
	pexport --format callgrind > callgrind.out.app
```

# SEE ALSO

*pcollapse*(1), *pdemangle*(1), *pflame*(1), *callgrind_annotate*(1)
