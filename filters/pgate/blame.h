/* A rise shows in a function and in all its callers. This finds the ones that explain it. */
#pragma once

#include "filters/pgate/compare.h"

/* amounts and fails have an item for each slot. If any fails, at least one finding is added. */
void blame(struct verdict *verdict, const struct rule *rule, const struct amount *amounts,
	   const double *allowances, const bool *fails);
