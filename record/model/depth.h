/* How deep a stack prec writes. */
#pragma once

#include "lib/profile/profile.h"

/* What the tools read, less room for the thread's name and markers. Inlined frames count too. */
#define FRAMES_MAX (STACK_FRAMES_MAX - 16)
