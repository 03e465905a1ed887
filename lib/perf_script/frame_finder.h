/* Finds a frame of perf's text in a binary, by its symbol, whatever kind of address it has. */
#pragma once

#include "lib/base/strtab.h"
#include "lib/symbols/debug_file.h"

/* A frame as the text has it. */
struct printed_frame {
	uint64_t address; /* at run time, in the ELF file's terms, or as an offset into the file */
	struct str symbol;
	bool has_offset;
	uint64_t offset; /* from the symbol */
};

/* Its members are private. */
struct frame_finder {
	Elf *elf;

	/* Every name of every function, since perf may have chosen any alias. */
	struct strtab names;
	VEC(uint32_t) first_named;
	VEC(struct named_function) functions;
	struct buf text;
};

/* Reads the symbols of the binary at path, and of its debug file. The binary must outlive it. */
void frame_finder_init(struct frame_finder *finder, Elf *elf, const char *path,
		       const struct debug_search *search);
void frame_finder_deinit(struct frame_finder *finder);

/* Where a frame could be, under each meaning that its address may have. */
struct frame_search {
	const struct printed_frame *frame;
	uint64_t address, start; /* of the last place that fits, and of its function */
	bool is_found, is_ambiguous;
	bool has_name; /* some function has the frame's symbol */
};

struct frame_search frame_finder_find(struct frame_finder *finder,
				      const struct printed_frame *frame);

/* Whether it starts as the symbols do that perf demangles. */
static inline bool is_cxx_or_rust(struct str symbol)
{
	return str_starts_with(symbol, STR("_Z")) || str_starts_with(symbol, STR("_R"));
}
