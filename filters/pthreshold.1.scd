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

; include lib/tool/manual/filter-options.scd

; include lib/tool/manual/folded-options.scd

; include lib/tool/manual/common-options.scd

; include lib/tool/manual/exit-status.scd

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
