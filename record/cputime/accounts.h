/*
 * Sets each thread's samples against the CPU time that the kernel has counted for it, and draws
 * the difference. It sits between a sampler and a recorder, and reads nothing by itself.
 */
#pragma once

#include "lib/base/intmap.h"
#include "record/cputime/gaps.h"

struct account {
	struct gap_owner owner;
	bool is_alone; /* what it starts is not sampled */
	bool has_exited;
	uint64_t before_ns;   /* its CPU time when sampling started */
	uint64_t runnable_ns; /* its time waiting for a CPU, when it was last read */

	/* Private. */
	bool has_gaps, is_closed, is_expiring;
	uint64_t settled_ns; /* since then: in samples, in gaps, or too little to draw */
	uint64_t ahead_ns;   /* in extra samples, which its next plain ones repeat */
	uint64_t cpus;       /* a bit for each that it was seen on */
};

/* Starts zeroed, but for the start of gaps, and is_user_only. */
struct accounts {
	struct gaps gaps;
	bool is_user_only;       /* the sampler does not see the kernel */
	VEC(struct account) all; /* each after the one that started it */
	uint64_t settled_ns;     /* of all threads, past and present */

	/* Private. */
	struct intmap index_of;
	uint64_t partial_ns; /* of samples that weigh less than a period, and were held back */
	uint64_t lost_ns;    /* at most this much that is not yet drawn is due to losses */
};

void accounts_deinit(struct accounts *accounts);

/* For a thread that is there when sampling starts. The account moves when the next is added. */
struct account *accounts_open(struct accounts *accounts, uint32_t pid, uint32_t tid,
			      struct str comm);

/* NULL if it has none. */
struct account *accounts_find(const struct accounts *accounts, uint32_t tid);

/* Takes in an event, and passes on what follows from it. */
void accounts_handle(struct accounts *accounts, const struct event *event);

/*
 * Takes a running thread's CPU time, once all the samples from before that reading have come. It
 * leaves alone what a sample may yet stand for.
 */
void accounts_update(struct accounts *accounts, struct account *account, uint64_t total_ns,
		     uint64_t now_ns);

/*
 * Takes the CPU time of all the processes since sampling started, which may be too low, and charges
 * those that have ended with what no account has.
 */
void accounts_reconcile(struct accounts *accounts, uint64_t total_ns, uint64_t now_ns);

/* After that, at the end: draws the rest too, as that thread's. */
void accounts_finish(struct accounts *accounts, uint64_t total_ns, struct gap_owner owner,
		     uint64_t now_ns);

/* Forgets the threads that had exited by the call before. */
void accounts_expire(struct accounts *accounts);
