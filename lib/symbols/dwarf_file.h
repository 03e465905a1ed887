/* Opens DWARF, and the other files that it names. Nothing else may lead libdw to open a file. */
#pragma once

#include "lib/elf/debug_search.h"
#include "lib/symbols/elf_file.h"

/*
 * One file's DWARF, or NULL, with only the NULL-terminated .debug_NAME sections, or all if names is
 * NULL. libdw unpacks every section that it sees, so the others are hidden from this handle, for
 * good.
 */
Dwarf *dwarf_file_begin(Elf *elf, const char *const *names);

/* The name of the .dwo file that holds the rest of a unit, or NULL. */
const char *dwarf_split_unit_name(Dwarf_Die *skeleton);

/* That rest. False unless a regular file there has a unit with the skeleton's id. */
bool dwarf_split_unit(Dwarf_Die *skeleton, Dwarf_Die *ret);

/* A file's DWARF, together with what dwz has moved out of it. */
struct dwarf_file {
	Dwarf *dwarf;        /* NULL if it cannot be read */
	const char *problem; /* static: what is missing, and what to try; or NULL */

	/* Private. */
	Elf *reopened, *shared_elf;
	Dwarf *shared;
};

/* For what names frames. The handle, whose file is at path, must outlive it. */
struct dwarf_file dwarf_file_open(Elf *elf, const char *path, bool with_lines,
				  const struct debug_search *search);
void dwarf_file_close(struct dwarf_file *file);
