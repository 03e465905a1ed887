#include "lib/base/strtab.h"

#include "lib/base/hash.h"

#define LOOKUPS_AT_ONCE 64
#define CACHED_STRINGS_MAX 8192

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
	struct strtab_slot *slots = xcalloc_table(count, sizeof(*slots));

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

static inline uint32_t intern(struct strtab *tab, struct str s, uint32_t hash)
{
	if (tab->strings.count >= tab->slot_count / 2)
		grow(tab);

	struct strtab_slot *slot = find_slot(tab, s, hash);

	if (!slot->id_plus_one) {
		if (tab->strings.count == INT32_MAX)
			out_of_memory();
		vec_push(&tab->strings, arena_copy_str(&tab->arena, s));
		*slot = (struct strtab_slot){ hash, strtab_count(tab) };
	}
	return slot->id_plus_one - 1;
}

uint32_t strtab_intern(struct strtab *tab, struct str s)
{
	return intern(tab, s, (uint32_t)hash_str(s));
}

/* A look-up reads a slot, then a string's place, then its bytes. Many can wait for each at once. */
static void fetch_lookups(const struct strtab *tab, const uint32_t *hashes, size_t count)
{
	const struct str *known[LOOKUPS_AT_ONCE];
	size_t mask = tab->slot_count - 1, known_count = 0;

	for (size_t i = 0; i < count; i++)
		fetch_memory(&tab->slots[hashes[i] & mask]);
	for (size_t i = 0; i < count; i++) {
		size_t at = hashes[i] & mask;

		while (tab->slots[at].id_plus_one && tab->slots[at].hash != hashes[i])
			at = (at + 1) & mask;
		if (tab->slots[at].id_plus_one) {
			known[known_count] = &tab->strings.items[tab->slots[at].id_plus_one - 1];
			fetch_memory(known[known_count++]);
		}
	}
	for (size_t i = 0; i < known_count; i++) {
		fetch_memory(known[i]->ptr);
		fetch_memory(str_end(*known[i]));
	}
}

void strtab_intern_all(struct strtab *tab, const struct str *strings, size_t count, uint32_t *ids)
{
	for (size_t start = 0; start < count; start += LOOKUPS_AT_ONCE) {
		size_t end = count - start < LOOKUPS_AT_ONCE ? count : start + LOOKUPS_AT_ONCE;

		/* Until then, each id's place holds the hash. */
		for (size_t i = start; i < end; i++)
			ids[i] = (uint32_t)hash_str(strings[i]);
		if (tab->strings.count > CACHED_STRINGS_MAX)
			fetch_lookups(tab, ids + start, end - start);
		for (size_t i = start; i < end; i++)
			ids[i] = intern(tab, strings[i], ids[i]);
	}
}

uint32_t strtab_find(const struct strtab *tab, struct str s)
{
	return tab->slot_count ? find_slot(tab, s, (uint32_t)hash_str(s))->id_plus_one - 1
			       : STRTAB_NONE;
}
