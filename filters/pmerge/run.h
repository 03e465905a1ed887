/* A sorted list of lines in a temporary file that has no name, written once and then read once. */
#pragma once

#include <stdio.h>

#include "lib/formats/folded.h"

struct run {
	struct folded_line line; /* the one that run_next() read */
	unsigned level;          /* the number of merges that made it */

	/* Private. */
	FILE *file;
	char buffer[64 << 10]; /* for the file: its own would be a page, and a system call for each
				*/
	struct buf stack;
	int write_errno;
};

/* The file is in host_temporary_directory(). */
int run_create(struct run **ret, struct error *err);
void run_destroy(struct run *run);

/* Appends a line to the struct run that is the context. run_rewind() reports a failure. */
folded_visitor run_add;

/* Ends the writing. */
int run_rewind(struct run *run, struct error *err);

/* Returns 1, or 0 at the end, or -1. */
int run_next(struct run *run, struct error *err);
