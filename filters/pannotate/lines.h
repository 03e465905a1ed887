/* The cost of each source line of each function. */
#pragma once

#include "lib/analysis/costs.h"

#define FILE_NONE UINT32_MAX

struct line {
	const struct group *function;
	uint32_t file; /* FILE_NONE for the function's frames that have no position */
	uint64_t number;
	struct cost cost;
};

struct lines {
	/* Hottest function first; then by file, with FILE_NONE last; then by number. */
	VEC(struct line) list;
	struct strtab files;
};

/* costs is by function. */
void lines_init(struct lines *lines, const struct costs *costs);
void lines_deinit(struct lines *lines);
