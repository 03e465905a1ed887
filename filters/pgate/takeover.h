/* Weight that only changed its name: code that was renamed, inlined, split off or wrapped. */
#pragma once

#include "filters/pgate/runs.h"

/*
 * Adds to each slot of allowances the part of its new weight that the base had under another name.
 * No weight of the base is given out twice.
 */
void takeover_allow(const struct runs *runs, const struct amount *amounts, double *allowances);
