/* samply saves addresses, and leaves it to the viewer to name them from the binaries. */
#pragma once

#include <jansson.h>

#include "lib/base/vec.h"
#include "lib/symbols/symbolizer.h"

/* Zero all but the first two members. */
struct libraries {
	const json_t *list; /* the profile's "libs" */
	struct symbolizer_options options;
	VEC(struct library) opened;
};

void libraries_deinit(struct libraries *libraries);

/*
 * The frames at an offset from a library's start in memory. NULL, with one warning, unless this
 * machine has the same build at the same path.
 */
const struct source_frames *libraries_look_up(struct libraries *libraries, size_t index,
					      uint64_t offset);
