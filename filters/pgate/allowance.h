/* Rises that have a likelier cause than slower code. */
#pragma once

#include "filters/pgate/runs.h"

/*
 * For each slot of amounts, what to add to the base's weight before calling it a rise: the weight
 * of vanished functions whose place it took, and of stacks that only the base has truncated. The
 * caller frees the array.
 */
double *allowance_find(const struct runs *runs, const struct amount *amounts, double min_change);

/*
 * The factor by which the median function's self weight rose, which is put down to a slower
 * machine. At least 1.
 */
double allowance_find_drift(const struct runs *runs, const struct amount *amounts);
