/* The files to merge, and the lists that --files-from reads. */
#pragma once

#include "lib/base/arena.h"
#include "lib/base/error.h"
#include "lib/base/vec.h"

/* Starts zeroed. */
struct paths {
	VEC(char *) list;
	struct arena arena;
};

/* Adds the names in a file, each ended by a newline or a zero byte. */
int paths_add_listed(struct paths *paths, const char *list, struct error *err);
void paths_deinit(struct paths *paths);
