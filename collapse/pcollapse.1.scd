pcollapse(1)

# NAME

pcollapse - turn samples from prec, perf script or other profilers into folded stacks

# SYNOPSIS

*pcollapse* [_OPTIONS_] [_FILE_...]

# DESCRIPTION

*pcollapse* reads the text that *prec*, *perf script* and simpleperf's
report_sample.py print, from the files or from standard input, and writes one line
for each distinct stack, sorted bytewise:

	comm;root;caller;leaf WEIGHT

It also reads the files of other profilers; see INPUT FORMATS. Input may be compressed
with gzip or zstd. Several files are read as one profile.

A sample weighs its period, or 1 if it has none or the period is 0. Only the first
event is kept, which in *prec*'s stream is the first that it was asked for; a warning
lists the others with their counts. Where perf opens an event on each kind of core, as
in _cpu\_core/cycles/_ and _cpu\_atom/cycles/_, those are one event, _cycles_. A sample
with no frames counts under its comm.

# OPTIONS

## Choosing samples

An option that needs a field which the input lacks is an error, and so is a choice
that leaves no sample.

*--event-filter* _EVENT_
	Keep this event instead of the first. The name must match in full, with its
	modifiers: _cycles_ is not _cycles:u_. _cycles_ selects every kind of core,
	and _cpu\_atom/cycles/_ only that one. Of a recording by *prec --heap*, the default is
	_heap-peak_, or with *--timeline* or *--range*, _heap-allocated_.

*--cpu* _LIST_
	Keep samples from these CPUs, as in _0,2-3_.

*--range* _START_,_END_
	Keep samples from _START_ up to, but not including, _END_, in seconds from
	the input's first sample, or from the start of a recording by *prec --wall*,
	*--off-cpu* or *--heap*. Either may be left out: _2.5,_ or _,10_.

	A sample that covers a span of time weighs the part that lies in the range.
	Such are the waits of *prec* and of *perf record --off-cpu*, and the samples
	of the JSON formats. *--count* counts each wait that overlaps
	the range. What lies before the first sample is kept only if _START_ is left out.
	perf's totals of short waits have no time, and are refused.

## Shaping stacks

*--count*
	Weigh each sample 1, not its period. It warns of waits and of the ptrace
	sampler's samples, whose periods differ widely.

*--pid*
	Root stacks in _comm-PID_. perf prints only the thread id unless it is given
	*-F +pid*; the root is then _comm-?_, with a warning.

*--tid*
	Root stacks in _comm-PID/TID_, or _comm-?/TID_. Wins over *--pid*.

*--no-comm*
	Leave out the comm, which merges threads. With *--pid* or *--tid* the ids
	stay. A sample that is left with no frame counts under _[unknown]_.

*--by-cpu*
	Put a frame for the CPU, such as _cpu3_, before the comm.

*--skip-after* _NAME_
	In stacks that hold this function, drop its callers and the comm. The
	innermost match becomes the root. _NAME_ is a whole name, with or without its
	parameters, and without module or mark. May be repeated.

*--timeline*
	Keep each sample's time, thread and weight, in comment lines below its
	stack, for the HTML report and *pfocus --range*. The input must have times:
	samples from *prec* or *perf script*, a speedscope file whose unit is time, a
	cpuprofile, a Chrome trace, a Firefox profile, or stacks or a report made
	with this option. Without it, the times in those last two are left out.
	A format with no times that comes through *prec -i* gets a warning, and no timeline.
	Several files are aligned as by *pmerge*(1). Not with *--time-order*, since
	the times give that order too.

*--time-order*
	Do not sort: keep each thread's samples together and in order of time, for
	*pflame --flamechart*. Threads come in order of their first sample, and only
	neighbouring equal stacks are merged. This holds up to 110 bytes for each sample.

## Naming frames

