/* The events that -e names, as the kernel knows them. */
#pragma once

#include "record/model/settings.h"
#include "record/perf/event_open.h"

#define CONFIG_WORDS 3
#define PRECISE_MAX 3

/* An event on one PMU. */
struct event_code {
	uint32_t type;
	uint64_t config[CONFIG_WORDS]; /* config, config1 and config2 */
	id_list cpus;                  /* to open it on; empty for all */
	bool is_machine_wide;          /* as a memory controller is: it knows no threads */
};

enum event_level {
	LEVEL_USER = 1 << 0,
	LEVEL_KERNEL = 1 << 1,
	LEVEL_HYPERVISOR = 1 << 2,
};

struct event_spec {
	char *name; /* without modifiers */
	/* One code, or one for each PMU that has the event, as on hybrid CPUs. */
	VEC(struct event_code) codes;
	unsigned levels;  /* 0 for all that this user may see */
	unsigned precise; /* as many as there are p's */
	bool is_most_precise;
	/* Its own rate, which overrides -c and -F. At most one is not 0. */
	uint64_t period, frequency;
	/* What a count is multiplied by to give the unit, where the PMU names one; or 0 and "". */
	double scale;
	char unit[16];
};

typedef VEC(struct event_spec) event_specs;

void event_spec_deinit(struct event_spec *spec);
void event_specs_deinit(event_specs *specs);

/* The name and its modifiers, as perf prints them. The caller frees it. */
char *event_spec_label(const struct event_spec *spec, bool is_held_to_user);

/* Disabled, and with nothing set that only sampling needs. */
struct perf_event_attr event_spec_attr(const struct event_spec *spec,
				       const struct event_code *code);

bool event_spec_is_cycles(const struct event_spec *spec);

/* Whether it counts nanoseconds. */
bool event_code_is_clock(const struct event_code *code);

/* Whether the kernel counts it in its own code, with no need of a PMU. */
static inline bool event_code_is_software(const struct event_code *code)
{
	return code->type == PERF_TYPE_SOFTWARE || code->type == PERF_TYPE_TRACEPOINT;
}

/* An empty list includes all. */
bool cpus_include(const id_list *cpus, uint32_t cpu);
