/* The sample stream's comment that says which build a binary was: "# binary BUILD (PATH)". */
#pragma once

#include "lib/base/buf.h"
#include "lib/symbols/elf_file.h"

#define BUILD_LINE_START "# binary "
#define BUILD_BY_ID "build-id:"
#define BUILD_BY_CODE "xxh3:"
/* prec had no file, so its frames have no names, and offsets into the file for addresses. */
#define BUILD_UNREAD "unread"

/* Adds BUILD for an id. It has the 20 bytes that perf would keep, less any padding with zeros. */
void build_add_id(struct buf *text, const struct build_id *id);

/* Adds BUILD for a file: by its id, or if it has none by a hash of its code. Stripping keeps both.
 */
void build_add_file(struct buf *text, Elf *elf);
