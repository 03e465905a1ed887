/* The weight of each sampled address, and what the sample stream says of each binary. */
#pragma once

#include "lib/analysis/overview.h"
#include "lib/base/intmap.h"
#include "lib/fold/settings.h"
#include "lib/perf_script/frame_finder.h"

/* A distinct leaf frame. */
struct site {
	struct printed_frame
		frame;        /* of the function that holds the code; unnamed, it has no symbol */
	struct str inlined;   /* the symbols inlined there, one on each line */
	bool is_in_chain;     /* perf prints other addresses for samples with no call chain */
	bool has_file_offset; /* from perf script -F +dsoff */
	uint64_t file_offset;
	int32_t tid; /* of its first sample; 0 if unknown */
	uint64_t weight;
};

struct mapping {
	uint64_t start, len, file_offset;
};

struct module {
	struct str path; /* as recorded; empty for frames that name none */
	VEC(struct site) sites;
	bool has_frames;  /* leaves or callers */
	struct str build; /* as in lib/symbols/build_line.h; empty if the stream does not say */
	bool has_several_builds;
	bool was_unread;              /* by prec, for some samples or all */
	VEC(struct mapping) mappings; /* from perf script --show-mmap-events */
};

struct samples {
	VEC(struct module) modules;
	bool is_from_prec;
	uint64_t written_ns; /* a time since 1970 by which a recording had ended; or 0 */
	struct overview overview;

	/* Private. */
	struct profile profile;
	struct strtab paths, texts;
};

/* Reads the NULL-terminated paths. Call samples_deinit() even after a failure. */
int samples_read(struct samples *samples, char *const *paths, const struct fold_settings *settings,
		 struct error *err);
void samples_deinit(struct samples *samples);
