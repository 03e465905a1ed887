#include "record/samplers/ptrace/tracees.h"

struct tracee *tracees_find(const struct tracees *tracees, uint32_t tid)
{
	uint32_t index = intmap_get(&tracees->index_of, tid);

	return index == INTMAP_NONE ? NULL : tracees->all.items[index];
}

struct traced_process *tracees_find_process(const struct tracees *tracees, uint32_t pid)
{
	const struct tracee *first = tracees_find(tracees, pid);

	if (first)
		return first->process;
	vec_foreach (tracee, &tracees->all) {
		if ((*tracee)->id.pid == pid)
			return (*tracee)->process;
	}
	return NULL;
}

struct tracee *tracees_add(struct tracees *tracees, struct thread_id id)
{
	struct traced_process *process = tracees_find_process(tracees, id.pid);
	struct tracee *tracee = xmalloc(sizeof(*tracee));

	if (!process) {
		process = xmalloc(sizeof(*process));
		*process = (struct traced_process){ .pid = id.pid };
	}
	process->thread_count++;
	*tracee = (struct tracee){ .id = id, .process = process };
	sample_timing_init(&tracee->timing, id.pid, id.tid);
	intmap_put(&tracees->index_of, id.tid, (uint32_t)tracees->all.count);
	vec_push(&tracees->all, tracee);
	return tracee;
}

void tracees_remove(struct tracees *tracees, struct tracee *tracee)
{
	uint32_t index = intmap_get(&tracees->index_of, tracee->id.tid);
	struct tracee *last = tracees->all.items[--tracees->all.count];

	tracees->all.items[index] = last;
	intmap_put(&tracees->index_of, last->id.tid, index);
	intmap_remove(&tracees->index_of, tracee->id.tid);
	if (!--tracee->process->thread_count) {
		layout_deinit(&tracee->process->layout);
		free(tracee->process);
	}
	sample_timing_deinit(&tracee->timing);
	free(tracee);
}
