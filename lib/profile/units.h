/*
 * Weights as people read them: "1.21 s, 1,203 samples, 34.2%". flamegraph/web/viewer/units.js does
 * the same.
 */
#pragma once

#include "lib/base/buf.h"
#include "lib/base/weight.h"

enum scale {
	SCALE_COUNT,
	SCALE_TIME,
	SCALE_BYTES,
};

struct units {
	enum scale scale;
	const char *word; /* what follows a count */
	double factor;
	/* 0 if sample counts are unknown, or if the weights are those counts. */
	double samples_per_weight;
	bool samples_are_exact;
};

extern const struct units units_of_bytes;

/* Adds "1.21 s". */
void units_add_weight(struct buf *buf, const struct units *units, struct weight weight);

/* As that, for a table whose heading names the unit: a count has no word, and 0 is "0". */
void units_add_cell(struct buf *buf, const struct units *units, struct weight weight);

/* Adds "1.21 s, 1,203 samples". */
void units_add_amount(struct buf *buf, const struct units *units, struct weight weight);

/* Adds a share of 1 as "34.2%" or "0.08%". It says "100%" and "0%" only when they are true. */
void units_add_share(struct buf *buf, double share);
