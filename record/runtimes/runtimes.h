/* Calls a hook of every runtime that has it. unwind/runtime.h says what each does. */
#pragma once

#include "record/unwind/runtime.h"

/* NULL-terminated. */
extern const struct runtime *const runtime_list[];

struct runtimes;

struct runtimes *runtimes_create(const struct runtime_host *host);
void runtimes_destroy(struct runtimes *self);

bool runtimes_take_map(struct runtimes *self, const struct process *process,
		       const struct event *event);
void runtimes_note_map(struct runtimes *self, const struct process *process,
		       const struct module *module, const struct map_event *map);
void runtimes_note_start(struct runtimes *self, const struct process *process,
			 const struct process *parent, uint64_t time_ns);
void runtimes_note_end(struct runtimes *self, uint32_t pid);

void runtimes_begin_sample(struct runtimes *self, const struct process *process, uint64_t time_ns);
void runtimes_add_calls(struct runtimes *self, const struct sample_event *sample,
			struct native_stack stack);
void runtimes_end_sample(struct runtimes *self, struct batch *batch);
void runtimes_poll(struct runtimes *self);
bool runtimes_name_batch(struct runtimes *self, struct batch *batch, struct naming_attempt attempt);
void runtimes_stop_waiting(struct runtimes *self, enum name_wait wait);

/* The result lasts as long as self. */
const struct runtime_report *runtimes_conclude(struct runtimes *self, uint64_t sample_count,
					       uint64_t last_sample_ns);
