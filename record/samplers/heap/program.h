/* Tells from a program's file whether its allocations can be seen. */
#pragma once

#include "lib/base/error.h"

enum heap_visibility {
	HEAP_SEEN,
	HEAP_SEEN_IN_PART,
	HEAP_UNSEEN,
};

/* Unless all is seen, the reason is "NAME is ...; what to try". A script counts as seen. */
enum heap_visibility heap_program_check(const char *path, const char *name, struct error *reason);
