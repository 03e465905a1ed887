/* The bytes of a saved profile: a file, a pipe, or either one compressed. */
#pragma once

#include "lib/base/buf.h"
#include "lib/input/stream.h"

struct data_file {
	const char *name; /* for messages */
	uint64_t offset;  /* of the next byte to be read */
	uint64_t size;    /* known once it is seekable */

	struct stream *stream;

	/* Private. */
	int fd; /* once it is seekable */
	uint64_t fd_start;
	struct buf buffer;
	size_t taken;
};

/* "-" is standard input. The path must outlive it. */
int data_file_open(struct data_file *file, const char *path, struct error *err);
void data_file_close(struct data_file *file);

/*
 * Gives the next size bytes, or fewer if the file ends first. They last until the next call. Memory
 * is taken only for bytes that are really there, so size may be a claim, or SIZE_MAX for all.
 */
int data_file_peek(struct data_file *file, size_t size, struct str *ret, struct error *err);

/* As data_file_peek(), and moves past them. */
int data_file_read(struct data_file *file, size_t size, struct str *ret, struct error *err);

/* Moves on by size bytes. Returns 1, or 0 if the file ends first, or -1. */
int data_file_skip(struct data_file *file, uint64_t size, struct error *err);

/* Call it while the offset is 0. A pipe or a compressed file is copied to a nameless one in TMPDIR.
 */
int data_file_make_seekable(struct data_file *file, struct error *err);

void data_file_seek(struct data_file *file, uint64_t offset);

/* Reports damage, as "name: offset 0x68: what is wrong; ...", and gives -1. */
#define data_file_damaged(file, offset, err, ...) \
	(error_format(err, __VA_ARGS__), data_file_locate(file, offset, err), error_status())

/* For the macro above. */
void data_file_locate(const struct data_file *file, uint64_t offset, struct error *err);
