#include "record/runtimes/runtimes.h"

extern const struct runtime runtime_go, runtime_jit, runtime_python;

const struct runtime *const runtime_list[] = { &runtime_go, &runtime_jit, &runtime_python, NULL };

#define RUNTIME_COUNT (ARRAY_LEN(runtime_list) - 1)

#define CALL_EACH(self, hook, ...)                                               \
	for (size_t i = 0; i < RUNTIME_COUNT; i++) {                             \
		if (runtime_list[i]->hook)                                       \
			runtime_list[i]->hook((self)->states[i], ##__VA_ARGS__); \
	}

struct runtimes {
	void *states[RUNTIME_COUNT];
	struct runtime_report report;
};

struct runtimes *runtimes_create(const struct runtime_host *host)
{
	struct runtimes *self = xcalloc(1, sizeof(*self));

	host->sites->runtimes = runtime_list;
	for (size_t i = 0; i < RUNTIME_COUNT; i++)
		self->states[i] = runtime_list[i]->create ? runtime_list[i]->create(host) : NULL;
	return self;
}

void runtimes_destroy(struct runtimes *self)
{
	if (!self)
		return;
	CALL_EACH(self, destroy);
	buf_deinit(&self->report.advice);
	free(self);
}

bool runtimes_take_map(struct runtimes *self, const struct process *process,
		       const struct event *event)
{
	for (size_t i = 0; i < RUNTIME_COUNT; i++) {
		if (runtime_list[i]->take_map &&
		    runtime_list[i]->take_map(self->states[i], process, event))
			return true;
	}
	return false;
}

void runtimes_note_map(struct runtimes *self, const struct process *process,
		       const struct module *module, const struct map_event *map)
{
	CALL_EACH(self, note_map, process, module, map);
}

void runtimes_note_start(struct runtimes *self, const struct process *process,
			 const struct process *parent, uint64_t time_ns)
{
	CALL_EACH(self, note_start, process, parent, time_ns);
}

void runtimes_note_end(struct runtimes *self, uint32_t pid)
{
	CALL_EACH(self, note_end, pid);
}

void runtimes_begin_sample(struct runtimes *self, const struct process *process, uint64_t time_ns)
{
	CALL_EACH(self, begin_sample, process, time_ns);
}

void runtimes_add_calls(struct runtimes *self, const struct sample_event *sample,
			struct native_stack stack)
{
	CALL_EACH(self, add_calls, sample, stack);
}

void runtimes_end_sample(struct runtimes *self, struct batch *batch)
{
	CALL_EACH(self, end_sample, batch);
}

void runtimes_poll(struct runtimes *self)
{
	CALL_EACH(self, poll);
}

bool runtimes_name_batch(struct runtimes *self, struct batch *batch, struct naming_attempt attempt)
{
	bool is_named = true;

	for (size_t i = 0; i < RUNTIME_COUNT; i++) {
		if (runtime_list[i]->name_batch)
			is_named &= runtime_list[i]->name_batch(self->states[i], batch, attempt);
	}
	return is_named;
}

void runtimes_stop_waiting(struct runtimes *self, enum name_wait wait)
{
	CALL_EACH(self, stop_waiting, wait);
}

const struct runtime_report *runtimes_conclude(struct runtimes *self, uint64_t sample_count,
					       uint64_t last_sample_ns)
{
	CALL_EACH(self, conclude, sample_count, last_sample_ns, &self->report);
	return &self->report;
}
