/* Merges recursive calls, for precurse. */
#pragma once

#include "lib/profile/profile.h"

/* m;f;f;f;g becomes m;f;g. With cycles, m;a;b;a;b;c becomes m;a;b;c too. */
int recursion_merge(struct profile *profile, bool cycles, struct error *err);
