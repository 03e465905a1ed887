/* The gate for a heap profile. */
#pragma once

#include "filters/pgate/verdict.h"

/*
 * Fails if the total rose by more than max_total, or if that is negative, min_change; both are
 * shares. Then it finds the functions to blame. The runs must have a base, and no problems.
 */
void heap_judge(struct verdict *verdict, double min_change, double max_total);
