/* The output formats. A new one is a file, and a row in format.c. */
#pragma once

#include "flamegraph/graph.h"
#include "lib/output.h"

struct format {
	const char *name;
	void (*write)(const struct graph *graph, struct output *out);
};

extern const struct format format_svg;
/* What a terminal gets unless --format says otherwise. */
extern const struct format format_text;

int format_find(const char *name, const struct format **ret, struct error *err);
