/* The figures of a differential's rows. */
#pragma once

#include "filters/preport/report.h"

#define NOISE_SIGN "~"
#define NOISE_KEY NOISE_SIGN " marks a change that is within sampling noise"

enum figure {
	FIGURE_BEFORE,
	FIGURE_AFTER,
	FIGURE_CHANGE,
	FIGURE_PERCENT,
	FIGURE_COUNT,
};

struct change cells_change(const struct report *report, const struct row *row, enum part part);

/* For people: "80 ms", "100 ms", "+20 ms", and "+25.0%", "~+2.00%", "new" or "removed". */
void cells_add(struct buf *buf, const struct report *report, const struct row *row, enum part part,
	       enum figure figure);

/* For programs: the exact difference, with a minus sign if it has one. */
void cells_add_difference(struct buf *buf, struct change change);

/* For programs: "same", "noise", "grew" or "shrank". */
const char *cells_verdict_word(struct change change);

bool cells_have_noise(const struct report *report);
