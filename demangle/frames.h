/* Demangling the frames of a profile. */
#pragma once

#include "demangle/demangler.h"
#include "lib/profile/profile.h"

/* Renames each distinct frame once, and merges the stacks that become equal. */
int demangle_frames(struct demangler *demangler, struct profile *profile, struct error *err);
