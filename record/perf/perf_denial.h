/* Explains why perf_event_open failed, and how to change that. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "lib/base/error.h"

struct perf_denial {
	int cause; /* the errno */
	long paranoid;
	bool has_seccomp_filter;
	bool is_root;
};

/*
 * 0 if this process may use perf events at all, or else the errno. When a sampler fails, this tells
 * a denial from a wrong event, rate or target.
 */
int perf_denial_probe(void);

/* Looks at this machine and this process. */
struct perf_denial perf_denial_here(int cause);

/* Returns -1. */
int perf_denial_explain(struct perf_denial denial, struct error *err);

/* The same, where perf events do work on prec itself. A pid of 0 stands for the whole machine. */
int perf_denial_explain_target(struct perf_denial denial, uint32_t pid, struct error *err);
