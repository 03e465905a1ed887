/*
 * A site is a distinct code address in a module. Its unwinding rule is derived once, its name is
 * found once, and a stack is a list of pointers to sites.
 */
#pragma once

#include "record/model/settings.h"
#include "record/process/address_space.h"

/* The name of generated or interpreted code. */
struct site_label {
	struct source_frame frame;
	uint64_t offset;     /* in its function */
	const char *place;   /* the file that names it */
	bool is_ambiguous;   /* other code was there too, and nothing tells when */
	bool is_interpreted; /* an interpreter's call, which no walk of the stack has found */
};

struct site {
	/* Fixed from the start, so any thread may read these. */
	struct module *module;
	/* The module's own address to name: for a return address, one in the call before it. */
	uint64_t addr;
	const struct site_label *label; /* NULL if its module names it */
	uint32_t index;
	bool is_whole_function; /* named without inlined frames or a position */

	/* For the thread that unwinds. */
	enum {
		CALL_UNCHECKED,
		CALL_PRECEDES,
		CALL_ABSENT
	} call : 8;
	uint8_t form; /* of its code */
	struct rule rule;
};

typedef VEC(const struct site *) site_list;

/* Starts zeroed, but for the settings. */
struct sites {
	const struct arch *arch; /* of the latest stack's word size; NULL if none is unwound */
	const struct debug_search *debug_search;
	const struct origin *origin;
	const struct runtime *const *runtimes; /* NULL-terminated, or NULL */
	/* If set, gives the sites in anonymous memory, whose rules differ by process and time. */
	const struct site *(*find_generated)(void *context, uint64_t addr, bool is_return_addr);
	void *generated_context;

	/* For unwind/frame_pointer.c, by a site's index. */
	struct intmap frame_depths;

	/* Private. */
	VEC(struct site *) all;
	struct symbolizer_options own_options;
	struct arena arena;
};

void sites_deinit(struct sites *sites);

enum site_kind {
	SITE_EXACT,
	SITE_RETURN,
	SITE_FUNCTION,
};

/* For the functions below. */
const struct site *sites_add(struct sites *sites, struct module *module, uint64_t offset,
			     enum site_kind kind);

static inline uint64_t site_key(uint64_t offset, enum site_kind kind)
{
	return offset << 2 | kind;
}

/*
 * The offset is into a file or a kernel module; for other modules it is the address itself. The
 * site lasts as long as sites.
 */
static inline const struct site *sites_get(struct sites *sites, struct module *module,
					   uint64_t offset, bool is_return_addr)
{
	enum site_kind kind = is_return_addr ? SITE_RETURN : SITE_EXACT;
	uint32_t index = intmap_get(&module->sites, site_key(offset, kind));

	return index != INTMAP_NONE ? sites->all.items[index]
				    : sites_add(sites, module, offset, kind);
}

/* Adds a copy of a site, for a caller that keeps its index in a map of its own. */
const struct site *sites_add_own(struct sites *sites, struct site site);

/* The site whose index such a map holds, or NULL. */
static inline const struct site *sites_recall(const struct sites *sites, const struct intmap *map,
					      uint64_t key)
{
	uint32_t index = intmap_get(map, key);

	return index == INTMAP_NONE ? NULL : sites->all.items[index];
}

/* Whether code could return there. Code that cannot be read gets the benefit of the doubt. */
bool sites_follows_call(struct sites *sites, const struct site *site);

/* A site that stands for a whole function, by an address in it such as another site's. */
const struct site *sites_get_function(struct sites *sites, struct module *module, uint64_t addr);

/* Opens a module's file now, which otherwise waits for its first site. */
void sites_open_module(struct sites *sites, struct module *module);

/* The site for an address in a process, or NULL if no code is mapped there. */
static inline const struct site *sites_in_space(struct sites *sites,
						const struct address_space *space, uint64_t addr,
						bool is_return_addr)
{
	const struct mapping *mapping = address_space_find(space, addr - is_return_addr);

	if (mapping && mapping->module->kind == MODULE_ANONYMOUS && sites->find_generated)
		return sites->find_generated(sites->generated_context, addr, is_return_addr);
	return mapping ? sites_get(sites, mapping->module, addr - mapping->bias, is_return_addr)
		       : NULL;
}
