/*
 * A whole profile, packed without loss for embedding in a graph. It is a stored format, which
 * docs/internals/file-formats.md defines: every later release must read what this one writes.
 */
#pragma once

#include "lib/profile/outline.h"

#define PACKED_VERSION 1
/* Of the element that holds it: a <metadata> in SVG, and a <script> in HTML. */
#define PACKED_ELEMENT_ID "pflame-profile"

enum packed_flag {
	PACKED_DIFFERENTIAL = 1,
	PACKED_TIME_ORDER = 2,
	PACKED_REVERSED = 4,
	PACKED_FRACTIONS = 8,
	PACKED_KNOWN_FLAGS = 15,
};

enum packed_section {
	SECTION_META,
	SECTION_NAMES,
	SECTION_STEPS,
	SECTION_FRAMES,
	SECTION_WEIGHTS,
	SECTION_BEFORE,
	SECTION_COUNT,
};

/*
 * Adds base64 text. `reversed` says that the profile has been through reshape_reverse(). Times are
 * left out in time order; otherwise they must have been through timeline_sort_tracks().
 */
void packed_write(const struct profile *profile, const struct outline *outline, bool reversed,
		  struct buf *text);

/* Reads that text into a profile fresh from profile_init(), and undoes any reversal. */
int packed_read(struct str text, struct profile *profile, struct error *err);
