/*
 * With perf record --call-graph fp,defer, a sample's chain ends in a cookie. The kernel walks the
 * user stack once, as the thread leaves the kernel, and writes those frames with the same cookie.
 * Samples wait here for them.
 */
#pragma once

#include "lib/base/buf.h"
#include "lib/base/intmap.h"
#include "lib/base/vec.h"
#include "record/model/event.h"

/* Starts zeroed, but for the handler. */
struct perf_deferred {
	event_handler *handle;
	void *context;

	/* Private. */
	VEC(struct deferring_thread) threads;
	struct intmap thread_of_tid;
	struct buf chain;
};

/*
 * Passes on a sample, at once or later. In its chain, the user frames replace the cookie. If they
 * never come, the chain ends with CONTEXT_USER_DEFERRED.
 */
void perf_deferred_add_sample(struct perf_deferred *deferred, const struct event *event);

void perf_deferred_add_frames(struct perf_deferred *deferred, uint32_t tid, uint64_t cookie,
			      struct str frames);

/* These pass on the samples that still wait: one thread's, and all. The second frees it too. */
void perf_deferred_end_thread(struct perf_deferred *deferred, uint32_t tid);
void perf_deferred_finish(struct perf_deferred *deferred);
