/* Explains why perf_event_open failed, and how to change that. */
#pragma once

#include <stdbool.h>

#include "lib/error.h"

struct perf_denial {
	int cause; /* the errno */
	long paranoid;
	bool has_seccomp_filter;
	bool is_root;
};

/* Looks at this machine and this process. */
struct perf_denial perf_denial_here(int cause);

/* Returns -1. */
int perf_denial_explain(struct perf_denial denial, struct error *err);
