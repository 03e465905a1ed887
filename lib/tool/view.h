/* The frame of a view of costs: read folded stacks, sum them, write something else. */
#pragma once

#include "lib/analysis/costs.h"
#include "lib/cli/tool.h"
#include "lib/formats/folded.h"

#define VIEW_NO_POSITIONS_TEXT \
	"no frame has a source position; build with -g, and record with prec --lines PROGRAM | pcollapse --srcline"

typedef int view_fn(const struct costs *costs, struct output *out, struct error *err);

/* A view lists folded_option_table among its options. Returns what main() should. */
int view_run(const struct tool_call *call, enum grouping grouping, view_fn *show);

typedef int view_differential_fn(const struct profile *profile, struct output *out,
				 struct error *err);

/* As that, for a view that shows both sides of a differential. */
int view_run_comparing(const struct tool_call *call, enum grouping grouping, view_fn *show,
		       view_differential_fn *compare);

/* Adds the command, the summary and then the notes, each on a line, as printable text. */
void view_add_heading(struct buf *lines, const struct costs *costs);

/* As that, from its parts. The command may be empty, and the notes are lines. */
void view_join_heading(struct buf *lines, struct str command, struct str summary, struct str notes);
