/* Reads samples whose lines are all plain, into a sink from sink_init_like(). */
#pragma once

#include "lib/perf_script/reader.h"

struct plain_text {
	struct str lines;    /* they start with a header */
	uint64_t lines_read; /* before those */
};

/*
 * Takes samples off text->lines, up to the first that is not plain. A sample is counted only once
 * its end is certain, and so one that is left has not been.
 */
int plain_read(struct reader *reader, struct plain_text *text, struct error *err);
