/* The order in which a profile's stacks are written. */
#pragma once

#include "lib/profile/profile.h"

/*
 * The indexes of the stacks, in the bytewise order of their folded text. The caller frees the
 * array. Not for a profile in time order.
 */
uint32_t *stack_order(const struct profile *profile);
