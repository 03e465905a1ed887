/* Turns words into readable names, in two steps so that many symbols share one worker process. */
#pragma once

#include "lib/base/buf.h"
#include "lib/names/demangle/worker.h"

#define SYMBOL_NONE STRTAB_NONE

struct demangler {
	struct worker worker;
	bool shorten;

	/* Private. */
	struct buf cleaned;
};

void demangler_init(struct demangler *demangler, bool params, bool shorten);
void demangler_deinit(struct demangler *demangler);

/* Narrows a run of symbol characters to the symbol in it. False if it is plainly not mangled. */
bool narrow_to_symbol(struct str *word);

/* The same, and gives the symbol an id for worker.names, which the worker fills; or SYMBOL_NONE. */
uint32_t demangler_ask(struct demangler *demangler, struct str *word);

/* Adds a demangled name, ours or another tool's, cleaned up and shortened. */
void demangler_add_tidy(struct demangler *demangler, struct buf *buf, struct str name);
