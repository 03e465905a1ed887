pflame(1)

# NAME

pflame - draw folded stacks as a flame graph

# SYNOPSIS

*pflame* [_OPTIONS_] [_FILE_...] > _flame.svg_

*pflame* [_OPTIONS_] [_FILE_...] *-o* _report.html_

# DESCRIPTION

*pflame* reads folded stacks from the files, or from standard input, and writes
one self-contained SVG. Input may be in any order, and compressed with gzip or
zstd. If the output is a terminal, it gets the graph in text; see IN A TERMINAL.
For a page to explore the profile in, see THE HTML REPORT. *pcollapse* reads the
stacks back from either file.

Each box is a frame, lying on its caller, and as wide as the weight of the
stacks that run through it. The picture is complete without scripts: boxes have
labels, and tooltips such as "parse (1.21 s, 1,203 samples, 34.2%)". In a
browser it also follows the window's width, and can be zoomed and searched; press
*?* there for the keys. The whole profile is embedded, so frames that are not
drawn can still be found.

Boxes under a pixel wide are drawn together, in faint grey. Thin towers that
would push the wide frames off a screen 800 pixels high are cut, and marked with
saw teeth. A name that does not fit loses its template arguments and scopes
before the function's own name.

The metadata line gives the units, the sample counts and the subtitle. A note
under the title says when much was lost, truncated, estimated, unnamed, unseen or
filtered out. Without metadata, weights are called samples.

*pflame* takes every option of flamegraph.pl and inferno-flamegraph. Where the
two differ, as in *--minwidth* and *--flamechart*, it follows flamegraph.pl.
Long options may be abbreviated, and the graph's own may have a single dash.

# OPTIONS

## What is drawn

*--sort* name|weight
	The order of a frame's callees, from the left: by name (the default), or
	heaviest first.

*--reverse*
	Merge stacks from their leaves, to show who calls the busy functions.

*-i*, *--inverted*
	Put the root on top: an icicle graph. Merging does not change.

*--flamechart*
	Keep the input's order, first line on the left, and merge only neighbours.
	The axis is cumulative weight. Use it with *pcollapse --time-order*, whose
	output is otherwise merged like any other, except in the HTML report.
	Stacks from *pcollapse --timeline* are put in that order by their times.
	*--sort* has no effect.

*--base* _NAME_
	Keep only the stacks that have a frame of this name, and start each at its
	innermost such frame. The name may leave out a module, a mark and a source
	position. May be repeated. An _[estimated]_ marker stays.

*--minwidth* _N_[%]
	Leave out boxes under _N_ pixels, or _N_% of the width, with no grey in
	their place. They appear on zooming in, and searches count them.

*--full-height*
	Cut no tower. Without this, wide frames too are cut above 400 rows.

*--total* _WEIGHT_
	Make this weight the whole width, to draw several graphs to one scale. It
	is ignored, with a warning, if the stacks weigh more.

*--diff*, *--no-diff*
	Say whether lines are "STACK BEFORE AFTER". By default they are if every
	line has two numbers. See DIFFERENTIALS.

*--negate*
	Take a differential's first column for the run after: hues and signs are
	swapped, and so are new and removed. Widths still come from the second
	column, so *pdelta* _NEW OLD_ | *pflame --negate* shows a change at the old
	widths.

*--strict*
	Fail on a line that cannot be read, instead of skipping it.

## Words and numbers

*--title* _TEXT_
	The default is Flame Graph, Icicle Graph, Flame Chart or Differential.

*--subtitle* _TEXT_
	The default is the profiled command. With this option, the command is left
	out of the embedded profile too. An empty text leaves no subtitle.

*--countname* _TEXT_
	Show weights as plain numbers with this word, whatever the metadata says.

*--factor* _NUMBER_
	Multiply the weights that are shown.

*--nametype* _TEXT_
	What the details line starts with. The default is "Function:".

*--notes* _TEXT_
	Put a comment in the XML. There, "--" becomes "- -".

