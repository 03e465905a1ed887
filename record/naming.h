/* The text of each site, as perf script prints frames, made once and kept. */
#pragma once

#include "lib/symbols/symbolizer.h"
#include "record/site.h"

struct site_text {
	struct str lines; /* the inlined frames, and then the real one */
	bool is_named;
};

struct naming;

/* The options must outlive it, and it must not outlive the modules that it has seen. */
struct naming *naming_create(const struct symbolizer_options *options);
void naming_destroy(struct naming *naming);

struct site_text naming_text(struct naming *naming, const struct site *site);

/* NULL unless the module is ELF and some site in it has been named. */
const struct symbolizer *naming_symbolizer(const struct naming *naming,
					   const struct module *module);
