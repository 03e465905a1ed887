pmerge(1)

# NAME

pmerge - sum many profiles

# SYNOPSIS

*pmerge* [_OPTIONS_] [_FILE_...]

# DESCRIPTION

*pmerge* adds up the folded stacks in the files, or in standard input, and writes
them sorted. Files may be sorted or not, and compressed with gzip or zstd.

Merging merges gives the same bytes as one merge, metadata included, so *pmerge* is
the reduce step for any batch system. Give *--label* only in the first round. If
every stack of a batch may end in a number, as _thread 12_ does, and there is no
metadata, give *--no-diff* in every round.

The metadata's counts are added. Different units are an error, and different events
get a warning. If only some files have metadata, it is dropped, with a warning, and
a later round can no longer check their unit. A file with no stack gets a warning,
but a batch with none at all fails.
Differentials are added column by column. If every file is in time order, they are
joined in the order given.

Times from *pcollapse --timeline* are aligned by the time of day, which *prec* and Firefox
profiles record. Across machines that is as exact as their clocks. Files that all lack it,
as *perf script* text does, are aligned by their timestamps, with a warning unless they
are parts of one recording. If only some files have it, or only some have times, the times
are dropped with a warning. Threads with the same ids and name become one track, unless
*--label* is given.

# OPTIONS

*--label*
	Put each file's stacks under a root frame that is the file's name as it was
	given, less a leading _./_. Standard input is _stdin_. *pfocus --rename* can
	shorten the labels.

*--files-from* _FILE_
	Also read the files named in _FILE_, after any operands. Names are separated by
	newlines or NUL bytes, and the list has no comments or indentation. _-_ as _FILE_
	is standard input. May be repeated.

; include lib/tool/manual/filter-options.scd

; include lib/tool/manual/folded-options.scd

; include lib/tool/manual/common-options.scd

# LIMITS

Files are read one at a time, and once. When the distinct stacks reach their limit in
memory, they go as a sorted run to a temporary file in *$TMPDIR*, or else _/var/tmp_ or
_/tmp_, and the runs are merged as streams. That takes up to twice as long.

The limit is 64 MiB, or 512 MiB for up to 16 files, and at most a quarter of what the
machine, the container or *ulimit* allows. The peak is up to three times the limit. So
10,000 files, of any total size, need fewer than 256 descriptors and less than 256 MB.

Temporary files have no name, and leave nothing behind. If their directory is a tmpfs,
they take memory there. The output starts once the last file has been read.

Time order is an exception: it stays in memory, at 40 bytes a line. So do stacks with
times.

; include lib/tool/manual/exit-status.scd

# EXAMPLES

A sum, and one tower for each host:

```
$ echo 'app;main 3' > a
$ echo 'app;main 4' > b
$ pmerge a b
app;main 7
$ pmerge --label a b
a;app;main 3
b;app;main 4
```

# SEE ALSO

*pcollapse*(1), *pfocus*(1), *pflame*(1)
