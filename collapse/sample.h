/* A sample, as any input format hands it over. */
#pragma once

#include "lib/str.h"

enum sample_field {
	SAMPLE_COMM = 1 << 0, /* the comm may still be empty */
	SAMPLE_PID = 1 << 1,
	SAMPLE_TID = 1 << 2,
	SAMPLE_CPU = 1 << 3,
	SAMPLE_TIME = 1 << 4,
	SAMPLE_PERIOD = 1 << 5,
	SAMPLE_EVENT = 1 << 6,
};

/* All but the frames. A field that the input lacks is zero or empty. */
struct sample {
	unsigned fields; /* of enum sample_field */
	struct str comm, event;
	int32_t pid, tid, cpu;
	uint64_t time_ns, period;
};
