/* The frame of a filter: read folded stacks, change the profile, write folded stacks. */
#pragma once

#include "lib/cli/tool.h"
#include "lib/formats/folded.h"

/* --time-order and --no-meta. A filter lists this and folded_option_table among its options. */
extern const struct option_spec filter_option_table[];

/* What those options ask for, for a filter that cannot use filter_run(). */
struct folded_options filter_reading_options(void);
bool filter_drops_meta(void);

typedef int filter_fn(struct profile *profile, struct error *err);

/* Returns what main() should. */
int filter_run(const struct tool_call *call, filter_fn *change);
