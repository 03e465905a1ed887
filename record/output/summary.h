/* The closing lines for people: what was recorded, what is missing, and what would fix it. */
#pragma once

#include "record/output/naming.h"
#include "record/output/sample_counts.h"

struct summary {
	const struct origin *origin;
	const struct outcome *outcome;
	const struct sample_counts *counts;
	const struct naming *naming;
};

/* Prints the figures and, if some share is large, a second line of advice. */
void summary_print(const struct summary *summary);
