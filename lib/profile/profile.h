/* A profile in memory: names, the tree of their paths, and a weight for each stack. */
#pragma once

#include "lib/base/strtab.h"
#include "lib/base/weight.h"
#include "lib/profile/meta.h"
#include "lib/profile/timeline.h"
#include "lib/profile/tree.h"

#define STACK_FRAMES_MAX 100000
#define STACK_TOO_DEEP_TEXT "the stack has more than the limit of 100,000 frames"

/* One line of folded text. */
struct stack {
	uint32_t node;        /* its leaf; never the root */
	struct weight weight; /* in a differential, the weight after */
	struct weight before; /* 0 unless the profile is a differential */
};

struct profile {
	struct strtab names;
	/* It may hold paths that no stack runs through. */
	struct tree tree;
	/* One per distinct stack; in time order, one per run of equal stacks. */
	VEC(struct stack) stacks;
	struct meta meta;
	/* If it exists, each stack weighs as much as its samples here. A differential has none. */
	struct timeline timeline;
	bool differential;
	bool time_order; /* set it while there are no stacks, or call profile_forget_order() */

	/* Private: for each node, 1 + the index of its stack, or 0. Unused in time order. */
	VEC(uint32_t) stack_at;
};

void profile_init(struct profile *profile);
void profile_deinit(struct profile *profile);

static inline struct str profile_name(const struct profile *profile, uint32_t node)
{
	return strtab_get(&profile->names, tree_name(&profile->tree, node));
}

/* Finds or adds a child by its name, which holds no ';' and no newline. */
static inline uint32_t profile_child(struct profile *profile, uint32_t parent, struct str name)
{
	return tree_child(&profile->tree, parent, strtab_intern(&profile->names, name));
}

/* The stack that ends at the node, or NULL. Always NULL in time order. */
static inline const struct stack *profile_stack_at(const struct profile *profile, uint32_t node)
{
	uint32_t place = node < profile->stack_at.count ? profile->stack_at.items[node] : 0;

	return place ? &profile->stacks.items[place - 1] : NULL;
}

/* Has the processor fetch what that will read. */
static inline void profile_fetch_stack_at(const struct profile *profile, uint32_t node)
{
	if (node < profile->stack_at.count)
		fetch_memory(&profile->stack_at.items[node]);
}

/* Adds a stack, or its weights to an equal one. Fails if a sum overflows. */
int profile_add(struct profile *profile, struct stack stack, struct error *err);

/*
 * Moves each stack from its node n to node_map[n], dropping it if that is TREE_NONE, and merges
 * those that become equal. If new_tree is not NULL, the map leads into it, and the profile takes it
 * over in place of its own, even on failure. The samples in the timeline move with their stacks.
 */
int profile_remap(struct profile *profile, struct tree *new_tree, const uint32_t *node_map,
		  struct error *err);

/* Gives each frame named i the name name_map[i], and merges the stacks that become equal. */
int profile_rename(struct profile *profile, const uint32_t *name_map, struct error *err);

/*
 * Adds the paths of `from`, without its stacks. Returns, for each of its nodes, the one with the
 * same path in `into`. The caller frees the array.
 */
uint32_t *profile_graft(struct profile *into, const struct profile *from);

/* For each name, whether some stack has it. The caller frees the array. */
bool *profile_used_names(const struct profile *profile);

/* Leaves time order, merging equal stacks. */
int profile_forget_order(struct profile *profile, struct error *err);

/*
 * Calls profile_add() for each sample of a timeline: track by track, and on each by time. Equal
 * times keep their order of arrival.
 */
int profile_add_in_order(struct profile *profile, const struct timeline *timeline,
			 struct error *err);

/* Puts a profile that has times in time order. */
int profile_order_by_time(struct profile *profile, struct error *err);

/* As timeline_filter(). Then weighs each stack anew, and drops those with no sample left. */
int profile_filter_samples(struct profile *profile, timed_filter *keep, const void *context,
			   struct error *err);

enum profile_side {
	SIDE_AFTER, /* the only side of an ordinary profile */
	SIDE_BEFORE,
};

/*
 * For each node, the weight of all stacks that run through it; the root has the whole profile's.
 * The caller frees the array. NULL if a sum overflows.
 */
struct weight *profile_totals(const struct profile *profile, enum profile_side side,
			      struct error *err);
