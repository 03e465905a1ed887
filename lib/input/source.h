/* Finds and reads the source files that a profile names. */
#pragma once

#include "lib/base/arena.h"
#include "lib/cli/options.h"

struct search {
	string_list dirs;
	string_list maps; /* "OLD=NEW" */
};

option_setter option_source_dir; /* for dirs */
option_setter option_path_map;   /* for maps */
void search_deinit(struct search *search);

/* Adds the path as changed by the first map whose OLD is whole leading components of it. */
void source_add_mapped(struct buf *mapped, struct str path, const string_list *maps);

struct source {
	char *path;          /* where it was read; NULL if it was not */
	const char *why_not; /* then, the reason */
	bool is_withheld;    /* by source_guard.h */
	VEC(struct str) lines;
	struct arena arena;
};

/*
 * Reads only regular files, so that a path which names a FIFO or a device cannot block, and only
 * those that source_guard.h allows.
 */
void source_init(struct source *source, struct str recorded_path, const struct search *search);
void source_deinit(struct source *source);

/* Adds a line as printable text, with its tabs expanded. */
void source_add_code(struct buf *text, struct str code);

/* The files that were not read. Starts zeroed. */
struct source_gaps {
	size_t missing, withheld;
};

void source_gaps_count(struct source_gaps *gaps, const struct source *source);
void source_gaps_warn(const struct source_gaps *gaps);
