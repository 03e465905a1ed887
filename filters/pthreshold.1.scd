pthreshold(1)

# NAME

pthreshold - fold the light or deep parts of folded stacks into their callers

# SYNOPSIS

*pthreshold* [_OPTIONS_] [_FILE_...]

# DESCRIPTION

*pthreshold* reads folded stacks from the files, or from standard input, and cuts
off each subtree that is too light or too deep. Its weight becomes its parent's
own, so every frame that stays keeps its total. Root frames that are too light
become one frame, _[other]_. Input may be compressed with gzip or zstd.

A frame's own weight then includes what was cut from it, marker frames such as
_[truncated]_ too. Use the result for drawing, not for ranking functions by their
own time.

In a differential, a subtree stays if it reaches the minimum on either side, so
what appeared or vanished is still seen. A share is of each side's own total.

# OPTIONS

*--min* _N_[%]
	Keep subtrees that weigh at least _N_, in the profile's own unit, or _N_
	percent of the input's total. The default is 0.1%, and 0 keeps them all.
	Decimals are allowed, and the comparison is exact.

*--max-depth* _N_
	Keep at most the first _N_ frames of each stack. *--min* still applies;
	give *--min 0* to cut by depth alone.

*--drop*
	Discard each stack that would be cut, instead of shortening it. Subtrees
	are weighed before any is dropped, so a frame that stays may end up
	lighter than the minimum.

*--time-order*
	Keep the input's order and merge only neighbouring lines, for a flame
	chart. Metadata that says the stacks are in time order does the same.

*--no-meta*
	Leave out the metadata line. Otherwise it is passed on with its totals
	unchanged.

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

# EXIT STATUS

0 for success, 1 for failure, 2 for a usage error. When reading a pipe, the tool
ignores the first Ctrl-C, writes its output and exits with 130.

# EXAMPLES

```
$ printf 'app;main;work 95\\napp;main;log 3\\nsh;read 2\\n' > app.folded
$ pthreshold --min 5% app.folded
[other] 2
app;main 3
app;main;work 95
$ pthreshold --min 5% --drop app.folded
app;main;work 95
$ pthreshold --min 0 --max-depth 1 app.folded
app 98
sh 2
```

# SEE ALSO

*pcollapse*(1), *pdemangle*(1), *precurse*(1), *pflame*(1)
