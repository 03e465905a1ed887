/* Folded stacks, "root;caller;leaf WEIGHT": the one reader and the one writer. */
#pragma once

#include "lib/options.h"
#include "lib/output.h"
#include "lib/profile.h"

enum folded_columns {
	COLUMNS_DETECT,
	COLUMNS_ONE,
	COLUMNS_TWO, /* a differential */
};

enum folded_order {
	ORDER_FROM_META,
	ORDER_KEEP, /* the input's order is time order */
	ORDER_MERGE,
};

struct folded_options {
	bool strict;
	enum folded_columns columns;
	enum folded_order order;
};

/* --strict, --diff and --no-diff, which set folded_flags. */
extern const struct option_spec folded_option_table[];
extern struct folded_options folded_flags;

/*
 * Reads the NULL-terminated paths, as if joined, into a profile fresh from profile_init(). Warns of
 * lines that it skips. Finding no stack at all is an error.
 */
int folded_read(char *const *paths, const struct folded_options *options, struct profile *profile,
		struct error *err);

/*
 * Writes the metadata, if any, and the stacks: sorted bytewise, or as they stand in time order. A
 * root frame that would turn its line into a comment is renamed in the profile, "#a" to "_#a",
 * and a stack of one blank frame to "_".
 */
int folded_write(struct profile *profile, struct output *out, struct error *err);
