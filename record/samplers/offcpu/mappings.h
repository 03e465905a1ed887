/*
 * Under ptrace, nothing announces a mapping, and the tracer looks only at threads that run. This
 * reads a process's mappings when it blocks, if its size or its stack shows that they have changed.
 */
#pragma once

#include "record/samplers/ptrace/layout.h"

#define MAPPINGS_SLOTS 256

/* Starts zeroed. Processes that share a slot only cause needless reads. */
struct mappings {
	struct {
		uint32_t pid;
		uint64_t pages;
		struct layout *layout;
	} slots[MAPPINGS_SLOTS];
};

void mappings_deinit(struct mappings *mappings);

/* The sample is of the wait, or NULL. */
void mappings_refresh(struct mappings *mappings, uint32_t pid, uint32_t tid,
		      const struct event_sink *sink, const struct sample_event *sample);

/* Whether the sink has been told nothing else since the last refresh. */
bool mappings_are_reported(const struct mappings *mappings, uint32_t pid);

/* For when the sink has dropped what it was told, at an exec or for the tracer's news. */
void mappings_forget(struct mappings *mappings, uint32_t pid);

/* Where the mapping that holds an address starts and ends. Both are 0 if there is none. */
struct extent {
	uint64_t start, end;
};

struct extent mappings_extent(uint32_t tid, uint64_t addr);
