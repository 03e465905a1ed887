/*
 * Sums any number of profiles in bounded memory. Files are read one at a time into a profile; when
 * that is full it becomes a sorted run on disk, and the runs are merged as streams.
 */
#pragma once

#include "lib/formats/folded.h"

struct merge_options {
	struct folded_options reading;
	bool label, drop_meta;
	size_t memory_max; /* for the stacks of the profile */
};

/* The output is what folded_write() gives after folded_read(), whatever memory_max is. */
int merge_files(char *const *paths, const struct merge_options *options, struct output *out,
		struct error *err);
