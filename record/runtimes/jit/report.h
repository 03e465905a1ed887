/* What people should know about a profile's generated code. */
#pragma once

#include "lib/base/buf.h"
#include "record/os/jit_engine.h"

struct jit_process;

/* The samples of one runtime that have generated frames. */
struct engine_counts {
	const struct jit_engine *engine;
	bool is_saved; /* so its files may be on another machine */
	uint64_t samples;
	uint64_t truncated;             /* in generated code */
	uint64_t without_frame_pointer; /* of processes not known to have the flag for it */
	/* Those with a frame that has no name, by what their process has written. */
	uint64_t without_file, not_in_map, not_in_dump;
};

/* Starts zeroed. */
struct jit_report {
	VEC(struct engine_counts) engines;
	uint64_t ambiguous; /* samples at an address that had several names, with no times */
	unsigned warning_count;
};

void jit_report_deinit(struct jit_report *report);

struct engine_counts *jit_report_counts(struct jit_report *report, const struct jit_engine *engine);

/* Warns of a process's files that are there and could not be used, or not all of them. */
void jit_report_files(struct jit_report *report, const struct jit_process *process);

/* Adds a sentence for each shortcoming that touches a large share of that many samples. */
void jit_report_advise(const struct jit_report *report, uint64_t samples, struct buf *line);

/* How many samples have generated frames. */
uint64_t jit_report_samples(const struct jit_report *report);
