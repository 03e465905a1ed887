/*
 * operf.data has no times, and each CPU's records come in turn, so a sample may precede the mapping
 * that it needs. This gathers what the whole file says of each process, to tell the session first.
 */
#pragma once

#include "record/session/session.h"

struct history_entry {
	struct event event;
	uint64_t born_ns; /* when its thread or process was forked; 0 if it was there before */
	size_t position;
};

/* Starts zeroed. */
struct operf_history {
	/* Private. */
	VEC(struct history_entry) entries;
	struct intmap fork_of_tid, named_tids, pid_of_sampled_tid;
	VEC(uint32_t) sampled_tids;
	struct arena arena;
};

void operf_history_deinit(struct operf_history *history);

/* Takes any event, in the file's order. A fork needs its time_ns. */
void operf_history_add(struct operf_history *history, const struct event *event);

/* Gives each process all its mappings and its parent's, and each thread its last name. */
void operf_history_report(struct operf_history *history, struct session *session);

/* Warns if a process had two files at one address, since a sample there may be of either. */
void operf_history_warn_of_overlaps(struct operf_history *history, const char *file_name);
