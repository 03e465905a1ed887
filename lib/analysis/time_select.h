/* Keeps some of the samples of a profile that has times. Each fails on one that has none. */
#pragma once

#include "lib/cli/option_values.h"
#include "lib/profile/profile.h"

/* The range counts from the axis's origin, which stays. Waits are cut at its ends. */
int select_range(struct profile *profile, const struct time_range *range, struct error *err);

/* The list has threads' ids or whole names, with commas between. */
int select_threads(struct profile *profile, struct str list, struct error *err);
