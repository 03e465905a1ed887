/*
 * Tells the frames that name a thread from functions. Folded text does not mark them, and many
 * profiles have none, so only evidence counts: where there is none, every frame is a function.
 */
#pragma once

#include "lib/str.h"

struct profile;
struct weight;

/* The kernel cuts the name of a thread here. */
#define COMM_LEN_MAX 15

/*
 * For each node, whether it is the comm, or a label or CPU above the comm. The caller frees the
 * array. totals is from profile_totals().
 */
bool *comm_find_nodes(const struct profile *profile, const struct weight *totals);

/* Whether any program may have the frame: start-up code, main, a marker or code with no name. */
bool comm_is_start_up(struct str frame);
