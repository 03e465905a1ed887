/* The output formats. A new one is a file, and a row in format.c. */
#pragma once

#include "flamegraph/model/graph.h"
#include "lib/io/output.h"

struct format {
	const char *name;
	enum graph_content content; /* that write() needs */
	void (*write)(const struct graph *graph, struct output *out);
	/* In place of that, for a format that makes several graphs. It may change the profile. */
	int (*write_profile)(struct profile *profile, const struct settings *settings,
			     struct output *out, struct error *err);
};

extern const struct format format_svg, format_html;
/* What a terminal gets unless --format says otherwise. */
extern const struct format format_text;

int format_find(const char *name, const struct format **ret, struct error *err);
