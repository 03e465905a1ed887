/* Stores each distinct string once, and numbers them from 0 in order of arrival. */
#pragma once

#include "lib/base/arena.h"
#include "lib/base/vec.h"

#define STRTAB_NONE UINT32_MAX

/* Starts zeroed. */
struct strtab {
	VEC(struct str) strings;
	struct strtab_slot *slots;
	size_t slot_count;
	struct arena arena;
};

void strtab_deinit(struct strtab *tab);

uint32_t strtab_intern(struct strtab *tab, struct str s);

/* As strtab_intern() for each in turn, and faster once the table outgrows the CPU's cache. */
void strtab_intern_all(struct strtab *tab, const struct str *strings, size_t count, uint32_t *ids);

/* The id of s, or STRTAB_NONE. */
uint32_t strtab_find(const struct strtab *tab, struct str s);

static inline uint32_t strtab_count(const struct strtab *tab)
{
	return (uint32_t)tab->strings.count;
}

/* Has the processor fetch what strtab_get() will read. */
static inline void strtab_fetch_place(const struct strtab *tab, uint32_t id)
{
	fetch_memory(&tab->strings.items[id]);
}

/* The string has a NUL after it, and lives as long as tab. */
static inline struct str strtab_get(const struct strtab *tab, uint32_t id)
{
	return tab->strings.items[id];
}
