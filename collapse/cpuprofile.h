/* V8's CPU profile, for the formats that hold some. */
#pragma once

#include "collapse/import_json.h"

/* Its samples get the name and ids of `thread`, and their times count from start_ns. */
int cpuprofile_read_thread(const json_t *profile, const struct sample *thread, uint64_t start_ns,
			   struct sink *sink, struct error *err);

/* A time in microseconds, as V8 writes them, in ns. It is kept where sums cannot overflow. */
int64_t cpuprofile_ns(long double us);
