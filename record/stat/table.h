/* The table that --stat prints, and its arithmetic. */
#pragma once

#include "lib/base/buf.h"
#include "record/perf/event_names.h"

/* With more events than counters, the kernel lets each run for a part of the time. */
struct reading {
	uint64_t count;
	uint64_t due_ns, running_ns;
};

/* What the count would have been had it run all the time that it was due. */
double reading_scaled(struct reading reading);

struct stat_row {
	const char *label;
	const char *problem; /* in place of a count, such as "not supported"; or NULL */
	struct reading reading;
	/* For ratios, which are only between events of the same levels on the same CPUs. */
	struct generic_event event;
	unsigned levels;
	bool is_clock;
	/* What a count is multiplied by to give the unit; or 0 and NULL. */
	double scale;
	const char *unit;
};

struct stat_table {
	VEC(struct stat_row) rows; /* the first is the clock that rates go by */
	uint64_t elapsed_ns;
	bool has_cpu_time;
	uint64_t user_ns, system_ns;
};

/* If the event is a kind of miss, gives the event that it is a share of. */
bool stat_accesses_of(struct generic_event miss, struct generic_event *ret);

void stat_table_format(const struct stat_table *table, struct buf *text);
