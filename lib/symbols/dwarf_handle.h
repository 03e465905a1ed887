/*
 * Gives libdw sections that are already in memory. It never sees the real file, so it decompresses
 * nothing and follows no link to another file. It would still open the .dwo file of a skeleton:
 * never ask dwarf_cu_info() or dwarf_get_units() for a sub-DIE.
 */
#pragma once

#include "lib/symbols/dwarf_sections.h"

struct dwarf_handle {
	Dwarf *dwarf; /* NULL if libdw refuses the sections */

	/* Private. */
	Elf *elf;
	struct header_image *image;
};

/* The sections' bytes must outlive it. A zeroed handle may be closed too. */
struct dwarf_handle dwarf_handle_open(const struct dwarf_bytes *bytes);
void dwarf_handle_close(struct dwarf_handle *handle);
