/* A way to sample live processes. */
#pragma once

#include "lib/error.h"
#include "record/session.h"

struct sampler {
	const char *name;
	/*
	 * Gets ready to sample the process, with its threads and children, from its next exec on.
	 * Fills in the origin. Returns the sampler's state, or NULL.
	 */
	void *(*open)(const struct settings *settings, uint32_t pid, struct session *session,
		      struct origin *origin, struct error *err);
	void (*close)(void *state);
	/* A descriptor that is readable when drain() should be called without delay. */
	int (*wake_fd)(void *state);
	/* Hands over the events so far, in time order. */
	int (*drain)(void *state, struct error *err);
	/* Takes no more samples, and hands over the last events. */
	int (*stop)(void *state, struct error *err);
};

extern const struct sampler sampler_perf;
