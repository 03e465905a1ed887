/* Reads the sample stream: the text of perf script, prec and simpleperf. */
#pragma once

#include "lib/fold/sink.h"
#include "lib/input/detect.h"
#include "lib/input/input.h"

/* The input proved to be something else, and some of its lines were rejected. */
#define PERF_SCRIPT_MISTAKEN 1

/* The text has no signature. */
static inline bool perf_script_may_be(enum content content)
{
	/* Some samples look folded, "app 123", so that guess does not count. */
	return content == CONTENT_UNKNOWN || content == CONTENT_FOLDED ||
	       content == CONTENT_PERF_SCRIPT;
}

/* For a caller that needs more of the text than stacks hold. Reading then takes one thread. */
struct script_observer {
	/* Gets each distinct line of a frame. Unless it is a marker, a frame's site is its id here.
	 */
	struct strtab frame_lines;
	/* For each sample that is kept, before the sink takes its frames. */
	void (*see_sample)(void *context, const struct sink *sink, int32_t tid);
	/* For each comment, and each PERF_RECORD_ line. */
	void (*see_remark)(void *context, struct str line);
	void *context;
};

/* Reads to the end. The observer may be NULL. Returns 0, PERF_SCRIPT_MISTAKEN or -1. */
int perf_script_read(struct input *in, struct sink *sink, struct script_observer *observer,
		     struct error *err);