*--nameattr* _FILE_
	Give attributes to the boxes of some frames. Each line is a name and then
	_KEY_=_VALUE_ fields, all separated by tabs, or all by spaces. The keys are *id*, *class*,
	*title* (the tooltip), *href* (which makes the box a link), *target*
	(\_top by default), and *g_extra* and *a_extra*, which hold further
	attributes as name="value" pairs.

## Sizes

*--width* _N_
	Fix the width, in pixels. Otherwise it follows the browser's window, and is
	1200 where no script runs. For text, it is in columns.

*--height* _PIXELS_
	The height of a row. The default is 16, or as little as 13 if that brings
	all the wide frames onto the first screen.

*--fonttype* _FAMILY_
	A CSS font family. The default is monospaced.

*--fontsize* _PIXELS_
	The default is 12, and less in rows under 15 pixels high. Given this but
	not *--height*, rows grow to hold the labels.

*--fontwidth* _RATIO_
	A character's width, divided by the font's size. The default is 0.61. In
	the static picture, labels in a wider font can overflow.

*--truncate-text-right*
	Cut labels on the right, instead of keeping the function's own name.

## Colours

A _COLOR_ is #rrggbb.

*--theme* auto|light|dark
	By default the picture follows the reader's system, in an <img> too.

*-c*, *--colors* _PALETTE_
	Also spelled *--color*. In every palette, a name always has the same
	colour, markers are grey, and _[off-cpu]_ is sky blue.

