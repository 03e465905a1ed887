/* Makes one differential of two profiles. */
#pragma once

#include "lib/profile/profile.h"

struct side {
	const char *name; /* of its file, for messages */
	struct profile profile;
};

/* Fails if the weights measure different things, and warns if they may. */
int sides_check_units(const struct side *before, const struct side *after, struct error *err);

/* Turns `after` into the differential. It has metadata only if both had. */
int sides_join(const struct side *before, struct side *after, struct error *err);
