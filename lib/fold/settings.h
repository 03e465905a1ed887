/* Which samples to fold, and how. Zeroed settings are pcollapse's defaults. */
#pragma once

#include "lib/options.h"

struct cpu_span {
	uint32_t first, last;
};

typedef VEC(struct cpu_span) cpu_list;

/* From start_ns up to, but not including, end_ns; both count from the input's start. */
struct time_range {
	bool is_set, has_start;
	uint64_t start_ns, end_ns;
};

struct fold_settings {
	/* Which samples to keep. */
	const char *event;
	const char *event_advice; /* how to get another, for a tool with no --event-filter */
	cpu_list cpus;
	struct time_range range;

	/* What stands at the root. */
	bool pid, tid, no_comm, by_cpu;
	string_list skip_after;

	/* How frames are named. */
	bool kernel, jit, mark_inlined, addrs, modules, srcline;
	bool inlines, context; /* context needs srcline */

	uint32_t threads; /* 0 is as 1 */
	bool count, time_order, meta, no_meta, strict, verbose;
};

void fold_settings_deinit(struct fold_settings *settings);

option_setter option_cpu_list;   /* cpu_list, from "0,2-3" */
option_setter option_time_range; /* struct time_range, from "1.5,2", "1.5," or ",2" */
