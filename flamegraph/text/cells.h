/* Text measured in a terminal's cells: two for a wide character, and none for an accent. */
#pragma once

#include <locale.h>

#include "lib/base/buf.h"

/* The C library's widths, whatever the user's locale. One ruler at a time, on one thread. */
struct ruler {
	locale_t own, previous;
};

void ruler_init(struct ruler *ruler);
void ruler_deinit(struct ruler *ruler);

/*
 * Adds printable text, less what terminals do not measure alike or would let reorder the line:
 * joiners, variation selectors and direction marks. Returns its cells.
 */
size_t cells_add(struct buf *buf, const struct ruler *ruler, struct str text);

/* As that, for the longest label (see label_add()) that fits. */
size_t cells_add_label(struct buf *buf, const struct ruler *ruler, struct str text,
		       struct str brief, size_t cells);
