/* Rises that have a likelier cause than slower code. */
#pragma once

#include "filters/pgate/runs.h"

/*
 * For each slot of amounts, what to add to the base's weight before calling it a rise: the weight
 * that it took over, and that of stacks that only the base has truncated or interpreted. The caller
 * frees the array.
 */
double *allowance_find(const struct runs *runs, const struct amount *amounts, double min_change);

/* The factor by which the median function's self weight changed. */
double allowance_median_growth(const struct runs *runs, const struct amount *amounts);
