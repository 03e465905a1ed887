/*
 * Hands the unwinder's rules to the library, which can then walk a stack in place of copying it.
 * A rule is handed over only once it has led to the same caller as in the unwinder.
 */
#pragma once

#include "record/samplers/heap/shared.h"
#include "record/session/session.h"

/* Starts zeroed, but for the header. */
struct heap_rules {
	struct heap_header *header;
	uint32_t count, slot_count;
};

struct unwound_copy {
	uint32_t pid, space;
	struct heap_frame leaf;
	struct str stack;
	const site_list *frames;
};

void heap_rules_learn(struct heap_rules *rules, struct session *session,
		      const struct unwound_copy *copy);
