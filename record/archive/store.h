/*
 * Writes files under one directory and nowhere else, whatever their paths hold and whatever links
 * lie there. What it makes is for its owner alone.
 */
#pragma once

#include <sys/stat.h>

#include "lib/base/str.h"

/* Where a file goes. */
struct store_place {
	int dir_fd; /* -1, with errno set, if it cannot be reached */
	char *name;
};

/* Makes the directory, and its parents, if need be. Returns a descriptor, or -1 and errno. */
int store_open(const char *dir);

/* Makes the directories on the way. As at a real root, ".." leads no higher than the tree's top. */
struct store_place store_find(int root_fd, const char *path);
void store_place_deinit(struct store_place *place);

/* A descriptor for the regular file that is there, or -1. */
int store_open_old(const struct store_place *place);

/* Puts a whole file there or changes nothing. It gets the original's time, if that is known. */
int store_write(const struct store_place *place, struct str bytes, const struct stat *original);
