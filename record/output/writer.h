/* The thread that names queued samples and writes them as the sample stream, or folded. */
#pragma once

#include "lib/io/output.h"
#include "record/output/naming.h"
#include "record/output/sample_counts.h"

struct writer {
	struct queue queue;
	/* Becomes readable when the thread has finished, as it does early if a write fails. */
	int done_fd;
	/* The thread's own, until writer_join(). */
	struct naming *naming;
	struct sample_counts counts;

	/* Private. */
	struct output *out;
	const struct sample_format *format;
	void *format_state;
	struct buf comm;
	VEC(uint8_t) leaf_kinds; /* for each site's index */
	const struct origin *origin;
	struct outcome outcome;
	bool is_cancelled;
	pthread_t thread;
};

/* The arguments must outlive it. The output is the thread's until writer_join(). */
int writer_start(struct writer *writer, struct output *out, const struct settings *settings,
		 const struct origin *origin, struct error *err);
void writer_deinit(struct writer *writer);

/* No more will be queued: the thread writes what is left, and the closing metadata. */
void writer_close(struct writer *writer, const struct outcome *outcome);

/* Ends the stream before it has begun, so that nothing is written. */
void writer_cancel(struct writer *writer);

/* Call it after writer_close() or writer_cancel(). */
void writer_join(struct writer *writer);
