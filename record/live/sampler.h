/* A way to sample live processes. */
#pragma once

#include "record/live/target.h"

/* What it points to outlives the sampler. */
struct sampling {
	const struct settings *settings;
	const struct target *target;
	struct child *child; /* held before its exec; it is sampled only as a TARGET_CHILD */
	struct event_sink sink;
	struct origin *origin; /* for the sampler to fill in */
	bool wants_cpu_times;  /* see sampling_counts_cpu_time() */
};

struct sampler {
	const char *name;
	/*
	 * Gets ready, and finds out all that can go wrong. Returns the sampler's state, or NULL. It
	 * takes no sample before start(), unless sampling_starts_at_exec().
	 */
	void *(*open)(const struct sampling *request, struct error *err);
	void (*close)(void *state);
	/* Not called if sampling_starts_at_exec(). */
	int (*start)(void *state, struct error *err);
	/* A descriptor that is readable when drain() should be called without delay. */
	int (*wake_fd)(void *state);
	/* If set: for how long events can safely pile up, whatever that descriptor says. Or 0. */
	uint64_t (*rest_ns)(void *state);
	/*
	 * Hands over the events so far, in time order. Called before start() too. Returns 1 if no
	 * more can come, though those so far are good.
	 */
	int (*drain)(void *state, struct error *err);
	/* Takes no more samples, hands over the last events, and leaves the target to run on. */
	int (*stop)(void *state, struct error *err);
};

extern const struct sampler sampler_perf;

static inline bool sampling_starts_at_exec(const struct sampling *request)
{
	return request->target->kind == TARGET_CHILD && !request->settings->start_after_ns;
}

/*
 * Once the origin is filled in: whether the weights are all of the target's CPU time. If so, the
 * sampler sends an EVENT_CPU_TIME for each thread that ends, where it can, and may send extra
 * samples.
 */
static inline bool sampling_counts_cpu_time(const struct sampling *request)
{
	return request->wants_cpu_times && request->origin->period_ns;
}

/* Opens the best sampler that the settings and the machine allow. Returns its state, or NULL. */
void *sampler_open_best(const struct sampling *request, const struct sampler **ret,
			struct error *err);