[[ *Palette*
:< *Colours*
|  default
:  Pale for inlined frames, green for JIT, violet for kernel, teal for wakers, pink for Python, brown for unnamed, orange for other functions; with a legend. The kinds come from marks or from the metadata. In a profile of memory, functions are green and JIT frames yellow.
|  hot, mem, io, wakeup
:  Red to yellow; greens; blues; aqua
|  chain
:  Blue, and aqua for wakers, which follow a "--" frame
|  java
:  Green for Java, aqua for inlined, yellow for C++, orange for kernel, red for the rest
|  js
:  Green for scripts, aqua for built-ins; the rest as for java
|  perl
:  Green for Perl; the rest as for java
|  python
:  Yellow for the standard library, aqua for site-packages, red for the rest
|  rust
:  Orange for the standard library, aqua for other Rust, yellow for the rest
|  red, green, blue, aqua, yellow, purple, orange
:  Shades of that colour

*--bgcolors* yellow|blue|green|grey|_COLOR_
	A gradient or a flat background. Unless *--theme* is light or dark, the
	text suits it. Each palette but the default has a gradient of its own, in
	the light theme.

*--hash*
	Take a name's shade from its first and last three characters, so that
	similar names look alike.

*--random*
	Give names other shades on each run.

*--cp*
	Keep colours across graphs: take them from _./palette.map_, and add new
	names to it, as lines of "name->rgb(r,g,b)". A title and # comments stay, at
	its top.

*--colordiffusion*
	Make wider boxes redder, whatever their names.

*--search-color* _COLOR_, *--stroke-color* _COLOR_|none, *--uicolor* _COLOR_
	The colour of matches, of an outline around each box, and of the text
	around the graph.

## The file

*-o*, *--output* _FILE_
	Write to the file, replacing it once the output is whole.

*--format* svg|html|text
	The default is _html_ if the name after *-o* ends in .html or .htm, _text_ on
	a terminal, and otherwise _svg_.

*--source*
	Embed in the HTML report the source lines within 6 of each position in the
	profile, from *prec --lines* and *pcollapse --srcline*. No source is read
	without this. A file that is not found gets a warning. So does one that is
	withheld, as not source code or as private: see WHAT IS SHOWN in *pannotate*(1).

*--source-dir* _DIR_, *--path-map* _OLD_=_NEW_
	With *--source*, where to look; as in *pannotate*(1). May be repeated.

*--no-javascript*
	Leave out the viewer. The profile is still embedded.

*--pretty-xml*
	Put each part of a box on a line of its own.

*--encoding* _NAME_
	Declare this encoding, which must extend ASCII, and read in it all names,
	source code and the text of options. The default is UTF-8. Bytes that are
	not valid in the encoding are shown as U+FFFD.

*-q*, *--quiet*
	Print nothing but errors.

*-h*, *--help*, *-V*, *--version*
	Show a summary, or the version.

*--deterministic*, *--no-sort*, *-v*, *--verbose*
	Accepted, and change nothing.

# DIFFERENTIALS

Given the output of *pdelta*(1), *pflame* colours each frame by the change in its
total weight: orange for more and blue for less, deepest from a doubling or a
halving. A change within 1% is grey. So is one within sampling noise, three
standard deviations, if the metadata has both sides' sample counts. The options
for palettes have no effect. Tooltips give the change in the total and in the
frame's own weight.

New frames have an outline. Removed paths are hatched, and as wide as they were.
Any other box is as wide as its weight after, plus the removed paths on it. A
note names the largest frame that has all but vanished, and so is thin.

# IN A TERMINAL

*--format text* prints the graph as lines of UTF-8. It is as wide as *--width*, or
*COLUMNS*, or the window, or 100 columns; and as high as the window, or 50 rows.
Without *--format*, a *--width* beyond the window is ignored.

A tower that is too high skips the frames that pass nearly
all their weight on to one callee, so that its branches and its top stay visible.
A tower ends two rows after it gets too narrow for names. *--full-height* does
neither.

```
[parse 12.5%]   a frame and its share; in colour, a filled strip
»parse          frames are skipped between this and the one it lies on
░               frames that are not drawn; a blank is the caller's own weight
+25.0%, +, -    in a differential, a change beyond noise
new, *          a new frame; "new?" if chance can explain it
removed, /      a removed path
```

Colour is used only on a terminal, and not with *NO\_COLOR* or *TERM*=dumb. It has
24 bits if *COLORTERM* is _truecolor_ or _24bit_, and otherwise 256 shades.
*--minwidth* is in columns. The options for fonts, themes and the SVG file have no
effect.

# THE HTML REPORT

It is one file that loads nothing. Without scripts it shows the SVG's picture and
the top functions. With them it has these, and *?* lists the keys:

- A flame or icicle graph, top-down or bottom-up, by name or by weight, with zoom
  and search. The URL keeps the view, and Back undoes a zoom or a filter.
- The table of *preport*(1). A function that is selected shows its callers and
  callees, or the cost of its lines.
- Filters on any frame, with the *pfocus*(1) pipeline that does the same. The view
  can be saved as SVG or folded text.
- For stacks from *pcollapse --timeline*, a track for each thread on one clock, in
  which to select a range and threads, and a flame chart of one thread. For
  *prec --heap*, also the heap's size over time.
- For stacks from *pcollapse --time-order*, a flame chart for each thread, and an
  overview in which to drag over a range. The axis is weight, not clock time.
- For a differential, a switch between before, after and change.
- What the metadata says of the recording.

*--reverse*, *--inverted*, *--sort*, *--flamechart* and *--theme* choose the first view.
Options for sizes, fonts and backgrounds, and *--minwidth*, *--total*, *--nameattr*
and *--colordiffusion*, apply only to the picture that shows without scripts.

# EXIT STATUS

0 on success, 1 on failure, and 2 for a usage error. Input with no usable stack,
or whose weights are all 0, is a failure, and nothing is written. After Ctrl-C,
*pflame* reads a pipe to its end, writes the graph and exits with 130.

# EXAMPLES

Profile a program:

```
prec ./app | pcollapse | pdemangle | pflame > flame.svg
```

Show the busiest functions first, with their callers under them:

```
pflame --reverse --inverted --sort weight app.folded -o callers.svg
```

Make a report to explore, with the source of the busy lines in it:

```
prec --lines ./app | pcollapse --srcline | pdemangle | pflame --source -o report.html
```

Show when each thread ran and waited:

```
prec --wall ./app | pcollapse --timeline | pdemangle | pflame -o report.html
```

Show what changed:

```
pdelta --stable-names old.folded new.folded | pflame > change.svg
```

# SEE ALSO

*prec*(1), *pcollapse*(1), *pdemangle*(1), *precurse*(1), *pthreshold*(1), *pdelta*(1),
*pfocus*(1), *preport*(1), *pannotate*(1)
