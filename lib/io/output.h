/*
 * Buffered output to standard output or to -o FILE. A regular file is replaced only when
 * output_commit() succeeds, so no failure and no signal leaves a part of the output in its place.
 */
#pragma once

#include <sys/stat.h>

#include "lib/base/buf.h"
#include "lib/base/error.h"

struct output {
	/* Add to this, and call output_drain() now and then. */
	struct buf buf;
	/* The errno of the first failed write. Later output is thrown away. */
	int write_errno;
	int fd;

	/* Private. */
	char *name, *final_path, *temp_path, *failure;
	bool is_private;
};

/* NULL or "-" is standard output. */
int output_open(struct output *out, const char *path, struct error *err);

/* The same, but a regular file is its writer's alone from the first byte, whatever it replaces. */
int output_open_private(struct output *out, const char *path, struct error *err);

/* Finishes and closes the output. Reports any write that failed since it was opened. */
int output_commit(struct output *out, struct error *err);

/* Ends the output as a failed write does, but with this error for output_commit() to report. */
void output_fail(struct output *out, const struct error *cause);

/* Closes the output and leaves the file as it was. */
void output_discard(struct output *out);

/* Whether committing would put the output in place of that file. */
bool output_replaces(const struct output *out, const struct stat *file);

void output_flush(struct output *out);

/* Writes the buffer if it is worth a system call. */
static inline void output_drain(struct output *out)
{
	if (out->buf.len >= (size_t)128 << 10)
		output_flush(out);
}

static inline void output_write(struct output *out, struct str s)
{
	buf_add(&out->buf, s);
	output_drain(out);
}
