/* Which instructions of a function to show, and how to mark its jumps and loops. */
#pragma once

#include "filters/pannotate/asm/code.h"

#define LOOP_LANES 4

enum lane_mark {
	LANE_EMPTY,
	LANE_TOP, /* a later instruction jumps back here */
	LANE_BODY,
	LANE_BOTTOM, /* the last that does */
};

struct row {
	bool is_shown, is_target;
	uint8_t lanes[LOOP_LANES]; /* the innermost loop first */
};

struct code_layout {
	struct row *rows; /* for each instruction; the caller frees them */
	unsigned lane_count;
};

/* context is the number of instructions to show around each that has weight. */
struct code_layout layout_code(const struct code *code, uint32_t context);
