/* Turns /proc/TID/stack, which has only names, into a chain of addresses as perf events give it. */
#pragma once

#include "lib/base/buf.h"
#include "lib/base/strtab.h"
#include "lib/base/vec.h"

/* Starts zeroed, but for kallsyms. */
struct kernel_chains {
	struct buf kallsyms; /* the text of /proc/kallsyms, which it takes over */

	/* Private. */
	struct strtab lines;
	VEC(uint64_t) addrs; /* for each line; 0 if it names no symbol */
};

void kernel_chains_deinit(struct kernel_chains *chains);

/* Adds a marker and the addresses, leaf first; nothing if no line names a symbol. */
void kernel_chains_convert(struct kernel_chains *chains, struct str stack, struct buf *chain);
