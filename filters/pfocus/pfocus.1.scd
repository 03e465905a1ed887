pfocus(1)

# NAME

pfocus - select and reshape folded stacks by pattern, time or thread

# SYNOPSIS

*pfocus* [_OPTIONS_] [_FILE_...]

# DESCRIPTION

*pfocus* reads folded stacks from the files, or from standard input, applies its
options in the order given, and writes the stacks with equal ones merged. Each
option may be repeated, and sees what the earlier ones left. Input may be
compressed with gzip or zstd.

Only *--keep*, *--drop*, *--from*, *--range* and *--thread* lose weight. The
metadata's totals stay as they were, so *preport* and *pflame* can say how much was
filtered out. Both sides of a differential are changed alike.

A pattern that matches no frame gets a warning, and so does a step that leaves no
stack. Neither is a failure.

# OPTIONS

*--keep* _RE_
	Keep only the stacks with a matching frame. Given twice, it keeps the stacks
	that match both; for either, write _a|b_.

*--drop* _RE_
	Drop the stacks with a matching frame.

*--hide* _RE_
	Remove matching frames, so that their callers take their self weight and
	their callees. A stack that loses every frame becomes _[other]_.

*--only* _RE_
	Remove all other frames, so that their weight goes to the nearest caller that
	matches. Markers, such as _[off-cpu]_, stay. A stack that loses every frame
	becomes _[other]_. Given twice, it keeps the frames that match both; for
	either, write _a|b_.

*--from* _RE_
	Start each stack at its outermost match, and drop the stacks with none. An
	_[estimated]_ marker that would be cut off stays, as the root.

*--until* _RE_
	End each stack at its outermost match, which takes the weight below it.
	Stacks with no match stay whole. An _[estimated]_ marker that would be cut
	off stays, as the leaf.

*--rename* _RE_=_TEXT_
	Replace every match in a name. In _TEXT_, \\1 to \\9 stand for groups, \\0 for
	the match, and \\ quotes any other character. The argument is split at its
	last unquoted =. If the name alone matches, its module, mark and position
	stay as they are; otherwise the match may take them in. A ; becomes :, and
	a name that is left empty becomes _[unknown]_.

*--reverse*
	Put each stack's leaf at the root. Markers move with the other frames, so
	reversing twice gives the input back.

*--range* _START_,_END_
	Keep the samples from _START_ up to, but not including, _END_, in seconds on the
	report's time axis. Either may be left out. A wait keeps the part that lies in
	the range, or its whole weight if that is not a time. The axis keeps its
	origin, so a second *--range* uses the same numbers.

*--thread* _LIST_
	Keep the samples of these threads, given by id or by whole name, with commas
	between. Given twice, it keeps both lists.

	These two need stacks from *pcollapse --timeline*, and apply before the other
	options.

*-F*, *--fixed-strings*
	Take every pattern, and every _TEXT_, literally, wherever this option stands.
	A pattern then matches any frame that contains it.

; include lib/tool/manual/filter-options.scd

; include lib/tool/manual/folded-options.scd

; include lib/tool/manual/common-options.scd

# PATTERNS

A pattern is a POSIX extended regular expression over bytes, the same in every
locale, and is tried once for each distinct frame. It may match anywhere in the
frame, which can be as much as _module\`name\_[k]:file:line_, so it can select a
module or a source file. Anchors also hold at the ends of the name alone, and
before the position: _^main$_ finds _app\`main\_[i]:main.c:3_, and nothing else in
_main.c_.

Matching takes time in proportion to a name's length, unless the pattern has a
back reference. So does *--rename*, except in a name with several matches: between
them, each place where a match could start is tried by itself.

The comm is a frame like any other. In a profile of _./fib_, *--from '^fib$'* matches
it before the function *fib*(), with a warning if the metadata says that it is the
comm; *pcollapse --no-comm* leaves it out.

Markers, such as _[truncated]_, _[off-cpu]_ and _[system]_, match only a
pattern that spells out their word. *--drop truncated* drops truncated stacks, and
*--drop cat* does not.

; include lib/tool/manual/exit-status.scd

# EXAMPLES

```
$ printf 'app;main;parse;lex 5\\napp;main;parse 1\\napp;main;log;write 2\\n' > app.folded
$ pfocus --from parse app.folded
parse 1
parse;lex 5
$ pfocus --drop lex --hide '^main$' app.folded
app;log;write 2
app;parse 1
$ pfocus --until parse --rename '^(log|write)$=io' --reverse app.folded
io;io;main;app 2
parse;main;app 6
```

# SEE ALSO

*pcollapse*(1), *pthreshold*(1), *precurse*(1), *preport*(1), *pflame*(1)
