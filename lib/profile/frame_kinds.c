#include "lib/profile/frame_kinds.h"

#include "lib/base/hash.h"
#include "lib/base/radix_sort.h"

/* An entry is a hash, and then one hexadecimal digit: an index into this. */
static const enum frame_mark marks[] = { MARK_NONE, MARK_KERNEL, MARK_JIT, MARK_INLINED };
#define KIND_BITS 4
#define KIND_MASK ((1U << KIND_BITS) - 1)

struct entry {
	uint32_t bits;
};

typedef VEC(struct entry) entry_list;

void frame_kinds_deinit(struct frame_kinds *kinds)
{
	intmap_deinit(&kinds->by_hash);
}

static uint32_t hash_of(struct str frame)
{
	return (uint32_t)(hash_str(frame_split(frame).name) >> (32 + KIND_BITS));
}

static void add_kind(struct frame_kinds *kinds, uint32_t hash, uint32_t kind)
{
	uint32_t known = intmap_get(&kinds->by_hash, hash);

	intmap_put(&kinds->by_hash, hash, known == INTMAP_NONE || known == kind ? kind : 0);
}

static uint32_t kind_of(const struct frame_kinds *kinds, struct str frame)
{
	uint32_t kind = kinds->by_hash.count ? intmap_get(&kinds->by_hash, hash_of(frame)) : 0;

	return kind < ARRAY_LEN(marks) ? kind : 0;
}

void frame_kinds_add(struct frame_kinds *kinds, struct str frame, enum frame_mark mark)
{
	uint32_t kind = ARRAY_LEN(marks) - 1;

	while (kind && marks[kind] != mark)
		kind--;
	add_kind(kinds, hash_of(frame), kind);
}

void frame_kinds_load(struct frame_kinds *kinds, const struct meta *meta)
{
	const char *text = meta_text(meta, META_FRAME_KINDS);
	uint64_t bits;

	for (struct str rest = str_from(text ? text : ""); rest.len >= META_SET_ITEM_LEN;
	     rest = str_skip(rest, META_SET_ITEM_LEN)) {
		if (str_hex_to_u64(str_take(rest, META_SET_ITEM_LEN), &bits))
			add_kind(kinds, (uint32_t)bits >> KIND_BITS, bits & KIND_MASK);
	}
}

enum frame_mark frame_kinds_get(const struct frame_kinds *kinds, struct str frame)
{
	return marks[kind_of(kinds, frame)];
}

/* Marks, markers and frames with no name show their kind themselves. */
static bool needs_entry(struct str frame)
{
	struct frame_parts parts = frame_split(frame);

	return !parts.mark && !frame_is_bracketed(parts.name);
}

static void store_entries(entry_list *entries, struct meta *meta)
{
	struct buf text = { 0 };
	bool is_telling = false;

	radix_sort(entries, bits);
	vec_foreach (entry, entries) {
		is_telling |= (entry->bits & KIND_MASK) != 0;
		if (entry > entries->items && entry->bits == entry[-1].bits)
			continue;
		for (unsigned digit = META_SET_ITEM_LEN; digit--;)
			buf_add_char(&text, "0123456789abcdef"[entry->bits >> 4 * digit & 0xf]);
	}
	if (is_telling)
		meta_set_text(meta, META_FRAME_KINDS, buf_str(&text));
	else
		meta_remove(meta, META_FRAME_KINDS);
	buf_deinit(&text);
}

static void store_renamed(const struct frame_kinds *kinds, struct profile *profile,
			  const uint32_t *name_map)
{
	const struct strtab *names = &profile->names;
	bool *is_used = profile_used_names(profile);
	entry_list entries = { 0 };

	for (uint32_t id = 0; id < strtab_count(names); id++) {
		if (!is_used[id])
			continue;

		struct str old = strtab_get(names, id);
		struct str new = name_map ? strtab_get(names, name_map[id]) : old;

		if (needs_entry(new))
			vec_push(&entries,
				 (struct entry){ hash_of(new) << KIND_BITS | kind_of(kinds, old) });
	}
	store_entries(&entries, &profile->meta);
	vec_deinit(&entries);
	free(is_used);
}

void frame_kinds_store(const struct frame_kinds *kinds, struct profile *profile)
{
	store_renamed(kinds, profile, NULL);
}

void frame_kinds_rename(struct profile *profile, const uint32_t *name_map)
{
	struct frame_kinds kinds = { 0 };

	frame_kinds_load(&kinds, &profile->meta);
	if (kinds.by_hash.count)
		store_renamed(&kinds, profile, name_map);
	frame_kinds_deinit(&kinds);
}

void frame_kinds_prune(struct profile *profile)
{
	frame_kinds_rename(profile, NULL);
}
