/* The perf events that a recording samples, with attributes that this kernel grants this user. */
#pragma once

#include "record/perf/perf_record.h"
#include "record/perf/pmu_catalog.h"
#include "record/samplers/sampler.h"

/*
 * Switching from a thread to its child, the kernel saves work by swapping their events. The part of
 * a period that the parent had run then dies with the child, and a thread that starts many short
 * ones loses most of its samples. Reading the counter in each sample prevents the swap; Linux
 * allows that for inherited events since 6.12.
 */
#define KEEP_CLOCKS_APART PERF_SAMPLE_READ

/* One event on one PMU. In all streams' records, the time and the id lie at the same places. */
struct perf_stream {
	size_t event;
	const id_list *cpus; /* empty for all */
	struct perf_event_attr attr;
	struct perf_layout layout; /* after perf_plan_announce() */
};

struct planned_event {
	char *label;
	const struct event_spec *spec;
	bool is_held_to_user; /* for want of rights */
};

struct perf_plan {
	VEC(struct planned_event) events;
	VEC(struct perf_stream) streams;
	/* An event without samples, which reports mappings, names, forks and exits. */
	struct perf_event_attr tracker;
	/* Of all streams together, on a busy CPU. It is a guess for those with a period. */
	uint64_t samples_per_second;

	/* Private: what the above and the origin point to. */
	event_specs specs;
	VEC(const struct event_type *) types;
	char *asked_label;
	uint32_t branch_depth;
};

/* Tries each event on prec itself. Call perf_plan_deinit() even if it fails. */
int perf_plan_init(struct perf_plan *plan, const struct sampling *request,
		   const struct catalog *catalog, struct error *err);
void perf_plan_deinit(struct perf_plan *plan);

/* Once the attributes are final: completes the origin and the layouts, and tells the sink. */
void perf_plan_announce(struct perf_plan *plan, const struct sampling *request);

/* Makes an event report all that the tracker does. */
void perf_plan_add_tracking(const struct perf_plan *plan, struct perf_event_attr *attr);
