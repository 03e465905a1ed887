/* A sample, as any input format hands it over. */
#pragma once

#include "lib/base/weight.h"

enum sample_field {
	SAMPLE_COMM = 1 << 0, /* the comm may still be empty */
	SAMPLE_PID = 1 << 1,
	SAMPLE_TID = 1 << 2,
	SAMPLE_CPU = 1 << 3,
	SAMPLE_TIME = 1 << 4,
	SAMPLE_PERIOD = 1 << 5,
	SAMPLE_EVENT = 1 << 6,
	SAMPLE_SUM = 1 << 7, /* from any format but perf's text; `sum` stands in for the period */
};

/* What a record weighs when its format has added samples up, or says what a weight counts. */
struct sample_sum {
	struct weight weight;
	struct weight before; /* in a differential */
	uint64_t samples;     /* how many it stands for; 0 if the input does not say */
	const char *unit;     /* as in the metadata, and static; NULL if the input does not say */
	bool in_order;        /* the records come in order of time, as --time-order needs */
	bool in_meta;         /* metadata in sink->given_meta has counted it already */
	bool is_blocked;      /* for its weight if that is in ns, and otherwise for the period */
	bool has_own_times; /* its reader has its samples, and sees to the range and the timeline */
};

/* All but the frames. A field that the input lacks is zero or empty. */
struct sample {
	unsigned fields; /* of enum sample_field */
	struct str comm, event;
	int32_t pid, tid, cpu;
	uint64_t time_ns, period;
	struct sample_sum sum;
};

/* For advice that holds only for perf's text: the text, or "" for samples with these fields. */
static inline const char *perf_advice(unsigned fields, const char *text)
{
	return fields & SAMPLE_SUM ? "" : text;
}
