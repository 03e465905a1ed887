/*
 * Joins what perf script --no-merge-callchains prints apart, for perf record --call-graph fp,defer:
 *
 *     app 7 1.000001: 250000 cpu-clock:
 *             ffffffff8100013e entry_SYSCALL_64_after_hwframe+0x76 ([kernel.kallsyms])
 *                    300000001 (cookie) ([unknown])
 *
 *     app 7 1.000002: DEFERRED CALLCHAIN [cookie: 300000001]
 *                 7f103988fba0 main+0x10 (/app)
 *
 * Any number of samples may have one cookie, and other threads' samples may come between.
 */
#pragma once

#include "lib/base/intmap.h"
#include "lib/fold/sink.h"

/* These two give 0 for any other line. */
uint64_t deferred_cookie_in_frame(struct str line);
uint64_t deferred_cookie_in_header(struct str line);

/* Ends the sink's open sample, whose frames are in sink->frames. */
typedef int sample_ender(void *context);

/* Starts zeroed, but for the first three. The functions pass on end_sample's failure. */
struct deferred {
	struct sink *sink;
	sample_ender *end_sample;
	void *context;

	/* Private. */
	VEC(struct deferred_chain) chains;
	struct intmap chain_of_cookie;
	struct intmap last_chain_of_tid;
	VEC(uint32_t) free_chains;
};

void deferred_deinit(struct deferred *deferred);

/* In place of ending the sink's open sample: keeps it until its user frames are known. */
int deferred_add_sample(struct deferred *deferred, uint64_t cookie, int32_t tid);

/* sink->frames holds the user frames for that cookie. */
int deferred_add_frames(struct deferred *deferred, uint64_t cookie);

/* Ends the samples that still wait, with sink->frames in place of their user frames. */
int deferred_finish(struct deferred *deferred);
