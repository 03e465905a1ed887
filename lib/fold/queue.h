/*
 * Stacks on their way into a tree. Threads fill a queue each, with names of their own, and take
 * turns to empty it into one profile. So no stack is stored twice, and nothing is left to merge.
 */
#pragma once

#include "lib/fold/namer.h"
#include "lib/profile/profile.h"

/* A hash so wide that no two texts will share one. */
struct fingerprint {
	uint64_t low, high;
};

/* Of the text and a number together. Different numbers change it differently. */
static inline struct fingerprint fingerprint_with(struct fingerprint print, uint64_t number)
{
	uint64_t low = (print.low ^ number) * 0x9e3779b97f4a7c15;

	return (struct fingerprint){ low ^ low >> 32, print.high + number };
}

/* What the totals need to know of a stack. */
struct stack_traits {
	uint16_t flags; /* that any frame has */
	bool has_frames, leaf_is_unnamed;
};

struct queued_stack {
	uint64_t weight; /* that the profile has yet to get */
	uint32_t leaf;   /* in the profile, once it has been moved */
	struct stack_traits traits;
	/* If it is remembered. */
	uint64_t print_high;
	uint64_t lines; /* of its text, for the caller */
};

/* Starts zeroed, and always leads to the same tree. */
struct stack_queue {
	/* The last of them have a walk each. The others were moved, and stay for their repeats. */
	VEC(struct queued_stack) stacks;
	size_t first_new; /* of the stacks that were placed last */
	VEC(struct tree_walk) walks;
	VEC(uint32_t) names;    /* of all the walks, one after another */
	struct intmap by_print; /* from a fingerprint's low half */

	/* From the ids of the thread's own profile to those of the shared one. */
	VEC(uint32_t) name_map, node_map;

	VEC(struct path_step) path; /* the last stack that was placed, below path_root */
	uint32_t path_root;
};

void stack_queue_deinit(struct stack_queue *queue);

/* The frames are leaf first, and hang from root. */
void stack_queue_add(struct stack_queue *queue, uint32_t root, const frame_list *frames,
		     struct queued_stack stack);

/* Lets the stack that was added last be found again, until the queue has too many. */
void stack_queue_remember(struct stack_queue *queue, struct fingerprint print, uint64_t lines);

/* The stack or NULL. It lasts until the next is added or moved, and its weight may be raised. */
struct queued_stack *stack_queue_find(struct stack_queue *queue, struct fingerprint print);

/* The first read of that search, and some time later the second. */
static inline void stack_queue_fetch_slot(const struct stack_queue *queue, struct fingerprint print)
{
	intmap_fetch(&queue->by_print, print.low);
}

static inline void stack_queue_fetch_stack(const struct stack_queue *queue,
					   struct fingerprint print)
{
	uint32_t index = intmap_get(&queue->by_print, print.low);

	if (index != INTMAP_NONE)
		fetch_memory(&queue->stacks.items[index]);
}

/* Takes out the only stack, whose ids are the tree's own, and returns its leaf. */
uint32_t stack_queue_place_one(struct stack_queue *queue, struct tree *tree);

/* Gives the new stacks, whose ids are from's, their leaves in another profile. */
void stack_queue_place(struct stack_queue *queue, const struct profile *from, struct profile *to);

/*
 * After that, adds their weights to it. The weight of repeats may wait for the last call. Fails if
 * a sum overflows.
 */
int stack_queue_pay(struct stack_queue *queue, struct profile *to, bool is_last, struct error *err);
