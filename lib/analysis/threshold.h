/* Folds light or deep subtrees into their parents, for pthreshold. */
#pragma once

#include "lib/profile/profile.h"

struct threshold {
	struct weight min; /* a subtree stays if it has this much on either side */
	bool min_is_percent;
	uint32_t max_depth;
	bool drop; /* what is cut is discarded, and not added to its parent or to [other] */
};

int threshold_apply(struct profile *profile, const struct threshold *limits, struct error *err);
