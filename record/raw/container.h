/*
 * Wraps records as compressed perf.data: in the file format where the output can be rewound, and
 * otherwise in the format for pipes. A failed write shows in the output's write_errno.
 */
#pragma once

#include <sys/utsname.h>
#include <zstd.h>

#include "lib/io/output.h"
#include "record/raw/encoder.h"

/* Starts zeroed, but for the first group. */
struct container {
	struct output *out;
	struct byte_format format;
	const struct origin *origin;
	const raw_type_list *types;
	struct utsname system;
	uint32_t cpu_count;

	uint64_t size; /* of all that was written */

	/* Private. */
	bool is_pipe;
	ZSTD_CCtx *zstd;
	struct fields build_ids;
	uint64_t data_start, unpacked_size;
};

void container_start(struct container *self);
void container_deinit(struct container *self);

void container_add_records(struct container *self, struct str records);

/* A file that is cut loses its header's sections, so notes repeat what is known at the start. */
void container_note_features(const struct container *self, struct fields *records);

/* Lists a binary in the header, for tools that do not read the id in each mapping. */
void container_add_build_id(struct container *self, const char *path, const struct build_id *id,
			    bool in_kernel);

/* The kernel's symbols, which may be empty, are in the format of /proc/kallsyms. */
void container_finish(struct container *self, struct str kernel_symbols);
