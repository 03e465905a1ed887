/*
 * Computes the weight of each off-CPU sample. Sampling says where a thread
 * waits. The scheduler says for how long in all: it is what is left of the wall time after running
 * and waiting for a CPU. This weighs by the first, and keeps the sum to the second.
 */
#pragma once

#include "record/os/thread_stat.h"

struct wait_account {
	uint64_t polled_ns; /* the time of the last poll */
	uint64_t seen_ns;   /* and of the one that first saw the last wait */
	bool was_blocked;
	struct schedule schedule;

	/* Off-CPU time that no wait is charged with. */
	uint64_t runnable_ns;
	uint64_t unseen_ns;

	/* Private. */
	bool was_ever_blocked;
	int64_t owed_ns;     /* blocked time, less what was charged or given up as unseen */
	uint64_t tail_ns;    /* how much longer the last wait may have lasted than it was charged */
	uint64_t skipped_ns; /* of short waits before late polls, for timely ones to share out */
	uint64_t last_skip_ns;        /* when it last grew */
	uint64_t even_ns, even_turns; /* when it was last seen blocked, which settles the account */
};

/* To the wait that was seen last, to a new one, and to those between that were too short to see. */
struct charge {
	uint64_t last_ns, new_ns, missed_ns;
};

struct wait_account wait_account_open(uint64_t now_ns, struct schedule schedule);

/* Whether a thread that is blocked now is still in the wait of the last poll. */
static inline bool wait_account_is_same_wait(const struct wait_account *account,
					     struct schedule schedule)
{
	return account->was_blocked && schedule.turns == account->schedule.turns &&
	       schedule.running_ns == account->schedule.running_ns;
}

/* Each enters one poll. The interval is the usual time between polls. */
struct charge wait_account_blocked(struct wait_account *account, uint64_t now_ns,
				   struct schedule schedule, uint64_t interval_ns);
void wait_account_awake(struct wait_account *account, uint64_t now_ns, struct schedule schedule,
			uint64_t interval_ns);

/* Returns what is still due to the last wait, which is charged no more unless it goes on. */
uint64_t wait_account_settle(struct wait_account *account, uint64_t interval_ns);

/* After the last poll, and that: returns the time of waits that were too short to see. */
uint64_t wait_account_close(struct wait_account *account, uint64_t interval_ns);
