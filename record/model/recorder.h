/* A way to turn a live recording's events into its output. */
#pragma once

#include "lib/io/output.h"
#include "record/model/outcome.h"
#include "record/model/settings.h"

struct progress {
	uint64_t samples, lost;
	/* Nothing has lately needed a quick read of a process, such as a new file or a hole. */
	bool is_steady;
};

struct recorder {
	/* As output_open(). */
	int (*open_output)(struct output *out, const char *path, struct error *err);
	/* Returns the recorder's state, which is the context of its sink. The arguments outlive it.
	 */
	void *(*create)(const struct settings *settings, const struct origin *origin);
	void (*destroy)(void *state);
	const struct event_type *(*add_type)(void *state, struct event_type type);
	event_handler *handle;
	/* NULL if it does not unwind. */
	struct session *(*session)(void *state);

	/*
	 * Called once the sampler is open; events may come before. It starts the thread that
	 * writes, which has the output until join(). Returns a descriptor that becomes readable
	 * when the thread has finished, as it does early if a write fails; or -1.
	 */
	int (*start)(void *state, struct output *out, struct error *err);
	/* Called many times a second, to pass on what has gathered. It never waits for the output.
	 */
	struct progress (*flush)(void *state);
	/*
	 * Called once no more events will come, and again for as long as it returns true, to pass
	 * on samples that wait for names. NULL if none ever do.
	 */
	bool (*settle)(void *state, enum name_wait wait);
	/* No more events will come. The outcome lacks the losses. NULL means to write nothing. */
	void (*finish)(void *state, const struct outcome *outcome);
	void (*join)(void *state);
	/* After the output is complete: prints the summary. */
	int (*conclude)(void *state, struct error *err);
};

/* Unwinds and names each sample. */
extern const struct recorder recorder_named;
/* Saves the samples as perf.data. */
extern const struct recorder recorder_raw;
