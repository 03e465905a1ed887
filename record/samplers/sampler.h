/* A way to sample live processes. */
#pragma once

#include "record/target/target.h"

/* What it points to outlives the sampler. */
struct sampling {
	const struct settings *settings;
	const struct target *target;
	struct child *child; /* held before its exec; it is sampled only as a TARGET_CHILD */
	struct event_sink sink;
	struct session *session; /* behind the sink, for stacks that are kept; NULL with --raw */
	struct origin *origin;   /* for the sampler to fill in */
	bool wants_cpu_times;    /* see sampling_counts_cpu_time() */
};

struct sampler {
	const char *name;
	bool is_general; /* it samples CPU time: --sampler takes its name, and it may be the default
			  */

	/* Choosing it. Each of these may be NULL. */
	/* Whether an option of its own, such as --wall, calls for it. */
	bool (*is_asked_for)(const struct settings *settings);
	/* Fails if the settings call for it along with something that rules it out. */
	int (*check_settings)(const struct settings *settings, struct error *err);
	/* Whether the machine forbids it, and why. The last general sampler has none. */
	bool (*is_denied)(struct error *reason);
	/* Whether it would take whole stacks if --deep were added. */
	bool (*can_go_deep)(const struct settings *settings);
	/* As open(), when the general sampler before it was denied. The first needs none. */
	void *(*open_as_fallback)(const struct sampling *request, const char *denial,
				  struct error *err);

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

/* For --sampler: sets a const char * to a sampler's name, or to NULL for "auto". */
option_setter sampler_choose_name;

int sampler_check_settings(const struct settings *settings, struct error *err);

/* Opens the best sampler that the settings and the machine allow. Returns its state, or NULL. */
void *sampler_open_best(const struct sampling *request, const struct sampler **ret,
			struct error *err);
