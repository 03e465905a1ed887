/* Finds the functions and source positions at a site. */
#pragma once

#include "record/unwind/site.h"

struct named_site {
	/* Innermost first, and at least one. All but the last are inlined. */
	const struct source_frame *frames;
	uint32_t frame_count;
	uint64_t offset; /* from the start of the last one's symbol */
	const char *module_path;
};

struct naming;

/* The arguments must outlive it, and it must not outlive the modules that it has seen. */
struct naming *naming_create(const struct settings *settings, const struct origin *origin);
void naming_destroy(struct naming *naming);

/*
 * Loads the symbols that the sites will need, for several new modules at once. Large DWARF is still
 * being decompressed when it returns.
 */
void naming_prepare(struct naming *naming, const site_list *sites);

/* Waits about that long at most for that DWARF. Returns whether the sites' modules are ready. */
bool naming_wait(struct naming *naming, const site_list *sites, uint64_t timeout_ns);

/* The result lasts until the next call. */
struct named_site naming_look_up(struct naming *naming, const struct site *site);

/* Finds the function, not an inlined one, that holds a site. False if its bounds are unknown. */
bool naming_function_start(struct naming *naming, const struct site *site, uint64_t *ret);

/* Zeroed unless the module is ELF and some site in it has been named. */
struct symbols_quality {
	bool is_stripped;          /* only the exported names were found */
	const char *dwarf_problem; /* static, as symbolizer_dwarf_problem() gives it */
};

struct symbols_quality naming_quality(const struct naming *naming, const struct module *module);

/* Lets go of the module's symbols, until another of its sites needs them. */
void naming_close_module(struct naming *naming, const struct module *module);

/* NULL unless some site in the kernel has been named. */
const struct kernel_names *naming_kernel(const struct naming *naming);
