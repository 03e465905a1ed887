/*
 * Split DWARF: finds the rest of a skeleton unit, in a .dwp package, a .dwo file or an object file.
 * libdw 0.188 reads only the second, and would open any path that a binary names.
 */
#pragma once

#include "lib/elf/symbolizer_options.h"
#include "lib/symbols/dwarf_handle.h"

struct split_unit {
	Dwarf_Die die;
	/* The file that holds it. */
	Elf *elf;
	char *path;
	bool is_in_package;

	/* Private. */
	struct dwarf_sections *sections;
	struct dwarf_handle handle;
	Dwarf_Half version;
	uint8_t offset_size;
	Dwarf_Addr base_addr;
	struct str range_lists;
	uint64_t range_table_offset;
	bool swap;
};

struct split_files;

/* For the skeletons in bytes, from the file at dwarf_path. The arguments must outlive it. */
struct split_files *split_files_create(const struct dwarf_bytes *bytes, const char *binary_path,
				       const char *dwarf_path,
				       const struct symbolizer_options *options);
void split_files_destroy(struct split_files *files);

/* NULL unless some regular file has a unit with the skeleton's id. It must not outlive files. */
struct split_unit *split_unit_open(struct split_files *files, Dwarf_Die *skeleton);
void split_unit_close(struct split_unit *unit);

/* The name of the file that a skeleton was split from, or NULL. */
const char *split_unit_name(Dwarf_Die *skeleton);

/* As dwarf_ranges(), which does not know the skeleton's base address, for a DIE of the unit. */
ptrdiff_t split_unit_ranges(const struct split_unit *unit, Dwarf_Die *die, ptrdiff_t at,
			    Dwarf_Addr *base, Dwarf_Addr *start, Dwarf_Addr *end);
