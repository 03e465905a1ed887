/* V8's CPU profile, for the formats that hold some. */
#pragma once

#include "collapse/import_json.h"

/* The members of a profile's object. Each is NULL if it is missing. */
struct cpuprofile {
	const struct json_node *head, *nodes, *samples, *time_deltas, *timestamps;
	const struct json_node *start_time, *end_time;
};

struct cpuprofile cpuprofile_of(const struct json_node *object);

/* Its samples get the name and ids of `thread`, and their times count from start_ns. */
int cpuprofile_read_thread(const struct cpuprofile *profile, const struct sample *thread,
			   uint64_t start_ns, struct sink *sink, struct error *err);

/* A time in microseconds, as V8 writes them, in ns. It is kept where sums cannot overflow. */
int64_t cpuprofile_ns(long double us);
