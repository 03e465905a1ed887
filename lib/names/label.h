/*
 * Fits text into a number of columns, of which a wide character takes two.
 * flamegraph/web/viewer/label.js does the same for the boxes that the viewer draws.
 */
#pragma once

#include "lib/base/buf.h"

#define ELLIPSIS "\u2026"

/* Counts no further than just past the limit. */
size_t label_columns(struct str text, size_t limit);

/* Cuts what the buffer holds from `start` on, ending it with an ellipsis, if it does not fit. */
void label_shorten(struct buf *buf, size_t start, size_t columns);

/*
 * Adds the first of these that fits: the text; the brief form (see brief_add()), if there is one;
 * that with fewer and fewer scopes; the own name after the start of its scope; the own name, or
 * its start. Under 3 columns, adds nothing.
 */
void label_add(struct buf *buf, struct str text, struct str brief, size_t columns);

/*
 * The end of a name from where it first differs from the other; or from the start of that word, as
 * far as it is within back_max bytes. It never starts inside a character.
 */
struct str label_difference(struct str name, struct str other, size_t back_max);

/* As label_add(), for a name of any bytes. Returns its columns, or 0 if the limit is SIZE_MAX. */
size_t label_add_name(struct buf *buf, struct str name, size_t columns);
