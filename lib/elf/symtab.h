/* Function names by address. Add symbols, call symtab_finish(), then look them up. */
#pragma once

#include "lib/base/arena.h"
#include "lib/elf/ranges.h"

enum symbol_binding {
	BINDING_GLOBAL,
	BINDING_WEAK,
	BINDING_OLD_VERSION, /* exported only for programs linked long ago */
	BINDING_LOCAL,
};

struct symbol {
	const char *name;  /* it may end in @VERSION, and must outlive the table */
	const char *owner; /* the kernel module, or NULL */
	enum symbol_binding binding;
	/* Its size is unknown: it ends where the next symbol starts, if that is before its end. */
	bool unsized;
};

/* Starts zeroed. */
struct symtab {
	VEC(struct symbol) symbols;
	range_table ranges;
	struct arena arena; /* for names that have no other home */
};

struct symbol_match {
	struct str name; /* without a version */
	const char *owner;
	uint64_t start, end;
};

void symtab_deinit(struct symtab *tab);

/* Makes room for that many more symbols. What stays unused costs only address space. */
void symtab_reserve(struct symtab *tab, size_t count);

void symtab_add(struct symtab *tab, uint64_t start, uint64_t end, struct symbol symbol);

/* Makes the table ready for look-ups. It may be added to and finished again. */
void symtab_finish(struct symtab *tab);

/* Finds the function that covers addr. Among aliases it picks the name that callers would write. */
bool symtab_lookup(const struct symtab *tab, uint64_t addr, struct symbol_match *ret);
