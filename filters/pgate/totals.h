/* The run as a whole: its total, its CPU time and its wall time. */
#pragma once

#include "filters/pgate/verdict.h"

/* max_total is the user's limit as a share, or negative if there is none. */
void totals_judge(struct verdict *verdict, double max_total);

/* Whether the total rose by more than max_total, and than a slower machine could explain. */
bool totals_rose_far(const struct verdict *verdict, double max_total);
