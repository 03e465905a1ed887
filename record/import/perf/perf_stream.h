/* Splits one file of a perf recording into records, and unpacks those that are compressed. */
#pragma once

#include "record/import/data_file.h"

/* Starts zeroed, but for the first three. The file is at its first record. */
struct perf_stream {
	struct data_file *file;
	bool swap;
	uint64_t end; /* of the records; UINT64_MAX if they run to the end of the file */

	uint64_t record_offset; /* of the last record, or of the compressed one that held it */
	bool is_cut, has_trace;

	/* Private. Compressed records are one zstd stream, and a record may span two of them. */
	void *zstd;
	struct str packed;
	bool may_unpack_more;
	struct buf unpacked;
	size_t taken;
};

void perf_stream_deinit(struct perf_stream *stream);

/* Returns 1 and a record, which lasts until the next call; or 0 after the last; or -1. */
int perf_stream_next(struct perf_stream *stream, struct str *ret, struct error *err);

/* As data_file_damaged(), at the last record. */
#define perf_stream_damaged(stream, err, ...) \
	data_file_damaged((stream)->file, (stream)->record_offset, err, __VA_ARGS__)
