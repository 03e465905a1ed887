/* What every view says of a differential as a whole: its sides, and how far to trust the change. */
#pragma once

#include "lib/analysis/change.h"
#include "lib/analysis/overview.h"

/* In a differential's metadata: what the BEFORE column has been multiplied by. */
#define META_SCALE "scale"

/* It points into the profile, which must not change while it lives, and must not be moved. */
struct comparison {
	struct overview before, after;
	struct noise noise;
	bool is_negated;
	bool is_scaled; /* by pdelta -n, so that shares are compared */
	double scale;   /* of the first column; 0 if the parts of a joined profile differ in it */

	/* Private: each column as an ordinary profile, which borrows the names and the tree. */
	struct profile columns[2];
};

/*
 * If negated, the first column is taken for the run after. unit_word is as for overview_init().
 * Fails if a sum overflows. Call comparison_deinit() even then; a zeroed struct may be given to it.
 */
int comparison_init(struct comparison *comparison, const struct profile *differential,
		    bool is_negated, const char *unit_word, struct error *err);
void comparison_deinit(struct comparison *comparison);

/* Takes the weights in the order of the columns. */
static inline struct change comparison_judge(const struct comparison *comparison,
					     struct weight first, struct weight second)
{
	return comparison->is_negated ? change_judge(&comparison->noise, second, first)
				      : change_judge(&comparison->noise, first, second);
}

static inline bool comparison_knows_noise(const struct comparison *comparison)
{
	return comparison->noise.after_period > 0;
}

/* Adds "1.21 s → 1.50 s, +24.0%", the sample counts and the event. It may hold any bytes. */
void comparison_add_summary(struct buf *text, const struct comparison *comparison);

/* Adds the command, or both if they differ, or nothing. It may hold any bytes. */
void comparison_add_commands(struct buf *text, const struct comparison *comparison);

/* Adds the lines of both sides, each with its side's name unless both have it. */
void comparison_add_lines(struct buf *lines, struct str before, struct str after);

/* Adds a line for each reason to doubt the comparison, or either side. It may hold any bytes. */
void comparison_add_caveats(struct buf *lines, const struct comparison *comparison);
