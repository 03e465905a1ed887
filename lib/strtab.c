#include "lib/strtab.h"

#include "lib/hash.h"

struct strtab_slot {
	uint32_t hash;
	uint32_t id_plus_one; /* 0 in a free slot */
};

void strtab_deinit(struct strtab *tab)
{
	vec_deinit(&tab->strings);
	arena_deinit(&tab->arena);
	free(tab->slots);
	*tab = (struct strtab){ 0 };
}

static void grow(struct strtab *tab)
{
	size_t count = tab->slot_count ? tab->slot_count * 2 : 64;
	struct strtab_slot *slots = xcalloc(count, sizeof(*slots));

	for (size_t i = 0; i < tab->slot_count; i++) {
		if (!tab->slots[i].id_plus_one)
			continue;
		size_t at = tab->slots[i].hash & (count - 1);
		while (slots[at].id_plus_one)
			at = (at + 1) & (count - 1);
		slots[at] = tab->slots[i];
	}
	free(tab->slots);
	tab->slots = slots;
	tab->slot_count = count;
}

/* The slot that holds s, or the free one where it belongs. */
static inline struct strtab_slot *find_slot(const struct strtab *tab, struct str s, uint32_t hash)
{
	size_t mask = tab->slot_count - 1;

	for (size_t at = hash & mask;; at = (at + 1) & mask) {
		struct strtab_slot *slot = &tab->slots[at];

		if (!slot->id_plus_one ||
		    (slot->hash == hash && str_equal(strtab_get(tab, slot->id_plus_one - 1), s)))
			return slot;
	}
}

uint32_t strtab_intern(struct strtab *tab, struct str s)
{
	if (tab->strings.count >= tab->slot_count / 2)
		grow(tab);

	uint32_t hash = (uint32_t)hash_str(s);
	struct strtab_slot *slot = find_slot(tab, s, hash);

	if (!slot->id_plus_one) {
		if (tab->strings.count == INT32_MAX)
			out_of_memory();
		vec_push(&tab->strings, arena_copy_str(&tab->arena, s));
		*slot = (struct strtab_slot){ hash, strtab_count(tab) };
	}
	return slot->id_plus_one - 1;
}

uint32_t strtab_find(const struct strtab *tab, struct str s)
{
	return tab->slot_count ? find_slot(tab, s, (uint32_t)hash_str(s))->id_plus_one - 1
			       : STRTAB_NONE;
}
