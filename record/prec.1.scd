prec(1)

# NAME

prec - record a program's stacks, or read a saved profile

# SYNOPSIS

*prec* [_OPTIONS_] [*--*] _COMMAND_...

*prec* [_OPTIONS_] *-p* _PID_ | *-t* _TID_ | *-a* | *-C* _CPUS_ [_COMMAND_...]

*prec* [_OPTIONS_] *--heap* [*--*] _COMMAND_...

*prec* [_OPTIONS_] *-i* _PATH_

*prec* *--doctor* [_PROGRAM_]

# DESCRIPTION

*prec* runs a command and samples it, with all its threads and children, at a
fixed rate of CPU time. It unwinds and names the stacks while the command runs,
and needs no frame pointers. It can also sample what is running already. With *-i* it
reads a profile that *--raw* or another tool saved.

The output is the text that *perf script --header* prints, with mangled names.
*pcollapse*(1) turns it into folded stacks.

The command keeps its standard input. Its standard output goes to standard
error, unless *-o* frees the pipe. Recording ends when the command does; its
children are not waited for.

On a terminal, a status line shows the time, the samples and the losses, except
while the command is printing or reading single keys there, and in the background.

At the end, a line on standard error gives the number of samples and the shares
that were lost, truncated and unnamed. Where a share is large, a second line
names the module, the cause and the remedy. The output's last line holds the same
figures as metadata.

A stack whose walk stopped before its root has *[truncated]* as its outermost
frame. A sample is unnamed if its innermost frame has no name.

The weights add up to the CPU time that *time*(1) reports; time with no stack is
*[unsampled]* or *[system]*.

# TARGETS

With *-p*, *-t*, *-a* or *-C*, a command is not what is sampled: recording lasts as
long as it runs. Without one, recording lasts until the target ends, *-d* is up or
a signal comes. The target runs on afterwards.

*-p*, *--pid* _PID_[,_PID_]
	Sample running processes, with their threads, their children and the children
	of those, whether they exist already or start later. It takes a file
	descriptor for each thread, CPU and event. Recording ends when the named
	processes have ended.

*--no-children*
	With *-p*, leave out the children that the processes have already. Those that
	they start from now on are still sampled.

*-t*, *--tid* _TID_[,_TID_]
	Sample these threads alone.

*-a*, *--all-cpus*
	Sample every process, and the idle task as _swapper_. It needs root,
	*CAP_PERFMON*, or _kernel.perf_event_paranoid_ at 0 or less.

*-C*, *--cpu* _CPUS_
	Sample only on these CPUs, such as _0,2-5_. Without *-p* or *-t* it implies *-a*.

*-d*, *--duration* _SECONDS_
	Stop sampling after that long. A command runs on, and *prec* waits for it.

*--start-after* _SECONDS_
	Wait that long before sampling. *-d* counts from then.

# RECORDING

*-F*, *--freq* _HZ_
	Samples for each second of CPU time, 997 by default, or *max* for the
	kernel's limit.

*--wall*
	Sample blocked time as well as running time, as the event *wall-clock*. A
	blocked stack has *[off-cpu]* as its innermost frame, and root sees the
	kernel's frames before that. Blocked threads are read through _/proc_ about
	*-F* times a second, at most 10,000, and are never interrupted. One sample
	stands for a whole wait, or for a second of it. Time spent waiting for a CPU
	is in the summary and the metadata, and not in the stacks.

	With *-p* and *-t* it needs the right to trace the process. It cannot go with
	*-e*, *-c*, *-a* or *-C*.

*--off-cpu*
	The same, with only the blocked time, as the event *off-cpu*.

*--sampler* *auto*|*perf*|*ptrace*
	*auto*, the default, uses perf events, and where they are denied says so and
	uses *ptrace*(2). See *TRACING*.

*--deep*
	Take each stack whole, up to 100,000 frames, across signal stacks too. It
	samples with ptrace.

*--python*
	Show each call of a Python function as a frame, _py::FUNCTION:FILE_, among
	the native ones. It reads CPython 3.9 or later from outside, and samples
	with ptrace. A wait for the GIL has a frame _[GIL]_. It cannot go with *-a*,
	*-e*, *--heap* or *--raw*.

*--call-graph* *dwarf*[,_SIZE_]
	The default. Copy the registers and _SIZE_ bytes of stack with each sample,
	and unwind them by the binaries' call-frame information. The default size is
	65528, the kernel's limit, or a 32nd of a CPU's buffer where the allowance
	of locked memory holds that under 2 MiB. Under ptrace it is the whole stack.

