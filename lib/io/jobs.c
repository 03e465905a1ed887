#include "lib/io/jobs.h"

#include <malloc.h>

#include "lib/base/host.h"

/* No job recurses, and the default would take 8 MiB of what ulimit -v allows. */
#define STACK_SIZE ((size_t)512 << 10)

/* At most one of the two threads waits at a time, so they share one condition. */
static void *run_jobs(void *context)
{
	struct jobs *self = context;

	pthread_mutex_lock(&self->lock);
	while (self->finished < self->added || !self->is_ending) {
		if (self->finished == self->added) {
			pthread_cond_wait(&self->changed, &self->lock);
			continue;
		}

		struct job job = self->queue[self->finished % JOBS_MAX];
		pthread_mutex_unlock(&self->lock);
		job.run(job.context);
		pthread_mutex_lock(&self->lock);
		self->finished++;
		pthread_cond_signal(&self->changed);
	}
	pthread_mutex_unlock(&self->lock);
	return NULL;
}

static void start_thread(struct jobs *self)
{
	pthread_attr_t attributes;

#ifdef M_ARENA_MAX
	/* A heap of its own would take another 64 MiB of that, and keep what it frees to itself. */
	mallopt(M_ARENA_MAX, 1);
#endif
	self->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	self->changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	self->has_thread = pthread_create(&self->thread, &attributes, run_jobs, self) == 0;
	pthread_attr_destroy(&attributes);
}

void jobs_deinit(struct jobs *self)
{
	if (self->has_thread) {
		pthread_mutex_lock(&self->lock);
		self->is_ending = true;
		pthread_mutex_unlock(&self->lock);
		pthread_cond_signal(&self->changed);
		pthread_join(self->thread, NULL);
		pthread_cond_destroy(&self->changed);
		pthread_mutex_destroy(&self->lock);
	}
	*self = (struct jobs){ 0 };
}

void jobs_add(struct jobs *self, void (*run)(void *context), void *context)
{
	if (!self->added && host_usable_cpus() > 1)
		start_thread(self);
	if (!self->has_thread) {
		self->added++;
		run(context);
		return;
	}
	jobs_wait(self, JOBS_MAX - 1);
	pthread_mutex_lock(&self->lock);
	self->queue[self->added++ % JOBS_MAX] = (struct job){ run, context };
	pthread_mutex_unlock(&self->lock);
	pthread_cond_signal(&self->changed);
}

void jobs_wait(struct jobs *self, size_t unfinished)
{
	if (!self->has_thread)
		return;
	pthread_mutex_lock(&self->lock);
	while (self->added - self->finished > unfinished)
		pthread_cond_wait(&self->changed, &self->lock);
	pthread_mutex_unlock(&self->lock);
}
