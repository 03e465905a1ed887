#include "lib/fold/timeline.h"

struct moment {
	uint32_t thread, node;
	uint64_t time_ns, arrival, weight;
};

void timeline_deinit(struct timeline *timeline)
{
	strtab_deinit(&timeline->threads);
	vec_deinit(&timeline->moments);
}

uint32_t timeline_thread(struct timeline *timeline, const struct sample *sample)
{
	/* Every CPU has an idle thread of its own, and all have the id 0. */
	const int32_t ids[] = { sample->pid, sample->tid, sample->tid ? 0 : sample->cpu };

	return strtab_intern(&timeline->threads,
			     sample->fields & SAMPLE_TID
				     ? (struct str){ (const char *)ids, sizeof(ids) }
				     : sample->comm);
}

void timeline_add(struct timeline *timeline, uint32_t thread, uint64_t time_ns, uint32_t node,
		  uint64_t weight)
{
	struct moment moment = { thread, node, time_ns, timeline->moments.count, weight };

	vec_push(&timeline->moments, moment);
}

static int compare_moments(const void *left, const void *right)
{
	const struct moment *a = left, *b = right;

	if (a->thread != b->thread)
		return a->thread < b->thread ? -1 : 1;
	if (a->time_ns != b->time_ns)
		return a->time_ns < b->time_ns ? -1 : 1;
	return (a->arrival > b->arrival) - (a->arrival < b->arrival);
}

int timeline_finish(struct timeline *timeline, struct profile *profile, struct error *err)
{
	vec_sort(&timeline->moments, compare_moments);
	vec_foreach (moment, &timeline->moments) {
		struct stack stack = { .node = moment->node, .weight = weight_of(moment->weight) };

		if (profile_add(profile, stack, err) < 0)
			return -1;
	}
	return 0;
}
