/*
 * A site is a distinct code address in a module. Its unwinding rule is derived once, its name is
 * found once, and a stack is a list of pointers to sites.
 */
#pragma once

#include "record/address_space.h"

struct site {
	/* Fixed from the start, so any thread may read these. */
	struct module *module;
	/* The module's own address to name: for a return address, one in the call before it. */
	uint64_t addr;
	uint32_t index;
	bool follows_call; /* also if the code cannot be read */
	struct rule rule;
};

typedef VEC(const struct site *) site_list;

/* Starts zeroed, but for the settings. */
struct sites {
	const struct arch *arch; /* NULL if nothing will be unwound */
	const struct debug_dirs *debug_dirs;

	/* Private. */
	site_list all;
	struct arena arena;
};

void sites_deinit(struct sites *sites);

/* For sites_get(). */
const struct site *sites_add(struct sites *sites, struct module *module, uint64_t addr,
			     bool is_return_addr);

static inline uint64_t site_key(uint64_t addr, bool is_return_addr)
{
	return addr << 1 | is_return_addr;
}

/* addr is the module's own. The site lasts as long as sites. */
static inline const struct site *sites_get(struct sites *sites, struct module *module,
					   uint64_t addr, bool is_return_addr)
{
	uint32_t index = intmap_get(&module->sites, site_key(addr, is_return_addr));

	return index != INTMAP_NONE ? sites->all.items[index]
				    : sites_add(sites, module, addr, is_return_addr);
}

/* The site for an address in a process, or NULL if no code is mapped there. */
static inline const struct site *sites_in_space(struct sites *sites,
						const struct address_space *space, uint64_t addr,
						bool is_return_addr)
{
	const struct mapping *mapping = address_space_find(space, addr - is_return_addr);

	return mapping ? sites_get(sites, mapping->module, addr - mapping->bias, is_return_addr)
		       : NULL;
}
