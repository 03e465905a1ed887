/*
 * Which functions, inlined into one another, hold an address. libdw's own search is slow and misses
 * most Rust and much clang code, so this keeps range tables, each built when it is first needed.
 */
#pragma once

#include "lib/base/vec.h"
#include "lib/symbols/dwarf_file.h"

struct dwarf_scopes {
	Dwarf_Die unit; /* the one with the line table */
	/* The inlined calls, innermost first, and then the real function. Empty if none is known.
	 */
	VEC(Dwarf_Die) functions;
	bool lacks_split_unit; /* no .dwo or .dwp file with the rest was found */
};

struct dwarf_index;

/* The file is loaded, and must outlive the index. */
struct dwarf_index *dwarf_index_create(const struct dwarf_file *file);
void dwarf_index_destroy(struct dwarf_index *index);

/* NULL if no unit covers addr. The result lasts until the next call. */
struct dwarf_scopes *dwarf_index_lookup(struct dwarf_index *index, uint64_t addr);

/* Whether the DIE's unit was written in C. */
bool dwarf_is_in_c(Dwarf_Die *die);
