preport(1)

# NAME

preport - tables of self and total weight

# SYNOPSIS

*preport* [_OPTIONS_] [_FILE_...]

# DESCRIPTION

*preport* reads folded stacks from the files, or from standard input, and prints a
row for each function. _Self_ is the weight of the stacks that end in it. _Total_ is
the weight of the stacks that hold it at all, so recursion counts once. Shares are
of the whole input. Input may be compressed with gzip or zstd.

The metadata gives the units; without it, weights are called samples. Notes above
the table say what was lost, truncated, estimated or filtered out. A
differential gives a table of changes; see DIFFERENTIALS.

On a terminal, names are shortened to fit its width, and the flat table stops at
the bottom of the screen unless *--top* or *--threshold* is given. Elsewhere every
name is whole, unless *COLUMNS* is set. Where two shortened names would look alike,
each is followed by the part in which they differ. *NO\_COLOR* turns colour off.

# OPTIONS

*--by* function|module|file|line|comm
	What a row stands for. _module_ needs *pcollapse --modules*; _file_ and _line_
	need *pcollapse --srcline*. A note gives the weight that ends in frames
	without one. A line is shown with the function that costs most on it. Where
	no comm is known, _comm_ takes the root frame.

*--sort* self|total|name
	The order of rows. The default is _self_, or _total_ under *--tree* and
	*--callers*. Ties go by the other weight, and then by name.

*--top* _N_
	Keep the _N_ heaviest rows; under *--callers*, the _N_ heaviest matches. Weight
	here is self when sorting by self, and otherwise total. In a tree it is
	always total.

*--threshold* _PERCENT_
	Leave out rows whose weight, in that same sense, is under this share. _1_ and
	_1%_ are the same. The default is 0, or 0.5 for a tree with no *--top*.

*--tree*
	Show the call tree, callers first. An only callee stands straight under its
	caller, and lines join siblings. The comm has a row, and truncated stacks
	are under _(callers unknown)_.

*--callers* _RE_
	For each matching function, show its callers above it and its callees below,
	as gprof does. The weights on those rows are the part of the called
	function's self and total that came through that call. With recursion, a
	stack can hold several such calls, so the rows may add up to more than the
	function's total. Patterns are as in *pfocus*(1). May be repeated.

*--json*, *--csv*, *--markdown*
	Write that format; see FORMATS.

; include lib/tool/manual/folded-options.scd

; include lib/tool/manual/common-options.scd

# FUNCTIONS

A function is one row whatever its line, and whether or not it was inlined or
compiled by a JIT. Functions of one name in different modules are different rows. A
kernel function keeps its _\_[k]_ only if a user function has the same name.

Markers are not functions. Weight that ends in _[off-cpu]_ is the self of the
function that waited, and no call leads across _[truncated]_. A note gives the weight
that is in no function, such as that of _[other]_. Only _[unsampled]_ and _[system]_,
which stand for a whole stack, have rows of their own.

The metadata says which frames are a comm, a CPU or a label, and those are not
functions. Without it, each root counts as a function; *pcollapse --meta* adds it, and
*pcollapse --no-comm* and *pfocus --hide* remove the comm.

# DIFFERENTIALS

Given the output of *pdelta*(1), each row has its self and total before and after,
and the change. The largest changes come first, rises and falls alike: *--sort*,
*--top* and *--threshold* go by the size of the change, and a threshold is a share of
the heavier side. In a tree, a row counts as changed as the most changed row under
it. A narrow terminal gets fewer of the columns.

If the metadata has both sides' sample counts, ~ marks a change within sampling
noise: under three standard deviations, as in *pflame*(1).

# FORMATS

JSON and CSV hold exact weights in the profile's own unit. Some JSON parsers round
integers above 2^53.

*--json* writes one object:

- _by_; and _unit_, _event_ and _command_, which are null if not known.
- _total_, the input's weight; _unattributed_, the part that is the self of no row;
  _left\_out_, the number of rows cut by *--top* and *--threshold*; and _notes_.
- _functions_, whatever *--by* says: a list of _{name, self, total}_, with _module_ if
  there is one. *--callers* adds to each the lists _callers_ and _callees_.
- Under *--tree*, _tree_ in place of _functions_: a flat list, depth first, whose rows
  also have _depth_, from 0, and _kind_: the word of *--by*, _comm_ or _gap_.

*--csv* writes the columns _name_, _self_, _total_, _self\_percent_, _total\_percent_,
_unit_ and _module_. *--tree* adds _kind_ and _depth_. *--callers* adds _kind_, which may
be _caller_ or _callee_, and _of_, the matching function. A name that a spreadsheet
would run as a formula, one that starts with =, +, - or @, gets a ' before it. Notes
go to standard error.

In a differential, _self_ and _total_ are the weights after. Each row of JSON and CSV
also has _self\_before_, _self\_change_ and _self\_verdict_, and the same for _total_. A
verdict is _grew_, _shrank_, _noise_, or _same_ for within 1%. The JSON object has the three
for its own _total_, and _normalized_, which is true if the metadata says that
*pdelta -n* scaled the weights before.

*--markdown* writes the table for people, with whole names.

Bytes that are not UTF-8 become U+FFFD, and so do control characters, except in
JSON.

; include lib/tool/manual/exit-status.scd

# EXAMPLES

```
$ printf 'main;parse;lex 5\\nmain;parse 1\\nmain;log 2\\n' | preport --callers parse
Total: 8 samples

 Self   Self%  Total  Total%  Function
    1   12.5%      6   75.0%    from main
    1   12.5%      6   75.0%  parse
    5   62.5%      5   62.5%    calls lex
```

# SEE ALSO

*pcollapse*(1), *pfocus*(1), *pcallgraph*(1), *pannotate*(1), *pflame*(1), *pdelta*(1)
