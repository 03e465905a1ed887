/* pdelta -s: turns each number such as 0x7f3c in a name into "0x...". */
#pragma once

#include "lib/profile/profile.h"

/* Stacks that become equal are merged. Fails only if a sum overflows. */
int strip_hex(struct profile *profile, struct error *err);
