/* What a symbolizer is asked for. It is apart so that settings can hold it without libdw. */
#pragma once

#include "lib/elf/debug_search.h"

struct symbolizer_options {
	bool inlined; /* give the inlined functions too */
	bool lines;
	bool use_cache; /* of section_cache.h */
	struct debug_search debug_search;
};
