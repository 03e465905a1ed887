/* One event, counted through perf events for all of a target. */
#pragma once

#include "record/perf/event_spec.h"
#include "record/stat/table.h"

/* A thread, or the whole machine, on some CPUs. */
struct counted_place {
	int32_t tid;
	bool is_inherited, starts_at_exec;
	const id_list *cpus; /* empty for all */
};

/* Starts zeroed, but for the spec, which outlives it. */
struct counter {
	const struct event_spec *spec;
	bool is_held_to_user;

	/* Private. */
	VEC(struct counted_code) codes;
	VEC(struct counter_part) parts;
	struct reading at_start;
};

/* Finds out what the kernel grants. Returns 0, or the errno. */
int counter_prepare(struct counter *counter);
void counter_deinit(struct counter *counter);

/* Returns 0, or the errno. A thread that has ended is no failure. */
int counter_open(struct counter *counter, struct counted_place place);
/* Leaves it prepared, and counting nowhere. */
void counter_close(struct counter *counter);

/* What it has counted so far is left out from now on. */
void counter_restart(struct counter *counter);
struct reading counter_read(const struct counter *counter);
