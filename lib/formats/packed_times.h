/* The samples' times in an embedded profile. docs/internals/file-formats.md defines them. */
#pragma once

#include "lib/profile/outline.h"

/* The profile is not in time order, and has been through timeline_sort_tracks(). */
void packed_times_write(const struct profile *profile, const struct outline *outline,
			struct buf *section);

/* Gives times to a profile that has all its stacks, in the stored order. False if damaged. */
bool packed_times_read(struct str section, struct profile *profile);
