/*
 * Writes files under one directory and nowhere else, whatever their paths hold and whatever links
 * lie there. What it makes is for its owner alone.
 */
#pragma once

#include <sys/stat.h>

#include "lib/str.h"

/* Where a file goes. */
struct tree_place {
	int dir_fd; /* -1, with errno set, if it cannot be reached */
	char *name;
};

/* Makes the directory, and its parents, if need be. Returns a descriptor, or -1 and errno. */
int tree_open(const char *dir);

/* Makes the directories on the way. As at a real root, ".." leads no higher than the tree's top. */
struct tree_place tree_find(int root_fd, const char *path);
void tree_place_deinit(struct tree_place *place);

/* A descriptor for the regular file that is there, or -1. */
int tree_open_old(const struct tree_place *place);

/* Puts a whole file there or changes nothing. It gets the original's time, if that is known. */
int tree_write(const struct tree_place *place, struct str bytes, const struct stat *original);
