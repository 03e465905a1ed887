#include "record/import/perf/perf_deferred.h"

#include "lib/base/cursor.h"
#include "record/perf/perf_format.h"

#define WORD sizeof(uint64_t)

/* A thread's latest stay in the kernel. */
struct deferring_thread {
	uint32_t tid;
	uint64_t cookie;
	VEC(struct event) waiting; /* each owns its chain */
	/* Kept, since the thread can be sampled again between the walk and its return. */
	struct buf frames;
};

static void pass_on(struct perf_deferred *deferred, struct event event, struct str frames)
{
	deferred->chain.len = 0;
	buf_add(&deferred->chain, event.sample.chain);
	buf_add(&deferred->chain, frames);
	event.sample.chain = buf_str(&deferred->chain);
	deferred->handle(deferred->context, &event);
}

static void release(struct perf_deferred *deferred, struct deferring_thread *thread)
{
	vec_foreach (event, &thread->waiting) {
		pass_on(deferred, *event, buf_str(&thread->frames));
		free((char *)event->sample.chain.ptr);
	}
	thread->waiting.count = 0;
}

/* A new cookie ends the wait for the last one's frames, which were lost. */
static struct deferring_thread *thread_with(struct perf_deferred *deferred, uint32_t tid,
					    uint64_t cookie)
{
	uint32_t index = intmap_get(&deferred->thread_of_tid, tid);

	if (index == INTMAP_NONE) {
		index = (uint32_t)deferred->threads.count;
		intmap_put(&deferred->thread_of_tid, tid, index);
		vec_push(&deferred->threads, (struct deferring_thread){ .tid = tid });
	}

	struct deferring_thread *thread = &deferred->threads.items[index];
	if (thread->cookie != cookie) {
		release(deferred, thread);
		thread->cookie = cookie;
		thread->frames.len = 0;
	}
	return thread;
}

/* 0 if the chain has none. */
static uint64_t cookie_of(const struct sample_event *sample)
{
	if (sample->chain.len < 2 * WORD)
		return 0;

	struct cursor end = { .rest = str_skip(sample->chain, sample->chain.len - 2 * WORD),
			      .swap = sample->swap };
	return cursor_u64(&end) == CONTEXT_USER_DEFERRED ? cursor_u64(&end) : 0;
}

void perf_deferred_add_sample(struct perf_deferred *deferred, const struct event *event)
{
	const struct sample_event *sample = &event->sample;
	uint64_t cookie = cookie_of(sample);

	if (!cookie) {
		deferred->handle(deferred->context, event);
		return;
	}

	struct deferring_thread *thread = thread_with(deferred, event->tid, cookie);
	struct str chain = str_take(sample->chain, sample->chain.len - WORD);
	struct event copy = *event;

	/* A walk by frame pointers needs nothing else that is in the record. */
	copy.sample.branches = copy.sample.counters = copy.sample.raw = copy.sample.stack = STR("");
	copy.sample.chain.ptr = memcpy(xmalloc(chain.len), chain.ptr, chain.len);
	copy.sample.chain.len = chain.len;
	vec_push(&thread->waiting, copy);
	if (thread->frames.len)
		release(deferred, thread);
}

void perf_deferred_add_frames(struct perf_deferred *deferred, uint32_t tid, uint64_t cookie,
			      struct str frames)
{
	struct deferring_thread *thread = thread_with(deferred, tid, cookie);

	thread->frames.len = 0;
	buf_add(&thread->frames, frames);
	release(deferred, thread);
}

static void end_thread(struct perf_deferred *deferred, struct deferring_thread *thread)
{
	release(deferred, thread);
	vec_deinit(&thread->waiting);
	buf_deinit(&thread->frames);
}

void perf_deferred_end_thread(struct perf_deferred *deferred, uint32_t tid)
{
	uint32_t index = intmap_get(&deferred->thread_of_tid, tid);

	if (index == INTMAP_NONE)
		return;

	struct deferring_thread *thread = &deferred->threads.items[index];
	end_thread(deferred, thread);
	*thread = deferred->threads.items[--deferred->threads.count];
	intmap_put(&deferred->thread_of_tid, thread->tid, index);
	intmap_remove(&deferred->thread_of_tid, tid);
}

void perf_deferred_finish(struct perf_deferred *deferred)
{
	vec_foreach (thread, &deferred->threads)
		end_thread(deferred, thread);
	vec_deinit(&deferred->threads);
	intmap_deinit(&deferred->thread_of_tid);
	buf_deinit(&deferred->chain);
}
