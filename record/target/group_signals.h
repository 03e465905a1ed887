/*
 * Tells a signal for prec alone from one for its whole process group or cgroup, which the program
 * has had too. Nothing in a signal says which it is, so an idle process beside prec, which nobody
 * would signal alone, notes what reaches it.
 */
#pragma once

#include <signal.h>
#include <stdint.h>

#include "lib/base/error.h"

/* Zeroed, it stands for no process. */
struct group_signals {
	pid_t pid;
	int socket;
};

/* Forks. The signals must be blocked, and no thread started. */
int group_signals_start(struct group_signals *group_signals, const sigset_t *signals,
			struct error *err);
void group_signals_stop(struct group_signals *group_signals);

/* When it last got the signal, on the monotonic clock and perhaps late. 0 if never, or if it is
 * gone. */
uint64_t group_signals_last_seen_ns(const struct group_signals *group_signals, int signo);
