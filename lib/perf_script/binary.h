/* A binary that perf's text names, for --inline: finds the text's frames in it. */
#pragma once

#include "lib/perf_script/frame_finder.h"
#include "lib/symbols/symbolizer.h"

struct binary;

/* NULL, with a warning, if it cannot be read. The path must outlive it. */
struct binary *binary_open(const char *path, bool with_lines);
void binary_close(struct binary *binary);

/*
 * The functions at a frame, as from symbolizer_lookup(). NULL unless the binary has the frame's
 * symbol at its address; the first such frame gets a warning.
 */
const struct source_frames *binary_lookup(struct binary *binary, const struct printed_frame *frame,
					  bool is_caller);