With everything on, a frame is _module\`name\_[k]:file:line_. Marker frames,
such as _[truncated]_ and _[off-cpu]_, are never changed. An option that
finds no module or no position in the whole input gives a warning.

*--kernel*
	Mark with _\_[k]_ the frames of vmlinux, kernel modules, BPF programs and any
	module in brackets, _[vdso]_ included.

*--jit*
	Mark with _\_[j]_ the frames of _perf-PID.map_, _jit-PID.dump_ and _jitted-\*.so_.

*--all*
	Both *--kernel* and *--jit*.

*--mark-inlined*
	Mark inlined frames with _\_[i]_. A frame has one mark, and this one wins.

*--inline*
	Add the functions that were inlined at each frame of perf's text, from the
	binaries. See INLINED FRAMES.

*--context*
	With *--inline*, add each frame's file, without its directory, and line. A
	caller's line is that of the call.

*--modules*
	Put the module's file name and a backquote before each name. An inlined frame
	takes the module, and the kernel or JIT mark, of the frame at the same address
	that holds it.

*--srcline*
	Add the positions from *prec --lines* or *perf script -F +srcline*. What is
	not a file and a line, such as _??:0_ or _libc.so.6[2724a]_, is dropped, and
	so is a file with a colon or a semicolon in its name.

*--addrs*
	Give frames with no symbol their address: _[libc.so.6 <7f3c2a>]_.

## Other options

*--format* _NAME_
	Read every input as _perf_, _folded_, _pflame_, _opreport_, _opreport-xml_, _callgrind_,
	_pprof_, _speedscope_, _cpuprofile_, _chrome-trace_, _firefox_, _bpftrace_,
	_bcc_, _dtrace_, _gdb_, _eu-stack_ or
	_massif_, instead of detecting the format. _opreport_ takes the XML too.

*--meta*, *--no-meta*
	Write the metadata line even if the input has none, or leave it out. It
	tells *pflame* which functions are kernel, JIT or inlined code, so a graph
	shows those without marks in the names. It tells *preport* and *pgate* which
	frame is the comm, which they otherwise count as a function.

*--strict*
	Fail on a line that cannot be read, instead of skipping it with a warning.

*-n*, *--nthreads* _N_
	Read with at most _N_ threads, up to 16. The default is one for each CPU, up to
	4. The output is the same with any number. Threads share the work on samples
	with a thread id, a time and an event, which perf prints by default, and not
	under *--time-order* or *--inline*. They share the stacks, and each has its own
	names and caches of up to 45 MB.

*-v*, *--verbose*
	Say how much was read and kept.

; include lib/tool/manual/common-options.scd

# NAMES

- Blanks in a comm become _\__, and an empty comm is _[unknown]_. A _;_ in any name
  becomes _:_.
- Offsets such as _+0x1d_ are dropped. A frame with no symbol is named after its
  module, _[libc.so.6]_, or else _[unknown]_. Where *prec* knew the start of the
  function, that stays: _[libc.so.6]+0x27190_.
- A name loses its final parameter list and the qualifiers after it (_const_, _&&_,
  _noexcept_), and nothing else. _f(int)::{lambda()#1}::operator()(int) const_
  becomes _f(int)::{lambda()#1}::operator()_, and _@plt_ and _[clone .cold]_ stay.
- V8's name for a regular expression, such as _RegExp:(a+)@(b+)_, stays whole, unless
  it ends as a call does: _RegExp:a(b)_ becomes _RegExp:a_, as in stackcollapse-perf.pl.
- A Java method loses its signature, even one that was cut short. In a thread whose
  comm starts with _java_, a class with a package loses its leading _L_. The inline
  chain _a->b_ becomes _a;b\_[i]_.
- Mangled names pass through, for *pdemangle*.

# INPUT

Any selection of *perf script -F* fields is read, with or without call chains.
Frames need the field _ip_. Fields that add nothing to a stack (registers, data
addresses, instructions, branches, source code), _PERF\_RECORD\__ lines, comments
and perf's own messages are skipped. If they report lost samples, a warning says
so.

The user frames that *perf script --no-merge-callchains* prints apart, for *perf
record --call-graph fp,defer*, are joined to their samples. That needs the field
_sym_. A sample whose user frames never come is marked _[truncated]_.

The text does not say which fields it has, so *pcollapse* works that out from its
first 64 KiB and from perf's column widths. Tabs may have become spaces, and text that
has a time and an event in its headers survives the loss of all padding and of blank
lines. These cases are ambiguous:

- With no _tid_ field, a number that ends every comm is taken for one.
- Where the padding is lost and the time or the event is missing, a thread id, a
  period and an address may be taken for one another. That gets a warning, or
  is refused.
- Where there are neither headers nor tabs, only blank lines distinguish call chains from
  samples of one frame. If they leave it open, a warning says which was assumed.
- A first header with no time and no frames, whose comm does not come again, is taken
  for a title, and skipped with a warning.

A stack may have 100,000 frames, and a line 64 MiB.

# INLINED FRAMES

*--inline* reads the debug information of each frame's module, at the path in the
text, or from its separate debug file. It runs no other program. It needs the fields
_ip_, _sym_ and _dso_, and does best with _symoff_; perf prints them all by default.

perf's addresses are offsets into the file, or run-time addresses, and prec's are the
ELF file's own. The symbol and its offset show which. A caller is looked up inside
its call instruction. The added names are demangled, unless the frame's own is mangled,
within the LIMITS of *pdemangle*(1).

These frames stay as they are:

- Those that the input has expanded already. *--context* gives them their positions.
- Those of the kernel and of JIT code, and those with no symbol.
- Those of a binary that is missing or is not a regular file, or that does not have
  the frame's symbol at its address. Each such binary gets one warning. The text has no
  build ids, so a rebuild that leaves a function in its place is not noticed.

# INPUT FORMATS

Each file's format is detected from its content. The rules under NAMES apply to all but
folded stacks. An option that needs what a format lacks is an error if it chooses or
weighs samples, and otherwise a warning. Files whose units differ are not added.
A negative weight in the event that is kept is an error.

A format that states its unit as time, bytes or events gets a metadata line without
*--meta*. The line has _samples_ only if the input counts them.

Graphs and pprof and JSON files are held in memory, and may have 2 GiB. Parsed JSON
takes 10 to 20 times its size, and is refused if the machine has less. Memory also
grows with the size of an opreport or callgrind file, and of a massif tree.

A compressed file is taken for a bomb, and refused, if the text that must be held has
over 64 MiB and 256 times the file's size. The same holds if parsed JSON over 1 GiB, or a
graph's profile over 64 MiB, could reach 2,048 times that size. Unpack such a file first.

## Arcs are not stacks

*opreport -c* and plain callgrind files hold only self weights and caller-callee pairs.
A function's weight is shared among its callers in proportion to their arcs, and so on
up to a root. Self weights stay exact, but a path may never have run: if _parse_ calls
_scan_ through _dispatch_, and _render_ calls _paint_ through it, the result has
_parse;dispatch;paint_ too. So every such stack of more than one function has
_[estimated]_ after the comm, and *pflame* says so under the title.

Recursion is folded away, and each way into a cycle keeps its cost. A function that
spends more than its callers account for is a root for the rest. Each thread, CPU and
event is estimated apart, and gets at most one stack for each function and 20,000
more. Past that, light weights follow one caller whole. If the stacks would have over
5 million frames, deep ones keep their innermost 64 or more and get _[truncated]_.

## opreport

OProfile's reports, as text or as *--xml*: plain, or with *-l*, *-d* or *-c*, and with
any of *-a*, *-f*, *-g* and *-w*. Text needs its heading and its indentation, so not
*--no-header*. Weights are the report's numbers of samples. Only *-c* gives stacks;
*-l* gives one frame for each symbol, and a plain report one for each image.

The application is the comm, where the report names it; text with *-l* or *-c* names it
only if there are several. Images are modules, and one with no symbols is a frame, as
in _[libfoo.so]_, _[anon]_ and _[[vdso]]_. *--kernel* marks kallsyms, vmlinux and
_\*.ko_. *--pid*, *--tid*, *--cpu* and *--by-cpu* need a session that was separated so.
*--srcline* needs *-g*, and gives the line where each function starts. With the session
and its binaries at hand, *prec -i* knows more.

## callgrind

The files of *valgrind --tool=callgrind* and *--tool=cachegrind*, and of other profilers
that write that format. Weights are the costs of the first event, usually _Ir_, or of
the one that *--event-filter* names. They are not samples, so *--count* is an error.
The parts of a file are added up, and the program's name is the comm.

	valgrind --tool=callgrind --separate-callers=100 ./app
	pcollapse callgrind.out.1234 | pflame > flame.svg

With *--separate-callers*, a stack is exact and has no marker if its chain of callers
reaches a root. Where the limit cut the chain, the outer callers are estimated. Either
way, a function that calls itself directly is one frame. Cachegrind's files are flat.

Objects are modules, and code with no symbol is named after its object. *--srcline*
gives the leaf's line, in an inlined header if it is there. *--tid* needs
*--separate-threads=yes*, and gives Valgrind's numbers. A file whose costs do not add up
to its _totals:_ line, or that ends without one, gets a warning.

## pprof

_profile.proto_, gzipped or not, such as Go's CPU and heap profiles. *--event-filter*
picks the value by its type: _cpu_, _samples_, _inuse\_space_, _alloc\_objects_. The
default is pprof's own, the profile's preferred type or else its last, and a warning
lists the others. Time becomes ns, and samples whose value is 0 are left out.
*--count* needs a _samples_ value. Mappings are modules, and inlined frames and
positions are known. Labels are ignored, _drop\_frames_ is not applied (with a
warning), and negative values are refused.

## speedscope

Sampled and evented profiles, with time rounded to ns. Weights with no unit count
samples. In a file with several profiles, each one's name stands as the comm, and
*--event-filter* picks one by name. *--time-order*, *--srcline* and, with a unit of
time, *--range* apply. *--count* weighs each entry of a sampled profile 1.

## cpuprofile

From Chrome, *node --cpu-prof* and v8-profiler, with a list of _nodes_ or a tree under
_head_, and with _timeDeltas_ or _timestamps_. A sample weighs the ns until the next one;
a file with no times gives its hit counts. _(root)_ is left out, while _(program)_,
_(idle)_ and _(garbage collector)_ stay. The script is the module, and *--jit* marks
frames that have one. *--srcline* gives the line where the function starts, not the
line that was sampled, and turns _node:fs_ into _node/fs_. *--range* and
*--time-order* apply. On a timeline, _(idle)_ is blocked time. Chrome's heap profiles
are another format.

## Chrome traces

From DevTools, Puppeteer, Playwright or Node.js, as an object or a whole array of events.
Each CPU profile in the trace is read as a cpuprofile, under its thread's name and with
its ids; other events are ignored. Of two that overlap on one thread, the longer is kept.
The profiles need the category
_disabled-by-default-v8.cpu\_profiler_, and in Node.js 20 *--cpu-prof* too.

## Firefox profiles

The processed format, which the Firefox Profiler and samply save. The layouts of versions
49 to 75 are known. A sample weighs the profile's interval in ns, unless the file weighs
it in time or bytes. On a timeline, one that used no CPU time is blocked. Markers and
tables of allocations are ignored.

samply saves addresses, not names. They are named, with inlined functions, from the
binaries at the recorded paths. One that is missing or has another build id gets a
warning, and its frames are _[LIBRARY]_. samply's _.syms.json_ is not read.

## bpftrace

Maps of *count()* or *sum()* whose keys are stacks, in the default, perf or raw mode:

	bpftrace -e 'profile:hz:99 { @[kstack, ustack, comm] = count(); }' | pcollapse

Each map is an event, such as _@_ or _@bytes_. Maps with no stack are skipped,
unless they are chosen or there is no other. Keys that are not stacks come first, and
the first of them that is not a number is the comm. A stack that starts at one of the
kernel's entry points goes below the other, and *--kernel* marks it; otherwise the
first stack is the inner one. The text does not say what the values count, so there
is no unit. A map that is printed twice without *clear()* is counted twice.

## bcc

The default text of *profile*, *offcputime*, *offwaketime*, *wakeuptime* and
*stackcount*, in Python or from libbpf-tools. The stacks are those that the tool prints
with *-f*, without the delimiter of *-d*. *memleak* and other tools are not read.

	offcputime -p 1234 10 | pcollapse | pflame > waits.svg

The tool's first line gives the unit: samples, events, or microseconds, which become ns.
Without that line a warning says that there is no unit. The stacks of *offcputime* end
in _[off-cpu]_.
*--pid* applies to *profile* and *stackcount*, and *--tid* to *offcputime* and
*offwaketime*. *--kernel* recognises the kernel's frames by their entry point, their module
or the delimiter.

## DTrace

An aggregation of *count()* or *sum()* whose keys include *stack()*, *ustack()* or
*jstack()*:

	dtrace -n 'profile-97 { @[execname, stack(), ustack()] = count(); }' | pcollapse

Keys are ordered as for bpftrace, and there is no unit. A stack whose outermost frame is
in _vmlinux_, _unix_, _genunix_ or _kernel_ is the kernel's. The text does not name its
aggregations, so several are added up, with a warning if their keys differ in number.
Keep DTrace's blank lines and indentation: they separate stacks, and distinguish a key that is
a number from a value, and a frame with no module from a key.

## gdb

The output of _thread apply all bt_, _bt_ and _bt full_; whatever else gdb says is
skipped. Each backtrace is one sample, so joined runs make a profile. The
thread's name is the comm and its LWP the thread id. A single frame with no _Thread_
line is gdb's note of where it stopped, and is left out. A backtrace that gdb says it
cut gets _[truncated]_. Inlined frames and positions are known, and modules only for
code with no debugging information.

## eu-stack

Each thread is one sample, with no comm. *--pid* and *--tid* apply, *--modules* needs
*eu-stack -m*, and *--srcline* needs *eu-stack -s*. Symbol versions are dropped.
Its messages, if they are in the same file, mark stacks as _[truncated]_.

## massif

The peak snapshot of *valgrind --tool=massif*, in useful heap bytes: without the
allocator's overhead and the stacks. With no peak, the largest detailed snapshot is
used, with a warning. What is below massif's threshold is under _[other]_, or has
_[truncated]_ in place of its callers.

## Folded stacks

They are sorted and merged, and differentials and metadata pass through. Names stay
as they are, so of the options that shape stacks only *--skip-after* and
*--time-order* apply. *--range* applies if they have times. The same holds for the pprof,
speedscope and Firefox files of *pexport*.
Those of heaptrack, py-spy and async-profiler are read too.
Lines such as _app 123_, with no _;_ anywhere, are taken for perf's if they are
indented or repeat; *--format folded* overrides that.

## Graphs and reports of pflame

An SVG or HTML file from *pflame* holds its whole profile, which is then read as
folded stacks are: every stack, drawn or not, with the metadata, both columns of a
differential, and the order of a flame chart. *--reverse* is undone, but not *--base*.
The file may have been compressed, reformatted or pasted into a page. Several graphs
in one file are added. Other programs' graphs hold no profile, and are refused.

	pcollapse last-week.svg > base.folded

## Tested producers

The tests read real output of Go 1.26, Node.js 20, bpftrace 0.17, libbpf-tools 0.37,
gdb 13, elfutils 0.188, OProfile 1.4, Valgrind 3.19, Chromium 156 and *samply import*
0.13. *samply record*, Firefox, DevTools, v8-profiler, speedscope,
Pyroscope, Parca, async-profiler, DTrace, bcc's Python tools and later versions of
bpftrace were not run.

# METADATA

If the input has metadata, as prec's does, or with *--meta*, the output starts with
one _# pflame {...}_ line. _samples_, _weight_, _truncated_, _estimated_ and
_unnamed_ (samples whose leaf has no symbol) are counted from what was kept.
_unit_ is _ns_ for cpu-clock and task-clock, _samples_ under *--count* or without
periods, and otherwise _events_. _order_ is _time_ under *--time-order*. Where
only some samples are kept, _lost_ and the other gaps shrink in proportion. The other
keys pass through. For perf's text, _lost_ needs *perf script --show-lost-events*.
A stack that perf's own unwinder gave up on stands on _[unknown]_; it counts as
truncated, and more than 2% of those get a warning.

# COMPATIBILITY

The options of stackcollapse-perf.pl and inferno-collapse-perf keep their meanings,
and the Perl's where the two differ: events match with their modifiers. Names
from *--inline* follow the rules under NAMES. Unlike the Perl script, *pcollapse* keeps
quotes, frames that start with a parenthesis and a last sample with no blank line
after it, and it distinguishes tracepoints.

# EXIT STATUS

0 for success, 1 for failure, 2 for a usage error. When it reads a pipe,
*pcollapse* survives the first Ctrl-C, finishes its output and exits with 130.

# EXAMPLES

	prec ./app | pcollapse | pdemangle | pflame > flame.svg

	perf script | pcollapse --all --mark-inlined > app.folded

The third second, thread by thread:

	perf script -F +pid | pcollapse --tid --range 2,3 --time-order | pflame --flamechart > chart.svg

# SEE ALSO

*prec*(1), *pdemangle*(1), *precurse*(1), *pthreshold*(1), *pflame*(1), *perf-script*(1)