*--call-graph* *fp*[,_DEPTH_]
	Let the kernel follow frame pointers, for at most _DEPTH_ frames or
	_kernel.perf_event_max_stack_. Code built without them loses its callers,
	with no sign of that.

*--call-graph* *lbr*
	Take the calls from the CPU's last branch records, as Intel's have since Haswell.
	That needs no frame pointers and copies no stack, but holds only 16 or 32 calls.
	The default event is then _cycles_. It has not been run on a real PMU.

*--call-graph* *none*
	Take only the sampled address.

*-g*
	Accepted for perf's users, and ignored: stacks are taken already.

*--unwinder* *rules*|*libunwind*
	*rules*, the default, keeps a rule for each address. *libunwind* is a slower
	cross-check on the same copies; it steps only x86-64 code that is in _.eh_frame_,
	on x86-64, and leaves the rest to the rules. It applies to *-i* too. A *prec* that was built without
	libunwind-dev, which conflicts with libc++-dev, has only *rules*.

# EVENTS

*-e*, *--event* _EVENT_[,_EVENT_]
	Sample these in place of CPU time. It may be repeated. A sample weighs the
	events since the one before. *pcollapse*(1) and *--folded* keep the event that
	is named first. An _EVENT_ is one of:

	- a hardware, cache or software event of perf's, such as _cycles_,
	  _LLC-load-misses_ or _page-faults_, or one that a PMU names in sysfs
	- a raw code, as in _r01c2_ or _cpu/event=0xc2,umask=1/_
	- a tracepoint, such as _sched:sched\_switch_, which may have wildcards
	- OProfile's _NAME_:_COUNT_[:_UNITMASK_[:_KERNEL_[:_USER_]]], with its common
	  names, such as _CPU\_CLK\_UNHALTED:100000_

	All but the last take *period=*, *freq=* and *name=* between slashes, and then
	modifiers after a colon: *u* for user code, *k* for the kernel, *h* for the
	hypervisor, *p* up to three times for precision, and *P* for the most there is.

	An event's own period or frequency overrides *-c* and *-F*. There are no groups
	in braces, and no names from perf's tables for each CPU model. Tracepoints need
	root and tracefs. A precision that the CPU lacks is an error. A user who may not
	sample the kernel gets *:u* added, so a kernel-only event such as _cs_ is an
	error. Guests' code is left out where the PMU can.

	On a hybrid CPU, an event opens on each kind of core, where a raw code may mean
	different things; _cpu\_core/cycles/_ picks one. Without a PMU or under ptrace,
	_cycles_ becomes _cpu-clock_ and loses its period, with a note, and other hardware
	events are errors. Under ptrace, *:u* has no effect.

*-c*, *--count* _PERIOD_
	Take a sample every _PERIOD_ events, in place of *-F*. For a clock it is in
	nanoseconds. For tracepoints the default is 1.

*--stat*
	Also print a table of counters on standard error, even under *-q*: time, context
	switches, migrations, page faults and each *-e*, which then need not be one that
	can be sampled. Misses are shown as shares of accesses, and counters that had to
	take turns are scaled. Rates are for each second of the first row's time.

	Where perf events cannot count a row, rusage does, which has only the children that
	were waited for. With a target or a part of a run, _/proc_ does, in steps of 10 ms;
	except under *-a*, it misses new children and a task's last moments. Threads born
	while counters are opened may be left out, and *prec* says how many.

*--list-events*
	List the events that this user can open on this machine, and exit. Only one
	tracepoint is tried, since each takes tens of milliseconds to close.

## OProfile's event names

These stand for the kernel's closest event, unless sysfs has the name itself. Their
unit mask must be 0 or the usual one. With a raw event, the mask goes into bits 8 to 15.

```
cycles            CPU_CLK_UNHALTED CPU_CYCLES CYCLES GLOBAL_POWER_EVENTS
ref-cycles        UNHALTED_REFERENCE_CYCLES
instructions      INST_RETIRED RETIRED_INSTRUCTIONS INSTRUCTIONS
branches          BR_INST_RETIRED RETIRED_BRANCH_INSTRUCTIONS BR_PRED
branch-misses     BR_MISS_PRED_RETIRED BR_MIS_PRED
                  RETIRED_MISPREDICTED_BRANCH_INSTRUCTIONS
cache-references  LLC_REFS DATA_CACHE_ACCESSES L1D_CACHE
cache-misses      LLC_MISSES DATA_CACHE_MISSES L1D_CACHE_REFILL
```

