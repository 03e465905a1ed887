/* What every view says of a profile as a whole: its total, its units, and how far to trust it. */
#pragma once

#include "lib/profile/profile.h"
#include "lib/profile/units.h"

#define OVERVIEW_SEPARATOR " \u00b7 "

/* Of a differential, it describes the weights after. */
struct overview {
	const struct profile *profile;
	struct weight sum; /* of the stacks */
	struct meta meta;
	/* Whether the metadata has a total weight, and one that covers the stacks. */
	bool totals_hold;
	struct units units;
};

/* unit_word, if not NULL, overrides the metadata's unit. It and the profile must outlive this. */
void overview_init(struct overview *overview, const struct profile *profile, struct weight sum,
		   const char *unit_word);
void overview_deinit(struct overview *overview);

/* A weight's share of the sum, from 0 to 1. */
static inline double overview_share(const struct overview *overview, struct weight weight)
{
	return weight_is_zero(weight) ? 0
				      : weight_to_double(weight) / weight_to_double(overview->sum);
}

/* The share of the weight whose stacks hold the marker. */
double overview_marked_share(const struct overview *overview, struct str marker);

/* Adds "1.21 s, 1,203 samples", the event and the time elapsed. It may hold any bytes. */
void overview_add_summary(struct buf *text, const struct overview *overview);

/* Adds a line if the run did not end well, such as "partial profile: the program was killed...". */
void overview_add_ending(struct buf *lines, const struct meta *meta);

/* Adds a line for each reason to doubt the profile, such as "12.5% of samples were lost". */
void overview_add_caveats(struct buf *lines, const struct overview *overview);
