precurse(1)

# NAME

precurse - merge recursive calls in folded stacks

# SYNOPSIS

*precurse* [_OPTIONS_] [_FILE_...]

# DESCRIPTION

*precurse* reads folded stacks from the files, or from standard input, and turns
each run of frames of one function into one frame: _m;f;f;f;g_ becomes _m;f;g_.
Stacks that become equal are merged, and the total weight stays the same, on both
sides of a differential. Input may be compressed with gzip or zstd.

Two frames are of one function if they have the same name and module, whatever
their source positions, and whether or not they are marked as inlined. A kernel,
JIT or waker frame matches only its own kind. The merged frame has the mark of
the outermost call and the position of the innermost, where the stack goes on.

Names are all that *precurse* sees, so a run of _[unknown]_ is merged too. Before
*pdemangle* in a pipeline, it keeps a call from one overload to another; after
it, it merges them. A frame that the metadata counts as a comm is never merged.

# OPTIONS

*--cycles*
	Also merge repeated runs of any length, as mutual recursion leaves them:
	_m;a;b;a;b;c_ becomes _m;a;b;c_. Repeats are removed from the root
	outwards, until no run directly follows itself. A partial turn stays:
	_a;b;a;b;a_ becomes _a;b;a_.

; include lib/tool/manual/filter-options.scd

; include lib/tool/manual/folded-options.scd

; include lib/tool/manual/common-options.scd

; include lib/tool/manual/exit-status.scd

# EXAMPLES

```
$ printf 'main;sort;sort;swap 3\\nmain;sort;swap 2\\n' | precurse
main;sort;swap 5
$ echo 'main;eval;call;eval;call;add 4' | precurse --cycles
main;eval;call;add 4
```

# SEE ALSO

*pcollapse*(1), *pdemangle*(1), *pthreshold*(1), *pflame*(1)
