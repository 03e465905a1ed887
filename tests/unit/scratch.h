/* Trees of files that a test makes in a directory of its own. */
#pragma once

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

#include "lib/base/mem.h"
#include "lib/base/str.h"

/* Makes the directories on the way to it. The caller frees it. */
static inline char *scratch_path(const char *root, const char *name)
{
	char *path = xasprintf("%s/%s", root, name);

	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0700);
		*slash = '/';
	}
	return path;
}

static inline int scratch_remove_one(const char *path, const struct stat *st, int kind,
				     struct FTW *walk)
{
	return remove(path);
}

static inline int scratch_remove(const char *root)
{
	return nftw(root, scratch_remove_one, 8, FTW_DEPTH | FTW_PHYS);
}
