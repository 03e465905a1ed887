/* Finds the debug information that was split from a binary. */
#pragma once

#include "lib/elf/debug_search.h"
#include "lib/symbols/elf_file.h"

struct debug_file {
	Elf *elf; /* NULL if there is none */
	char *path;
};

/* For the binary at path: by build id, then by .gnu_debuglink. Another build's is passed over. */
struct debug_file debug_file_open(Elf *binary, const char *path, const struct debug_search *search);

/* For a binary that is not at hand. */
struct debug_file debug_file_open_by_id(const struct build_id *id,
					const struct debug_search *search);

void debug_file_close(struct debug_file *file);
