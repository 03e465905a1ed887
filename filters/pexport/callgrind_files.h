/*
 * Chooses the file of each function in the callgrind format. callgrind_annotate knows a function by
 * its file's text and its name alone, so one file needs one text, and two functions need two.
 */
#pragma once

#include "filters/pexport/export.h"

#define CALLGRIND_UNKNOWN "???"

struct callgrind_files {
	struct strtab plain_paths;
	VEC(struct str) spellings;   /* for each plain path, the first that was met */
	struct strtab placeless;     /* the names of functions with no position */
	VEC(uint32_t) module_counts; /* for each of those */
	struct buf text;
};

/* The outline outlives it. */
void callgrind_files_init(struct callgrind_files *files, const struct outline *outline);
void callgrind_files_deinit(struct callgrind_files *files);

/* Empty if unknown. It lasts until the next call. */
struct str callgrind_file_of(struct callgrind_files *files, const struct export_frame *frame);
