/* Changes to the shape of every stack in a profile. Stacks that become equal are merged. */
#pragma once

#include "lib/profile/profile.h"

/*
 * Puts each stack's leaf at the root. Doing it twice gives the profile back: the metadata is left
 * alone, and its count of thread frames still describes the stacks as they were.
 */
int reshape_reverse(struct profile *profile, struct error *err);

/* Removes the frames for whose name id is_hidden[] holds. A stack with none left is [other]. */
int reshape_hide(struct profile *profile, const bool *is_hidden, struct error *err);

enum reshape_base {
	BASE_INNERMOST,
	BASE_OUTERMOST,
};

/*
 * Starts each stack at its innermost or outermost frame for whose name id is_base[] holds, and
 * drops the stacks with none. An [estimated] marker that would be cut off stays, at the root.
 */
int reshape_rebase(struct profile *profile, const bool *is_base, enum reshape_base which,
		   struct error *err);
