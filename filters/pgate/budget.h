/* Limits on functions' shares, from a JSON file. They need no base. */
#pragma once

#include "filters/pgate/verdict.h"

struct limit {
	struct pattern *pattern; /* NULL if name is a function's whole name */
	const char *name;
	enum metric metric;
	double most; /* a share */
};

/* Starts zeroed. */
struct budget {
	VEC(struct limit) limits;
	struct pattern_set patterns;
	struct json_t *document; /* which holds the names */
};

/* Call budget_deinit() even after a failure. */
int budget_read(struct budget *budget, const char *path, struct error *err);
void budget_deinit(struct budget *budget);

/*
 * Adds a finding for each limit that the new side is clearly over. They point into the budget. The
 * runs must have no problem yet, and get one if a pass could not be trusted.
 */
void budget_check(const struct budget *budget, struct verdict *verdict);
