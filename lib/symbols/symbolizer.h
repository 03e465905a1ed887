/* Turns addresses in one binary into functions, inlined ones included, and source positions. */
#pragma once

#include "lib/elf/symbolizer_options.h"
#include "lib/elf/symtab.h"
#include "lib/symbols/debug_file.h"

struct source_frame {
	struct str name; /* mangled; empty if unknown */
	/* The file is relative to the directory, unless that is NULL. No position has line 0. */
	const char *directory, *file;
	unsigned line;
};

/* Adds the whole path of its file, which it must have, with a space for any newline. */
void source_frame_add_path(struct buf *path, const struct source_frame *frame);

struct source_frames {
	/* Innermost first. All but the last, which is always there, are inlined. */
	VEC(struct source_frame) frames;
	uint64_t offset; /* from the start of the last one's symbol */
};

struct symbolizer;

/*
 * Reads the symbols now, and the DWARF at need; other threads start to decompress it if it is
 * large. The file and the path must outlive it.
 */
struct symbolizer *symbolizer_create(Elf *elf, const char *path,
				     const struct symbolizer_options *options);
void symbolizer_destroy(struct symbolizer *symbolizer);

/* Waits about that long at most for those threads. If it returns false, a look-up would wait too.
 */
bool symbolizer_wait(struct symbolizer *symbolizer, uint64_t timeout_ns);

/* The result lasts until the next call. For a return address, pass the one before it. */
const struct source_frames *symbolizer_lookup(struct symbolizer *symbolizer, uint64_t addr);

/* The name and bounds of the function or PLT stub at addr. It reads no DWARF. */
bool symbolizer_find_function(struct symbolizer *symbolizer, uint64_t addr,
			      struct symbol_match *ret);

/* Whether only the exported names were found. */
bool symbolizer_is_stripped(const struct symbolizer *symbolizer);

/* Whether names, lines and inlined calls come from Go's own table, for lack of DWARF. */
bool symbolizer_uses_go_table(const struct symbolizer *symbolizer);

/* Why some DWARF could not be read, and what to try. NULL if all could, or if there is none. */
const char *symbolizer_dwarf_problem(const struct symbolizer *symbolizer);
