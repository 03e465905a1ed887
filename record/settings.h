/* What the command line asks of a recording. */
#pragma once

#include "lib/symbols/symbolizer.h"

#define DEFAULT_FREQUENCY 997
#define FREQUENCY_MAX UINT32_MAX /* whatever the kernel allows */
/* A perf record, with its stack copy, must fit 16 bits. */
#define WINDOW_MAX 65528

enum call_graph {
	CALL_GRAPH_DWARF,
	CALL_GRAPH_FP,
	CALL_GRAPH_NONE,
};

struct settings {
	uint32_t frequency; /* in Hz; 0 for the default */
	enum call_graph call_graph;
	uint32_t window;      /* bytes of stack to copy; 0 for as many as the rings allow */
	uint32_t chain_depth; /* frames for CALL_GRAPH_FP; 0 for the kernel's limit */
	const struct unwinder *unwinder;
	struct symbolizer_options symbols;
};

/* What a source of samples settled on, which the session and the summary need to know. */
struct sampling {
	const char *sampler;
	const char *event;
	bool user_only;
	uint64_t period_ns;
	uint32_t window;
	uint32_t chain_depth;
	bool ring_was_limited; /* by the allowance of locked memory */
};
