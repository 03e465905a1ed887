/* Which samples to fold, and how. Zeroed settings are pcollapse's defaults. */
#pragma once

#include "lib/cli/option_values.h"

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
	bool count, time_order, timeline, meta, no_meta, strict, verbose;
};

void fold_settings_deinit(struct fold_settings *settings);
