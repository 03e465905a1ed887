pannotate(1)

# NAME

pannotate - print source or machine code with the cost of each line

# SYNOPSIS

*pannotate* [_OPTIONS_] [_FILE_...]

*pannotate* *--asm* [_OPTIONS_] [_FILE_...]

# DESCRIPTION

*pannotate* reads folded stacks with source positions from the files, or from
standard input, and prints the lines of each function that have a cost, with the
source around them. Functions come in order of self weight, and then of total.
Input may be compressed with gzip or zstd. To get positions, build with *-g* and run

	prec --lines ./app | pcollapse --srcline | pdemangle | pannotate

A line's _self_ is the weight of the stacks that end on it. Its _total_ adds what it
calls, with recursion counted once. An inlined function is listed on its own, and
its cost is in the total of the line that calls it. Functions, units and notes are
as in *preport*(1).

Where the source is missing, the line numbers and costs are still listed. A function
with no positions is listed only if it has self weight. A file that is too short for
the profile is pointed out; other changes since the build cannot be seen.

With *--asm*, it reads samples instead, and lists instructions; see *INSTRUCTIONS*.

# OPTIONS

*--function* _RE_
	List only the matching functions. Patterns are as in *pfocus*(1), so one may
	name a source file. Shares stay those of the whole input. May be repeated.
	With *--asm*, a pattern matches no source file, and the name of an inlined
	function selects each function that has samples in it.

*--top* _N_
	List only the first _N_ functions. With *--asm* and no *--function*, the default
	is 10.

*-C*, *--context* _N_
	Show _N_ lines or instructions before and after each that has a cost. The
	default is 3.

*--path-map* _OLD_=_NEW_
	Where a recorded path starts with the directories _OLD_, put _NEW_ in their
	place. May be repeated; the first that fits applies.

*--source-dir* _DIR_
	Also look under _DIR_: for the whole path, and then for ever shorter ends of it,
	down to the file's name. May be repeated.

*--asm*
	List instructions. The next five options go only with it.

*--objdump* _PROGRAM_
	Disassemble with GNU's objdump or LLVM's under that name or path, such as
	_mips-linux-gnu-objdump_. It runs without a shell. The default is *objdump*, and
	where that is missing or does not know the CPU, *llvm-objdump*.

*--sysroot* _DIR_
	Look for _/usr/lib/x.so_ at _DIR/usr/lib/x.so_, _DIR/lib/x.so_ and _DIR/x.so_. A
	folder from *prec --archive* will do. This machine's own files are then used
	only if the input names their build.

*--debug-dir* _DIR_
	Look for debug files in _DIR_ before _/usr/lib/debug_. May be repeated.

*--no-cache*
	Neither read nor write the cache of debug sections that it shares with *prec*(1).

*--event-filter* _EVENT_
	Use the samples of that event instead of the first.

; include lib/tool/manual/folded-options.scd

; include lib/tool/manual/common-options.scd

# INSTRUCTIONS

	prec ./app | pannotate --asm
	perf script --show-mmap-events | pannotate --asm

Functions come in order of self weight. _Self%_ is an instruction's share of the whole
profile, and _Func%_ its share of the function, as in *perf annotate*. Addresses are
the binary's own. In a profile of the heap, the instruction is the call that allocated.

A sample often lands one or a few instructions after the one that was slow, because
the CPU runs on before it takes the interrupt; this is called skid. So look just above
a hot instruction for the load, division or branch that it waited for, or record a
precise event such as _cycles:pp_ where the CPU has one.

With debug information, each source line stands above its instructions, and above a
sampled one so do the inlined calls that lead to it. *prec --lines* is not needed.

→ marks the target of a jump, and ↑ and ↓ its direction. A line from ┌ to └ encloses a
loop that has samples. Such a loop is shown whole if it has up to 32 instructions.
Otherwise, 8 or more instructions beyond the context of any sample are left out.

A stripped binary's functions are found by its unwind tables, and are named like
_[app]+0x15a0_. Without those tables, a listing starts at the first of a group of nearby
samples. Stripped 32-bit ARM code is taken for Thumb if the entry point is.

Functions of the kernel and of JIT compilers have no file to disassemble, so they are
listed with their ten hottest offsets. The files of *perf inject --jit* are disassembled,
and so is the vDSO if it is the running kernel's. To see CPython's own instructions,
record without *--python*.

# REBUILT BINARIES

A binary that is not the build that ran is refused. That is an error if it holds the first
function, and otherwise a warning, and its functions are listed with only their offsets.

prec's stream names each binary's build id, or a hash of its code if it has none, so any
rebuild that changes the code is found. So does *perf script --show-mmap-events*, after
*perf record --buildid-mmap*.

Other text of *perf script* names no build, nor does a stream that was cut short or
that an older prec wrote. The listing then has a note, and a binary is refused if:

- a sampled function is not at its address, or one of perf's samples is in the middle
  of an instruction;
- no sample in it has a name, though it has symbols at their addresses;
- it is newer than the input file, or than the time that *perf script --header* gives; or
- perf's build-id cache holds other builds at its path, and not this one.

*--sysroot* turns the last three checks off, since a copy has a time of its own. To be
certain, use *prec -i perf.data | pannotate --asm*.

# FINDING SOURCE

After *--path-map*, an absolute path is tried as it is and then under each
*--source-dir*. A relative path is tried under those, and then in the current
directory. The listing names the file that was read.

Only regular files of up to 64 MiB are read, never a FIFO or a device. Tabs are
expanded, and control characters become U+FFFD. *NO\_COLOR* turns colour off.

# WHAT IS SHOWN

A profile may be someone else's, and could name a key or a password file. So a file
is withheld, with a warning, unless both of these hold once links are followed:

- It is named like source code: it has the extension of a programming language, such
  as _.c_, _.rs_ or _.py_, or has none and is under a directory called _include_.
  Shell scripts, settings and names that start with a dot are not.
- Its mode lets all users read it; or it is under the current directory, a
  *--source-dir*, or the _NEW_ of a *--path-map*.

A file that is itself the _NEW_ of a map, as in *--path-map gen.tmpl=gen.tmpl*, is
always shown. Source code can hold secrets too: before passing on what was made from
another's profile, see which files it names with *preport --by file*.

; include lib/tool/manual/exit-status.scd

# EXAMPLES

A program that was built in _/build/app_, with its source in the current directory:

	pannotate --path-map /build/app=. --function '^parse' lines.folded

One function of a recording from an ARM board:

	prec -i board.data --sysroot root > samples
	pannotate --asm --sysroot root --objdump llvm-objdump --function '^decode$' samples

# SEE ALSO

*prec*(1), *pcollapse*(1), *preport*(1), *pfocus*(1), *objdump*(1)
