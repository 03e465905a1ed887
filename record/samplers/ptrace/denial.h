/* Explains why a thread cannot be traced, and how to change that. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "lib/base/error.h"

struct ptrace_denial {
	int cause; /* the errno */
	uint32_t tid;
	bool is_own_child;
	uint64_t tracer_pid; /* 0 if it has no tracer */
	bool is_other_users, is_kernel_thread;
	long yama_scope;
	bool has_seccomp_filter;
};

/* Looks at this machine, this process and that thread. */
struct ptrace_denial ptrace_denial_here(int cause, uint32_t tid, bool is_own_child);

/* Returns -1. */
int ptrace_denial_explain(struct ptrace_denial denial, struct error *err);
