/* A file's DWARF for naming frames, together with what was moved out of it by dwz or by splitting.
 */
#pragma once

#include "lib/symbols/dwarf_split.h"

struct dwarf_file {
	/* After dwarf_file_load(). */
	Dwarf *dwarf; /* NULL if it cannot be read */
	const struct dwarf_bytes *bytes;
	struct split_files *split_files;
	const char *problem; /* static: what is missing, and what to try; or NULL */

	/* Private. */
	struct dwarf_sections *sections, *shared_sections;
	struct dwarf_handle handle, shared_handle;
	Elf *shared_elf;
	const char *binary_path, *path;
	const struct symbolizer_options *options;
};

/*
 * Starts to decompress the DWARF of the binary at binary_path, which is in the file at path. The
 * arguments must outlive it. A zeroed one may be closed and waited for.
 */
struct dwarf_file dwarf_file_open(Elf *elf, const char *path, const char *binary_path,
				  const struct symbolizer_options *options);
void dwarf_file_close(struct dwarf_file *file);

/* Waits about that long at most. Returns whether no other thread is at work on it any more. */
bool dwarf_file_wait(struct dwarf_file *file, uint64_t timeout_ns);

/* Call it once. */
void dwarf_file_load(struct dwarf_file *file);

/* Gives back the pages that can be read from the cache again. Nothing becomes invalid. */
void dwarf_file_release_pages(const struct dwarf_file *file);
