/* A report as every format sees it: rows, in the order of printing. */
#pragma once

#include "filters/preport/changes.h"
#include "lib/io/output.h"

enum layout {
	LAYOUT_FLAT,
	LAYOUT_TREE,
	LAYOUT_CALLERS,
};

enum sort_key {
	SORT_SELF,
	SORT_TOTAL,
	SORT_NAME,
};

struct choice {
	enum layout layout;
	enum sort_key sort;
	struct weight
		threshold; /* percent: of the self weight under SORT_SELF, else of the total */
	size_t top;
	struct pattern_set subjects; /* for LAYOUT_CALLERS */
};

enum role {
	ROLE_GROUP,
	/* The rows before and after a group's, with the costs of the calls. */
	ROLE_CALLER,
	ROLE_CALLEE,
	/* In a tree, what is not a function but has some under it. */
	ROLE_COMM,
	ROLE_GAP,
};

struct row {
	enum role role;
	struct str key, name, module; /* as in struct group */
	struct cost cost;
	struct cost before; /* in a differential, where the cost is the one after */
	struct cost rank; /* for the order and the threshold: the cost, or the size of its change */
	const struct group *group;   /* NULL for a comm or a gap */
	const struct group *subject; /* in LAYOUT_CALLERS */
	uint32_t depth;              /* in a tree, from 0 */
};

struct report {
	const struct costs *costs;     /* of a differential, those after */
	const struct changes *changes; /* NULL unless it is one */
	enum layout layout;
	VEC(struct row) rows;
	size_t left_out; /* rows, by the threshold or the limit */
};

/* Adds the rows to a report that has its costs and changes, and is otherwise zeroed. */
void report_fill(struct report *report, const struct choice *choice);
void report_deinit(struct report *report);

/* As view_add_heading() and costs_add_notes(), for differentials too. They need no rows. */
void report_add_heading(struct buf *lines, const struct report *report);
void report_add_notes(struct buf *lines, const struct report *report);

/* "function", "module", ..., by enum grouping, and then NULL. */
extern const char *const grouping_words[];

/* "caller", "callee", "comm", "gap", or the word for the grouping. */
const char *report_role_word(const struct report *report, const struct row *row);

/* For report_fill(), in tree.c and rows.c. */
void report_add_tree(struct report *report, const struct choice *choice);
struct row row_of_group(const struct group *group, struct cost cost);
/* Gives a row of a differential the costs of both sides, by enum profile_side, and its rank. */
void row_set_sides(struct row *row, const struct cost sides[2]);
/* The costs that say which rows there are, and the least rank that the threshold keeps. */
const struct costs *report_shape(const struct report *report);
struct weight report_least(const struct report *report, const struct choice *choice);
int row_compare(const struct row *a, const struct row *b, enum sort_key sort);

/* The formats, each in a file of its own. */
typedef void report_writer(const struct report *report, struct output *out);
report_writer write_text, write_json, write_csv, write_markdown;