# THE HEAP

*--heap*
	Sample the command's allocations in place of its CPU time. It needs no root,
	no perf events and no rebuild. It sees the malloc family, C++'s *new* and
	Rust's default allocator, over glibc's allocator or a jemalloc, tcmalloc or
	mimalloc that is loaded dynamically. Sizes are those that were asked for.

*--heap-interval* _BYTES_
	The mean distance between samples, up to 1073741824. 1 records every
	allocation exactly. It implies *--heap*. By default the first 1,024
	allocations are exact, and the distance then grows with the heap and with the
	rate of allocation. Blocks much larger than the distance are always exact.

One recording has four events. Choose with *pcollapse --event-filter*.

*heap-peak*
	Bytes in use at the process's peak. It is the default, and what *--folded* gives.

*heap-unfreed*
	Bytes in use when the process ended, or when *-d* or a signal stopped the
	recording. That includes what libraries keep on purpose, such as stdio's buffers.

*heap-allocated*, *heap-allocations*
	All bytes allocated, and the number of blocks. *realloc*() frees one block and
	allocates another.

The summary gives each total, with two standard deviations of sampling error
after *±*, and the peak resident size. Memory from *mmap*(), a garbage collector
or an allocator's own functions, such as *mallocx*(), shows only in the latter. So do
up to 10 MiB of *prec*'s own. For a process that is killed, other than the command
itself, the resident size may be 50 ms old.

Every process counts its own blocks and has its own peak, and the totals are sums.
Blocks from before a *fork*() stay the parent's. *exec*() frees all blocks. The
figures are right up to a crash, *\_exit*() or SIGKILL. With *--start-after*, only
later blocks count, which leaves out a server's start.

*prec* refuses a command that is static, setuid, built with ASan or TSan, for another
word size or musl, or that defines *malloc*() itself. Of a Go program it sees only the C
code. The summary names a later program that could not be recorded, unless
*posix\_spawn*() started it. *--heap* cannot go with *-p*, *-t*, *-a*, *-C*, *--raw*,
*--wall*, *--off-cpu*, *-e*, *-F*, *-c*, *--sampler* or *--call-graph*.

The command gets two variables, *LD_PRELOAD* and *PFLAME_HEAP*, and no descriptor or
thread. If *prec* dies, it runs on unrecorded. If *prec* is slow or stopped, it waits,
so that nothing is lost. These differences remain:

- A 32-bit child, or one in another root directory, gets a warning from its loader.
- A seccomp filter must allow the library's system calls, such as *futex*, *mremap* and *prctl*.
- A plugin's own *operator new* gives way to the standard one, as it does in any C++ program.

Stacks are whole up to 64 MiB. Of a coroutine's stack or a *sigaltstack*, 64 KiB are
read. Those stacks, and those through generated code or signal handlers, are copied
each time, which makes exact recording slower. In exact recording, threads take turns.

# NAMES

*--no-inline*
	Leave out inlined functions, which need debug information (*-g*).

*--lines*
	Add each frame's source file, with its whole path, and line, as
	*perf script -F+srcline* does. *pcollapse --srcline* keeps them. A path stays
	relative where the build hid its directory, as distributions do.

*--debug-dir* _DIR_
	Look for debug files and kernel modules in _DIR_ before _/usr/lib/debug_, by
	build id and by debug link. It may be repeated.

*--no-cache*
	Neither read nor write the cache. It keeps the decompressed debug sections of
	binaries that have over 4 MiB of them, and the running kernel's symbols, up to
	4 GiB in all. The output is the same without it.

*--debuginfod*
	Fetch what is not found here from the servers in *DEBUGINFOD_URLS*. Nothing
	else uses the network. It needs libdebuginfod.

# GENERATED CODE

A JIT compiler's code is named from _/tmp/perf-PID.map_ and from the _jit-PID.dump_
that the process has mapped, live and with *-i*. A dump's names go by the time of
each sample, and it gives lines for *--lines* too. Code with no name is _[anon]_.

The runtimes' flags and the search paths are in _docs/jit.md_.

Samples wait, in order, for names that may still come. After a signal, *prec* gives
a command five seconds to exit and write them. After *-d*, it waits for a JVM that
it started with *-XX:+DumpPerfMapAtExit*.

# RECORD HERE, ANALYSE THERE

