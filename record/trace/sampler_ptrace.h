/* Samples by stopping each running thread for a moment, and copying its registers and stack. */
#pragma once

#include "record/live/sampler.h"

extern const struct sampler sampler_ptrace;

/* As its open(), and if that works it prints the notice before any message of its own. */
void *sampler_ptrace_open(const struct sampling *request, const char *notice, struct error *err);

/* The first option that only perf events can obey, such as "-a"; or NULL. */
const char *sampler_ptrace_lacks(const struct settings *settings);
