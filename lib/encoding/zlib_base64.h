/* Bytes as text that is safe anywhere in XML and HTML: a zlib stream, in base64. */
#pragma once

#include "lib/base/buf.h"
#include "lib/base/error.h"

void zlib_base64_encode(struct str bytes, struct buf *text);

/* White space in the text is ignored. More than size_max bytes is an error. */
int zlib_base64_decode(struct str text, size_t size_max, struct buf *bytes, struct error *err);
