/*
 * What each function, module, file, line or thread of a profile costs. Of a differential, these
 * are the weights after.
 */
#pragma once

#include "lib/analysis/overview.h"
#include "lib/names/pattern.h"

/*
 * Self is the weight of the stacks that end here, markers aside. Total is that of the stacks that
 * hold this at all, so recursion counts once.
 */
struct cost {
	struct weight self, total;
};

enum grouping {
	BY_FUNCTION,
	BY_MODULE,
	BY_FILE,
	BY_LINE,
	BY_COMM,
};

/* A function, or whatever else frames are grouped by. */
struct group {
	struct str key;    /* unique: "module`name" for a function, "file:line" for a line */
	struct str name;   /* the key, less a function's module */
	struct str module; /* of a function, or empty */
	uint32_t frame;    /* the name id of one of its frames; of a line, the costliest */
	struct cost cost;
};

/* In an array of a group for each node: */
#define GROUP_NONE UINT32_MAX /* a frame that belongs to none */
#define GROUP_UNSEEN \
	(UINT32_MAX - 1) /* not a frame: if it ends a stack, its caller gets the self */

/* It points into the profile, which must not change while it lives. */
struct costs {
	const struct profile *profile;
	enum grouping grouping;
	struct overview overview;
	VEC(struct group) groups;
	struct weight ungrouped; /* the self weight that no group has */

	/* For each node. */
	uint32_t *group_at;
	struct cost *cost_at;
	bool *is_comm;

	/* Private. */
	struct tree_visit *visits;
	struct strtab keys;
};

/*
 * A function is one group whatever its line, and whether or not it was inlined. Markers and comms
 * are not functions. Call costs_deinit() even after a failure.
 */
int costs_init(struct costs *costs, const struct profile *profile, enum grouping grouping,
	       struct error *err);
void costs_deinit(struct costs *costs);

/*
 * The costs of the overview's profile, which has the whole's tree and no stack that weighs more.
 * The groups are the whole's, and keep its costs. The caller frees cost_at; the rest is borrowed.
 */
struct costs costs_of_part(const struct costs *whole, const struct overview *part);

/*
 * Sums by any other key, given one below key_count, or GROUP_NONE, for each node. The caller frees
 * the array, which has a cost for each key.
 */
struct cost *costs_sum_by(const struct costs *costs, const uint32_t *key_at, size_t key_count);

/* Orders for qsort(): the heavier first, by self and then total or the other way round. */
int cost_compare_self(struct cost a, struct cost b);
int cost_compare_total(struct cost a, struct cost b);

/*
 * For each group, whether any of the patterns matches one of its frames. Warns of each pattern that
 * matches none, naming the option. The caller frees the array.
 */
bool *costs_select(const struct costs *costs, const struct pattern_set *set, const char *option);

/* Adds a line for each thing that a reader of these figures must know, caveats included. */
void costs_add_notes(struct buf *lines, const struct costs *costs);

/* As that, without the caveats. */
void costs_add_remarks(struct buf *lines, const struct costs *costs);
