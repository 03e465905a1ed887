/* The executable mappings of one process. */
#pragma once

#include "record/process/module.h"

struct mapping {
	uint64_t start, end;
	uint64_t bias; /* an address, less this, is the offset in the module */
	struct module *module;
};

/* Starts zeroed. */
struct address_space {
	VEC(struct mapping) mappings; /* sorted and disjoint */
};

void address_space_deinit(struct address_space *space);

/* Replaces what is in *into. */
void address_space_copy(struct address_space *into, const struct address_space *from);

/* Unmapping is never reported, so a new mapping replaces whatever it overlaps. */
void address_space_map(struct address_space *space, struct mapping mapping);

/* NULL if nothing is mapped there. The result lasts until the space changes. */
const struct mapping *address_space_find(const struct address_space *space, uint64_t addr);
