/* Puts named sites in the place of a sample's generated frames. */
#pragma once

#include "record/runtimes/jit/process.h"
#include "record/runtimes/jit/report.h"
#include "record/unwind/batch.h"

/* Starts zeroed, but for the first three. */
struct labels {
	struct sites *sites;
	struct module *anonymous;
	bool with_lines;
	struct jit_report report;

	/* Private. */
	struct strtab texts;
	VEC(struct jit_found) found;
	struct buf path;
};

void labels_deinit(struct labels *labels);

/* Whether the process's files could name any of the frames. */
bool labels_are_needed(const struct jit_process *process, const struct site *const *frames,
		       uint32_t count);

/* Changes nothing and returns false if better names may still come, unless it must not wait. */
bool labels_apply(struct labels *labels, struct jit_process *process, struct queued_sample *sample,
		  const struct site **frames, bool may_wait);
