/*
 * How a weight changed between the sides of a differential, and whether chance can explain that.
 * flamegraph/web/viewer/change.js does the same.
 */
#pragma once

#include "lib/profile/units.h"

/* All are in the units of the differential's columns. */
struct noise {
	/*
	 * The weight of a sample on each side, or of equal ones that would be as noisy; both are 0
	 * unless both are known.
	 */
	double before_period, after_period;
	/* The total that both sides were made to have, or 0 if they are as they were measured. */
	double fixed_total;
};

enum verdict {
	VERDICT_SAME,  /* within 1%, and not known to be noise */
	VERDICT_NOISE, /* within sampling noise */
	VERDICT_GREW,
	VERDICT_SHRANK,
};

struct change {
	struct weight before, after;
	enum verdict verdict;
};

struct change change_judge(const struct noise *noise, struct weight before, struct weight after);

/* A change that is new or removed may still be noise: a rare stack is often missed. */
static inline bool change_is_new(struct change change)
{
	return weight_is_zero(change.before) && !weight_is_zero(change.after);
}

static inline bool change_is_removed(struct change change)
{
	return weight_is_zero(change.after) && !weight_is_zero(change.before);
}

static inline bool change_is_clear(struct change change)
{
	return change.verdict == VERDICT_GREW || change.verdict == VERDICT_SHRANK;
}

/* The difference, without its sign. */
struct weight change_size(struct change change);

/* "+", "-" or "". */
const char *change_sign(struct change change);

/* Adds "+12.5%" or "-100%". The weight before must not be 0. */
void change_add_percent(struct buf *buf, struct change change);

/*
 * Adds "+20 ms from 80 ms, +25.0%", "new, +20 ms", "removed, -20 ms" or "unchanged"; and then
 * ", within noise" if it is. A self weight is not called new or removed.
 */
void change_add_text(struct buf *buf, const struct units *units, struct change change,
		     bool is_self);
