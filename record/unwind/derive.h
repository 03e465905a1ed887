/* Finds the rule for an address in a module: from its tables, or else from its code. */
#pragma once

#include "record/unwind/site.h"

/* What is known of the code at an address, less that address's mark of an instruction set. */
struct code_view derive_view(struct sites *sites, const struct module *module, uint64_t addr,
			     bool is_return_addr);

struct rule derive_rule(struct sites *sites, struct module *module, const struct code_view *code);

/* Whether a call comes just before the address. The module must have a file and a known CPU. */
bool derive_follows_call(const struct module *module, uint64_t addr, unsigned form);