*--raw*
	Save the samples as compressed perf.data, without unwinding or naming them.
	*prec -i* gives the stacks of a live run from it, with any target, sampler
	and event, *--deep* and *--wall* included. *perf*(1) reads it too, and sees
	64 KiB of each stack at most. It holds stack memory, so the file's mode is
	0600. It may go to a pipe, and then lacks the kernel's symbols; a terminal is
	refused.

*--archive* _DIR_
	Copy what names the profile's frames into _DIR_, for *--sysroot*: binaries,
	debug files, perf maps, jitdumps, the vDSO and the kernel's symbols. It goes
	with a live run, *--raw* and *-i*. _DIR_ is made if need be, links in it are
	not followed, and only the owner may read the copies.

*--full-command*
	Keep the whole command line in the profile. By default it has the program and
	the arguments that name existing files, with … for the rest, as in
	_python3 app.py …_; and with *-i*, only the program. Arguments often hold
	passwords, and every graph and export shows the command.

*make static* builds a *prec* that needs no libraries, and records only with
*--raw*.

# SAVED PROFILES

*-i*, *--input* _PATH_
	Read perf.data, an OProfile session directory, an *oparchive* tree,
	_operf.data_, _gmon.out_, a gperftools CPU or heap profile, or a jemalloc
	dump. A heap's default event is then _heap-unfreed_. The format is
	detected, and a file may be compressed with gzip or zstd. *-* is standard
	input.

*--exe* _PROGRAM_
	The program that a _gmon.out_ belongs to.

*--sysroot* _DIR_, *--symfs* _DIR_
	Look for _/usr/lib/x.so_ at _DIR/usr/lib/x.so_, _DIR/lib/x.so_ and
	_DIR/x.so_. This machine's own files are then used only if their build ids
	match. The kernel's files that *--archive* left there are used unless
	*--kallsyms* or *--vmlinux* is given.

*--kallsyms* _FILE_
	A copy of the recorded machine's _/proc/kallsyms_, made by root.

*--vmlinux* _FILE_
	The recorded kernel's image. With debug information, it gives inlined frames
	and lines too.

A binary of another build is refused, and one that is missing is reported once.
A killed or cut file gives what it has, with a warning. A damaged one gives the
samples before the damage on standard output, and an error with the offset.

The output has a record for each sample, so a profile of counts is refused above
100 million samples. An _operf.data_ file has no names for a CPU's own events,
which appear by their code, as in _r76_.

# OUTPUT

*-o*, *--output* _FILE_
	Write to _FILE_, which is replaced only once the output is whole. In the
	name, *%h* is the host's name, *%%* a percent sign, and *%p* the id of the
	first process of *-p* or *-t*, or else the command's, or else prec's own. Without *-o* or
	*--folded*, *prec* does not record to a terminal.

*--commands*
	Name every thread after its process's command, such as _cc1plus parser.cc_: the
	program, and one argument that names an existing file. That is the first source
	file or script, or else the first relative path, or else the first absolute one
	that is not temporary. Directories are added to a name such as _main.c_, and to
	one that another file has been given.

	The arguments are read from _/proc_, so a process that ends within a few
	milliseconds may keep the kernel's name.

*--folded*
	Write folded stacks, once the recording or the saved profile ends. They equal
	those of *prec | pcollapse*, or with *--lines*, of *pcollapse --srcline*. Memory
	grows with the distinct stacks, and not with time. It keeps only the first event,
	and cannot go with *--raw*.

*-q*, *--quiet*
	Print nothing but errors.

*-h*, *--help*
	Show a summary of the options.

*-V*, *--version*
	Show the version.

# SIGNALS

The command gets each signal once. One from the terminal, or for the whole process
group or cgroup, reaches it directly. One for *prec* alone is passed on within a tenth
of a second, except SIGKILL, SIGSTOP and SIGBUS. To distinguish these, *prec* keeps an
idle process, _pflame-witness_, beside it. Ctrl-Z stops *prec* once the command has stopped.

On SIGINT, SIGTERM or SIGHUP, *prec* also stops recording, finishes its output and
waits for the command. A second SIGINT aborts *prec*. Other signals leave it recording.

The profile is marked as partial if a signal kills the command, or if SIGTERM or SIGHUP
comes before the command or *-d* ends. Every view shows the mark, and *pgate*(1) gives
no verdict. To end a recording on purpose, use SIGINT or *-d*. With *-p* or *-a*, *prec*
does not know how the target ended.

With *-i* on a pipe, *prec* ignores the first SIGINT and reads to the end; on SIGTERM
or SIGHUP it finishes with what it has read.

