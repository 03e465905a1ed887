/* Text for people, out of any bytes; and the legacy encodings that --encoding names. */
#pragma once

#include "lib/base/buf.h"
#include "lib/base/error.h"

/* Fails unless the system knows the encoding, and ASCII text is the same in it. */
int charset_check(const char *encoding, struct error *err);

/* Whether the encoding, which may be NULL, is something other than UTF-8. */
bool charset_is_legacy(const char *encoding);

/*
 * Adds text as UTF-8 that XML can hold: tabs and newlines become spaces, and what cannot be shown
 * becomes U+FFFD. The text is read in the encoding, or as UTF-8 if that is NULL.
 */
void charset_add_printable(struct buf *buf, struct str text, const char *encoding);
