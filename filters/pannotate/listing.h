/* Source text with costs in its margin. */
#pragma once

#include "lib/analysis/costs.h"
#include "lib/input/source.h"
#include "lib/io/output.h"

struct listing_options {
	struct pattern_set functions; /* all, if it is empty */
	struct search search;
	uint32_t context; /* lines around each one that has a cost */
	uint32_t top;     /* functions */
};

/* Fails if no frame has a position. */
int listing_write(const struct costs *costs, const struct listing_options *options,
		  struct output *out, struct error *err);
