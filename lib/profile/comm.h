/*
 * The frames at the root of every stack that are not functions: the thread's name (its comm), and
 * any CPU or label above it. The metadata counts them. Without that count, all frames are
 * functions.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct profile;

/* The kernel cuts the name of a thread here. */
#define COMM_LEN_MAX 15

/* How many there are. Where stacks differ, it is the least. */
uint32_t comm_depth(const struct profile *profile);

/* Does nothing to a profile with no metadata. */
void comm_set_depth(struct profile *profile, uint32_t depth);

/* After a change that may have left some stack with only that many. */
void comm_limit_depth(struct profile *profile, uint32_t depth);

/* For each node, whether it is such a frame. A marker never is. The caller frees the array. */
bool *comm_find_nodes(const struct profile *profile);

/*
 * For two profiles that are compared: if only `other` has the count, gives it to `profile` too,
 * unless that would take a function of `other` for a thread.
 */
void comm_copy_depth(struct profile *profile, const struct profile *other);
