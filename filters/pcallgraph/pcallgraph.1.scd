pcallgraph(1)

# NAME

pcallgraph - draw the weighted call graph

# SYNOPSIS

*pcallgraph* [_OPTIONS_] [_FILE_...]

# DESCRIPTION

*pcallgraph* reads folded stacks from the files, or from standard input, and writes
their call graph in Graphviz's DOT language. Input may be compressed with gzip or
zstd.

A box is a function, with its shares of the weight as *preport*(1) counts them. More
self makes it larger, and more total redder. An arrow is a call, as wide as the
weight of the stacks that hold it. It is dashed if some of that weight passes
through functions that are not drawn. A loop is drawn only for recursion that
passes through none.

Long names are cut to their last scope and own name; where two would then look
alike, a line shows where they differ. In SVG, a tooltip has the name, up to 500
columns, and the weights in real units. The heading says how much is drawn, and what
was lost, truncated, estimated or filtered out. Of a differential, only the weights
after are drawn, with a note.

# OPTIONS

*-T*, *--format* dot|svg|png|pdf
	Anything but _dot_, the default, runs Graphviz's *dot* from *PATH*, with no
	shell. It is in the package _graphviz_.

*--max-nodes* _N_
	Draw at most _N_ functions; the default is 30, which fits a screen. Those with
	much self are preferred, and then those where heavy paths part or meet. Links
	in a chain go first. Graphviz is slow beyond a few hundred.

*--node-threshold* _PERCENT_
	Leave out functions whose total is under this share. The default is 0.5.

*--edge-threshold* _PERCENT_
	Leave out the calls under this share, and no others. Without this option,
	each function keeps its heaviest caller, and the other calls of at least 0.1%
	are added, heaviest first, up to 1.4 for each function or 40 in all, whichever
	is more.

; include lib/tool/manual/folded-options.scd

; include lib/tool/manual/common-options.scd

; include lib/tool/manual/exit-status.scd

# EXAMPLES

The whole program:

	prec ./app | pcollapse | pdemangle | pcallgraph -T svg > calls.svg

Every path to malloc:

	pfocus --keep '^malloc$' --until '^malloc$' app.folded | pcallgraph -T svg > malloc.svg

# SEE ALSO

*pcollapse*(1), *pfocus*(1), *preport*(1), *dot*(1)
