/* The closing lines for people: what was recorded, what is missing, and what would mend it. */
#pragma once

#include "record/naming.h"
#include "record/tally.h"

struct summary {
	const struct sampling *sampling;
	const struct outcome *outcome;
	const struct tally *tally;
	const struct naming *naming;
};

void summary_add_figures(const struct summary *summary, struct buf *line);

/* Adds nothing if no share is large. */
void summary_add_advice(const struct summary *summary, struct buf *line);
