/* The columns of figures that a differential has in the table for a terminal. */
#pragma once

#include "filters/preport/cells.h"
#include "lib/io/terminal.h"

struct change_columns {
	const struct report *report;
	const struct terminal *terminal;
	size_t widths[FIGURE_COUNT]; /* with the blanks before; 0 for a figure that has no room */
	size_t part_width;           /* of all of them */
};

/* Leaves out figures until the rest fit in the room. Returns the columns that they take. */
size_t change_columns_init(struct change_columns *columns, const struct report *report,
			   const struct terminal *terminal, size_t room);

/* Adds one whole line, and the next up to the names' title. */
void change_columns_add_titles(const struct change_columns *columns, struct buf *text);

/* Adds a row up to its name. */
void change_columns_add_row(const struct change_columns *columns, const struct row *row,
			    struct buf *text);
