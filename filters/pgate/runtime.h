/*
 * What pgate knows of the JVM, V8, Go and the kernel. Background work is what they do by their own
 * timing, so that it varies widely from run to run.
 */
#pragma once

#include "lib/profile/profile.h"

#define BACKGROUND_NAME "[background]"

struct runtime {
	bool is_managed; /* whether the JVM, V8 or Go is in the profile */
	bool has_jit;
	/* For each node. */
	uint32_t *entry_at; /* the frame at or above it that starts background work, or TREE_ROOT */
	bool *is_interpreter; /* whether it stands for any function that is not compiled yet */
	bool *is_interpreted; /* whether such a function is the last of the program's on its path */
};

void runtime_init(struct runtime *runtime, const struct profile *profile);
void runtime_deinit(struct runtime *runtime);
