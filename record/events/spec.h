/* The events that -e names, as the kernel knows them. */
#pragma once

#include "record/events/open.h"
#include "record/settings.h"

/* An event on one PMU. */
struct event_code {
	uint32_t type;
	uint64_t config[3]; /* config, config1 and config2 */
	id_list cpus;       /* that have this PMU; empty for all */
};

struct event_spec {
	char *name; /* for the output, with its modifiers */
	/* One code, or on hybrid CPUs one for each kind of core. */
	VEC(struct event_code) codes;
};

typedef VEC(struct event_spec) event_specs;

void event_specs_deinit(event_specs *specs);

/* Disabled, and with nothing set that only sampling needs. */
struct perf_event_attr event_spec_attr(const struct event_spec *spec,
				       const struct event_code *code);
