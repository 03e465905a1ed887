/* Folded stacks, "root;caller;leaf WEIGHT": the one reader and the one writer. */
#pragma once

#include "lib/cli/options.h"
#include "lib/io/output.h"
#include "lib/profile/profile.h"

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
	/* Reads the samples' times. With ORDER_KEEP they are read anyway, and give the order. */
	bool keeps_times;
	/* NULL, or what to warn of if the input has times and they are not read. */
	const char *times_warning;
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

struct input;

/* As folded_read(), for one input that is open, and known to be folded. The caller warns of
 * rejects. */
int folded_read_input(struct input *in, const struct folded_options *options,
		      struct profile *profile, struct error *err);

/* For input that may not fit in memory, or whose files are to be told apart. */
struct folded_parts {
	/*
	 * When the stacks take about memory_max bytes, take() gets them, and the profile is emptied
	 * of all but its metadata. The last part stays in the profile, as do stacks in time order
	 * or with times.
	 */
	size_t memory_max;
	int (*take)(struct profile *part, void *context, struct error *err);
	void *context;
	/* Puts each file's stacks under a frame that is named after the file. */
	bool label;
};

int folded_read_parts(char *const *paths, const struct folded_options *options,
		      const struct folded_parts *parts, struct profile *profile, struct error *err);

/* A line of folded text. `before` counts only in a differential. */
struct folded_line {
	struct str stack;
	struct weight before, weight;
	const struct stack *source; /* from folded_visit() */
};

/* Returns whether to go on. The line's text lasts only for the call. */
typedef bool folded_visitor(const struct folded_line *line, void *context);

/* Gives each line that folded_write() would write, in its order, and renames roots as it does. */
int folded_visit(struct profile *profile, folded_visitor *visit, void *context, struct error *err);

struct folded_sink {
	struct output *out;
	bool differential;
	struct times_writer *times; /* or NULL */
};

/* A visitor that writes each line to a struct folded_sink, until a write fails. */
folded_visitor folded_write_line;

/*
 * Writes the metadata, if any, and the stacks: sorted bytewise, or as they stand in time order.
 * Sorted stacks have their times below them, and dropping those for time order gives a warning. A
 * root frame that would turn its line into a comment is renamed in the profile, "#a" to "_#a",
 * and a stack of one blank frame to "_".
 */
int folded_write(struct profile *profile, struct output *out, struct error *err);
