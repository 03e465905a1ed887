/*
 * The lines of a call chain, leaf first. All but the address is optional:
 *
 *     ADDRESS symbol+0xOFFSET (module+0xOFFSET)
 *       file:line (inlined)
 */
#pragma once

#include "lib/fold/namer.h"

/* The line of a marker, such as MARKER_TRUNCATED. */
#define MARKER_FRAME(marker) MARKER_FRAME_START marker MARKER_FRAME_END
#define MARKER_FRAME_START "\t               0 "
#define MARKER_FRAME_END " ([unknown])\n"

/* Whether the line is laid out exactly as perf prints a frame, which no other line is. */
bool is_exact_frame(struct str line);

/* Whether the line starts with an address. A comm such as "dd" passes for one. */
bool may_be_frame(struct str line);

/*
 * Splits a line for which may_be_frame() holds. A final group that holds no whole path could be
 * part of the name, "StubRoutines (1)", and is taken for the module only if expect_module.
 */
struct raw_frame frame_parse(struct str line, bool expect_module);

/* The frame in the tail of a sample with no call chain, or nothing. */
struct str frame_in_tail(struct str tail, bool is_tracepoint);

struct source_line {
	struct str position; /* "file:line", or whatever perf prints when it has none */
	bool inlined;
};

/* Whether the line is indented as perf indents a source line, and cannot be a header or a frame. */
bool is_exact_source_line(struct str line);

bool source_line_parse(struct str line, struct source_line *source);
