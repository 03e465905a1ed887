/* The last column of a table for people: each row's name, and the lines that make a tree of them.
 */
#pragma once

#include "filters/preport/report.h"

struct branches {
	const struct report *report;
	size_t next_row;
	uint8_t *links;           /* for each row */
	struct buf trunk;         /* of the row last given */
	VEC(size_t) trunk_len_at; /* for each depth, the trunk's length under that row's ancestor */
};

void branches_init(struct branches *branches, const struct report *report);
void branches_deinit(struct branches *branches);

/* Adds what stands before the next row's name, all narrow characters, in at most that many columns.
 */
void branches_add_next(struct branches *branches, struct buf *buf, size_t columns);

/* Adds the row's name as printable text, shortened to the columns. */
void names_add(struct buf *buf, const struct report *report, const struct row *row, size_t columns);

/* Adds "12 lighter rows are left out; ...", if any are. */
void names_add_footer(struct buf *buf, const struct report *report);
