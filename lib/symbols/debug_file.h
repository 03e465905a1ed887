/* Finds the debug information that was split from a binary. It never uses the network. */
#pragma once

#include "lib/buf.h"
#include "lib/symbols/elf_file.h"

/* Directories laid out like /usr/lib/debug, which is searched after them. */
struct debug_dirs {
	const char *const *paths;
	size_t count;
};

/*
 * Opens the debug file of the binary at path, by build id and then by .gnu_debuglink. One from
 * another build is passed over. NULL if there is none.
 */
Elf *debug_file_open(Elf *binary, const char *path, const struct debug_dirs *dirs);

/* Opens the symbols packed in .gnu_debugdata, into *image, which must outlive the handle. */
Elf *debug_file_unpack(Elf *binary, struct buf *image);
