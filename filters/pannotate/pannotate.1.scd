pannotate(1)

# NAME

pannotate - print source with the cost of each line

# SYNOPSIS

*pannotate* [_OPTIONS_] [_FILE_...]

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

# OPTIONS

*--function* _RE_
	List only the matching functions. Patterns are as in *pfocus*(1), so one may
	name a source file. Shares stay those of the whole input. May be repeated.

*--top* _N_
	List only the first _N_ functions.

*-C*, *--context* _N_
	Show _N_ lines before and after each line that has a cost. The default is 3.

*--path-map* _OLD_=_NEW_
	Where a recorded path starts with the directories _OLD_, put _NEW_ in their
	place. May be repeated; the first that fits applies.

*--source-dir* _DIR_
	Also look under _DIR_: for the whole path, and then for ever shorter ends of it,
	down to the file's name. May be repeated.

*--diff*, *--no-diff*
	Read each line as _STACK BEFORE AFTER_, or as _STACK WEIGHT_. By default
	the input is a differential only if every line ends in two numbers.

*--strict*
	Fail on a line that cannot be read, instead of skipping it with a warning.

*-o*, *--output* _FILE_
	Write to _FILE_, which is replaced only once the output is whole.

*-q*, *--quiet*
	Print nothing but errors.

*-h*, *--help*
	Show a summary of the options.

*-V*, *--version*
	Show the version.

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

# EXIT STATUS

0 for success, 1 for failure, 2 for a usage error. When reading a pipe, the tool
ignores the first Ctrl-C, writes its output and exits with 130.

# EXAMPLES

A program that was built in _/build/app_, with its source in the current directory:

	pannotate --path-map /build/app=. --function '^parse' lines.folded

# SEE ALSO

*prec*(1), *pcollapse*(1), *preport*(1), *pfocus*(1)
