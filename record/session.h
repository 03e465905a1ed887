/* Follows the events of a recording, in time order, and turns each sample into a stack of sites. */
#pragma once

#include "record/queue.h"
#include "record/settings.h"

struct losses {
	uint64_t in_rings;  /* records that the kernel had no room for */
	uint64_t in_queue;  /* samples dropped because the output was not being read */
	uint64_t throttles; /* times that the kernel paused sampling */
};

struct session {
	struct losses losses;

	/* Private. */
	const struct settings *settings;
	const struct sampling *sampling;
	struct queue *queue;
	struct batch *batch;
	struct modules modules;
	struct tasks tasks;
	struct sites sites;
	struct unwind_context unwind;
	uint64_t last_loss_ns;
};

/* The arguments must outlive it. What it queues points into it. */
void session_init(struct session *session, const struct settings *settings,
		  const struct sampling *sampling, struct queue *queue);
void session_deinit(struct session *session);

/* An event_handler, whose context is the session. */
void session_handle(void *context, const struct event *event);

/* Queues the samples since the last call. */
void session_flush(struct session *session);
