/* A binary that perf's text names, for --inline: finds the text's frames in it. */
#pragma once

#include "lib/symbols/symbolizer.h"

struct binary;

/* A frame as the text has it. */
struct printed_frame {
	uint64_t address; /* at run time, in the ELF file's terms, or as an offset into the file */
	struct str symbol;
	bool has_offset;
	uint64_t offset; /* from the symbol */
};

/* NULL, with a warning, if it cannot be read. The path must outlive it. */
struct binary *binary_open(const char *path, bool with_lines);
void binary_close(struct binary *binary);

/*
 * The functions at a frame, as from symbolizer_lookup(). NULL unless the binary has the frame's
 * symbol at its address; the first such frame gets a warning.
 */
const struct source_frames *binary_lookup(struct binary *binary, const struct printed_frame *frame,
					  bool is_caller);

/* Whether it starts as the symbols do that perf demangles. */
static inline bool is_cxx_or_rust(struct str symbol)
{
	return str_starts_with(symbol, STR("_Z")) || str_starts_with(symbol, STR("_R"));
}
