/* What the colours of a graph mean. */
#pragma once

#include "flamegraph/model/graph.h"

#define LEGEND_KEYS_MAX KIND_COUNT

struct legend_key {
	const char *word;
	color color;
	const char *class; /* as the boxes that it stands for have it; may be empty */
	bool is_essential; /* where there is no room for all */
};

struct legend {
	struct legend_key keys[LEGEND_KEYS_MAX];
	size_t count; /* 0 if colours mean nothing */
};

struct legend legend_of(const struct graph *graph);

/* For boxes that have the colours of their names. */
struct legend legend_of_kinds(const struct graph *graph);

/* The classes of a box with that change: "same" if it is grey, and "new" or "removed". */
const char *legend_class_of(struct change change);
