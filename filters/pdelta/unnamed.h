/* Matches the frames of stripped code, such as "[libz.so.1]+0x3c40", between two profiles. */
#pragma once

#include "lib/profile/profile.h"

/*
 * Where both have code with no name in a module, but most of its functions are at other addresses,
 * makes all of them "[libz.so.1]": the builds differ, or one recorder did not tell functions apart.
 * Fails only if a sum overflows.
 */
int unnamed_match(struct profile *before, struct profile *after, struct error *err);
