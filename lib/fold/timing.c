#include "lib/fold/timing.h"

#include "lib/fold/queue.h"

#define NO_TRACK UINT32_MAX

struct timed_thread {
	int32_t pid, tid;
	int32_t idle_cpu; /* TIMELINE_NO_ID unless it is a CPU's idle thread */
	struct buf comm;
	uint64_t comm_time_ns;
	uint32_t track;
};

struct queued_time {
	struct timed_sample sample;
	uint32_t thread;
};

void timing_deinit(struct timing *timing)
{
	vec_foreach (thread, &timing->threads)
		buf_deinit(&thread->comm);
	strtab_deinit(&timing->keys);
	vec_deinit(&timing->threads);
	vec_deinit(&timing->queued);
}

static uint32_t find_thread(struct timing *timing, struct str key, struct timed_thread ids,
			    struct str comm)
{
	if (!timing->threads.count ||
	    !str_equal(key, strtab_get(&timing->keys, timing->last_thread)))
		timing->last_thread = strtab_intern(&timing->keys, key);
	if (timing->last_thread == timing->threads.count)
		vec_push(&timing->threads, (struct timed_thread){ ids.pid, ids.tid, ids.idle_cpu,
								  .track = NO_TRACK });

	struct timed_thread *thread = &timing->threads.items[timing->last_thread];
	if (ids.comm_time_ns < thread->comm_time_ns)
		return timing->last_thread;

	/* A tie must not go by arrival, which depends on how threads shared the reading. */
	int order = str_compare(comm, buf_str(&thread->comm));
	if (order > 0 || (order && ids.comm_time_ns > thread->comm_time_ns)) {
		thread->comm.len = 0;
		buf_add(&thread->comm, comm);
	}
	thread->comm_time_ns = ids.comm_time_ns;
	return timing->last_thread;
}

static int32_t id_of(const struct sample *sample, enum sample_field field, int32_t id)
{
	return (sample->fields & field) && id >= 0 ? id : TIMELINE_NO_ID;
}

uint32_t timing_find_thread(struct timing *timing, const struct sample *sample)
{
	struct timed_thread ids = {
		.pid = id_of(sample, SAMPLE_PID, sample->pid),
		.tid = id_of(sample, SAMPLE_TID, sample->tid),
		.comm_time_ns = sample->time_ns,
	};

	/* Every CPU has an idle thread of its own, and all have the id 0. */
	ids.idle_cpu = ids.tid ? TIMELINE_NO_ID : id_of(sample, SAMPLE_CPU, sample->cpu);

	const int32_t key[] = { ids.pid, ids.tid, ids.idle_cpu };
	return find_thread(timing,
			   sample->fields & SAMPLE_TID
				   ? (struct str){ (const char *)key, sizeof(key) }
				   : sample->comm,
			   ids, sample->comm);
}

void timing_add(struct timing *timing, uint32_t thread, const struct timed_sample *sample,
		struct timeline *timeline)
{
	uint32_t *track = &timing->threads.items[thread].track;

	if (*track == NO_TRACK)
		*track =
			timeline_add_track(timeline, (struct track_name){ STR(""), STR(""), 0, 0 });
	timeline_add(timeline, *track, sample);
}

void timing_queue(struct timing *timing, uint32_t thread, const struct timed_sample *sample)
{
	vec_push(&timing->queued, (struct queued_time){ *sample, thread });
}

void timing_move(struct timing *from, const struct stack_queue *queue, struct timing *to,
		 struct timeline *timeline)
{
	vec_foreach (queued, &from->queued) {
		const struct timed_thread *thread = &from->threads.items[queued->thread];

		queued->sample.node = queue->stacks.items[queued->sample.node].leaf;
		timing_add(to,
			   find_thread(to, strtab_get(&from->keys, queued->thread), *thread,
				       buf_str(&thread->comm)),
			   &queued->sample, timeline);
	}
	from->queued.count = 0;
}

bool timing_is_all_zero(const struct timing *timing)
{
	vec_foreach (thread, &timing->threads) {
		if (thread->comm_time_ns)
			return false;
	}
	return timing->threads.count > 0;
}

void timing_finish(const struct timing *timing, struct timeline *timeline)
{
	struct buf name = { 0 };

	vec_foreach (thread, &timing->threads) {
		if (thread->track == NO_TRACK)
			continue;
		name.len = 0;
		buf_add(&name, buf_str(&thread->comm));
		if (thread->idle_cpu != TIMELINE_NO_ID && !str_find_char(buf_str(&name), '/'))
			buf_printf(&name, "/%d", thread->idle_cpu);
		timeline->tracks.items[thread->track].name =
			(struct track_name){ STR(""),
					     arena_copy_str(&timeline->arena, buf_str(&name)),
					     thread->pid, thread->tid };
	}
	buf_deinit(&name);
}
