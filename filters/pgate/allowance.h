/* Rises that have a likelier cause than slower code. */
#pragma once

#include "filters/pgate/runs.h"

/*
 * For each slot of amounts, what to add to the base's weight before calling it a rise: the weight
 * that it took over, and that of stacks that only the base has truncated. The caller frees the
 * array.
 */
double *allowance_find(const struct runs *runs, const struct amount *amounts, double min_change);

/* What is put down to the machine's speed. */
struct drift {
	double factor; /* by which the median function's self weight changed */
	bool is_broad; /* it is above 1, and the median is of too many functions for a few to set it
			*/
};

struct drift allowance_find_drift(const struct runs *runs, const struct amount *amounts);
