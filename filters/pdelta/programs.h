/* Matches two builds of a program that go by different names, such as ./old and ./new. */
#pragma once

#include "lib/profile/profile.h"

/*
 * If each profile has its own name for one program, gives that program's threads and module in
 * `before` their names in `after`, and says so. pdelta(1) has the rules. `after` may gain paths
 * that no stack runs through. Fails only if a sum overflows.
 */
int programs_match(struct profile *before, struct profile *after, struct error *err);
