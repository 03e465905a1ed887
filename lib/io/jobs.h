/*
 * Runs jobs one after another on a second thread. Where there is only one CPU, or no thread can be
 * had, each job runs as it is added. Only one thread may use it.
 */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

#define JOBS_MAX 8

/* Starts zeroed, and has no thread until its first job. From then on it must not move. */
struct jobs {
	/* Private. */
	struct job {
		void (*run)(void *context);
		void *context;
	} queue[JOBS_MAX];
	size_t added, finished;
	bool has_thread, is_ending;
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;
};

/* Waits for the jobs that are left. */
void jobs_deinit(struct jobs *self);

/* Waits first, if JOBS_MAX are unfinished. */
void jobs_add(struct jobs *self, void (*run)(void *context), void *context);

/* Waits until at most that many are unfinished. What the others wrote can then be read. */
void jobs_wait(struct jobs *self, size_t unfinished);