If the reader of the output goes away, *prec* stops sampling and lets the command
finish.

# THE DOCTOR

*--doctor* [_PROGRAM_]
	Record nothing, and say what this machine allows this user: perf events,
	_perf_event_paranoid_, _kptr_restrict_, locked memory, seccomp, ptrace and the
	PMU. With _PROGRAM_, add its unwind tables, symbols and debug files, those of
	its libraries, and what tracing would do to it. A script stands for its
	interpreter, and *--debug-dir* applies.

	Each line is marked *ok*, *note* (not needed for a plain profile), *warn* (it will
	have gaps) or *FAIL* (it will not work), and has its fix below it.
	Nothing is changed, and _PROGRAM_ is not run. The exit status is 0 whatever
	the findings, and 125 if _PROGRAM_ is not found.

# PERMISSIONS

[[ *kernel.perf_event_paranoid*
:[ *What an ordinary user gets*
|  1 or less
:  User and kernel frames, as root does
|  2
:  User code only. Time in the kernel is drawn as *[system]*.
|  3 or more
:  The ptrace sampler. For perf events, set it to 2.

For perf events, a container needs *--cap-add PERFMON*, or a seccomp profile that allows
*perf_event_open*(2).

# TRACING

The ptrace sampler stops each running thread for some tens of microseconds, and
copies its registers and stack. A sample weighs the thread's CPU time since its
last one. Time in the kernel goes to the user code that caused it. It takes at
most 10,000 samples a second, and fewer of stacks that are slow to copy.

It cannot obey *-a*, *-C* without *-p* or *-t*, or *-e* with other events than
the clock. A second process, *pflame-tracer*, does the tracing. If that or *prec*
is killed, the target runs on. Send SIGKILL to *prec* rather than to the tracer, which
may be in the middle of finishing a write.

Tracing has costs. *prec* warns of the first three before the program runs:

- Setuid, setgid and file capabilities are ignored, unless *prec* runs as root.
- LeakSanitizer cannot run in a traced process. *prec* watches such a program's
  system calls and detaches when a leak check starts, so the check works.
  *LSAN_OPTIONS=detect_leaks=0* avoids that cost.
- A thread has only one tracer. The children of a program that uses ptrace are
  not sampled, and no debugger can attach during the recording.
- A stop, or a signal that the program ignores, can end a system call early. On
  x86-64 *prec* resumes the same call, with the bytes or the time that are left.
  The exceptions are in _docs/samplers.md_.

# ENVIRONMENT

*DEBUGINFOD_URLS*
	The servers for *--debuginfod*.

*PERF_BUILDID_DIR*
	perf's cache of binaries, _~/.debug_ by default, which *-i* searches.

*TMPDIR*
	Where *-i* keeps a nameless copy of a compressed or piped file that must be
	read out of order; _/var/tmp_ by default. *perf record -o -* needs none.
	Samples that wait for the names of generated code go there too, beyond 8 MiB.

	*--heap* writes its library to _pflame-UID_ there, or else in _/tmp_ or _/dev/shm_.
	The file stays, since children may start after *prec* has ended.

*XDG_CACHE_HOME*
	The cache is _pflame_ in this directory, _~/.cache_ by default.

# EXIT STATUS

The command's own, or 128 + _N_ if signal _N_ ended it. 125 for a failure or a
usage error of *prec* itself, 126 if the command cannot be run, and 127 if it is
not found. With no command: 0 or 125. With *-i*: the same, or 128 + _N_ if signal
_N_ ended the reading of a pipe.

# EXAMPLES

```
prec ./app | pcollapse | pdemangle | pflame > flame.svg
prec --folded -p 1200 -d 600 | pdemangle | pflame > flame.svg
prec -F 4999 --lines -o app.txt ./app input.dat
prec --heap ./app | pcollapse | pdemangle | pflame > peak.svg
mpirun -n 8 prec -o 'rank.%h.%p.txt' ./solver
prec -i perf.data | pcollapse | pdemangle | pflame > flame.svg
perf record -o - -g ./app | prec -i - | pcollapse | pflame > flame.svg
prec --raw -o app.data --archive files ./app
prec -i app.data --sysroot files | pcollapse | pflame > flame.svg
prec -i oprofile_data --sysroot ~/board | pcollapse | pflame > flame.svg
```

# SEE ALSO

*pflame-run*(1), *pcollapse*(1), *pdemangle*(1), *pflame*(1), *perf_event_open*(2)
