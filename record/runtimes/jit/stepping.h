/* Gives an address in generated code the best rule that the process's files and memory allow. */
#pragma once

#include "record/runtimes/jit/process.h"

/* Starts zeroed, but for the first two. */
struct stepping {
	struct sites *sites;
	struct module *anonymous;
	struct intmap frameless_sites;
};

void stepping_deinit(struct stepping *stepping);

/* The site has no name. */
const struct site *stepping_site(struct stepping *stepping, struct jit_process *process,
				 uint64_t time_ns, uint64_t addr, bool is_return_addr);
