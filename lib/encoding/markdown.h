/* Text in GitHub's Markdown. */
#pragma once

#include "lib/base/buf.h"

/* Adds printable text so that it shows as it is, in a table's cell or in the middle of a line. */
void markdown_add_text(struct buf *buf, struct str text);
