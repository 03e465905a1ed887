#include "collapse/line_cache.h"

#include "lib/hash.h"

#define CACHE_SIZE_MAX ((size_t)32 << 20)
#define ENTRY_SIZE_MAX ((size_t)64 << 10)
#define ENTRY_ALIGN _Alignof(struct cached_line)

struct line_slot {
	uint32_t hash;
	uint32_t place; /* 0 in a free slot */
};

void line_cache_deinit(struct line_cache *cache)
{
	buf_deinit(&cache->entries);
	free(cache->slots);
}

/* Only whole lines are followers: any other text could match the start of a longer line. */
static void follow(struct line_cache *cache, uint32_t place, struct str text)
{
	if (cache->last && str_ends_with(text, STR("\n")))
		line_cache_at(cache, cache->last)->follower = place;
	cache->last = place;
}

const struct cached_line *line_cache_find(struct line_cache *cache, struct str text,
					  uint8_t context)
{
	uint32_t hash = (uint32_t)hash_str(text);
	size_t mask = cache->slot_count - 1;

	if (!cache->slots)
		return NULL;
	for (size_t at = hash & mask; cache->slots[at].place; at = (at + 1) & mask) {
		const struct line_slot *slot = &cache->slots[at];
		const struct cached_line *line = line_cache_at(cache, slot->place);

		if (slot->hash == hash && line->context == context &&
		    str_equal(cached_line_text(line), text)) {
			follow(cache, slot->place, text);
			return line;
		}
	}
	return NULL;
}

static void insert(struct line_cache *cache, struct line_slot slot)
{
	size_t mask = cache->slot_count - 1;
	size_t at = slot.hash & mask;

	while (cache->slots[at].place)
		at = (at + 1) & mask;
	cache->slots[at] = slot;
}

static void grow(struct line_cache *cache)
{
	struct line_slot *old = cache->slots;
	size_t old_count = cache->slot_count;

	cache->slot_count = old_count ? old_count * 2 : 1024;
	cache->slots = xcalloc(cache->slot_count, sizeof(*cache->slots));
	for (size_t i = 0; i < old_count; i++) {
		if (old[i].place)
			insert(cache, old[i]);
	}
	free(old);
}

static void make_room(struct line_cache *cache, size_t size)
{
	if (cache->count >= cache->slot_count / 2)
		grow(cache);
	if (!cache->count || cache->entries.len + size >= CACHE_SIZE_MAX) {
		memset(cache->slots, 0, cache->slot_count * sizeof(*cache->slots));
		cache->entries.len = ENTRY_ALIGN;
		cache->count = cache->last = 0;
	}
	buf_reserve(&cache->entries, size);
}

void line_cache_add(struct line_cache *cache, struct str text, uint8_t context, uint8_t kind,
		    const struct frame *frames, size_t frame_count)
{
	size_t size = sizeof(struct cached_line) + frame_count * sizeof(*frames) + text.len;

	if (size > ENTRY_SIZE_MAX) {
		line_cache_break(cache);
		return;
	}
	size = (size + ENTRY_ALIGN - 1) / ENTRY_ALIGN * ENTRY_ALIGN;
	make_room(cache, size);

	uint32_t place = (uint32_t)cache->entries.len;
	struct cached_line *line = line_cache_at(cache, place);

	*line = (struct cached_line){ (uint32_t)text.len, 0, (uint16_t)frame_count, context, kind };
	memcpy(line->frames, frames, frame_count * sizeof(*frames));
	memcpy(line->frames + frame_count, text.ptr, text.len);
	cache->entries.len += size;
	cache->count++;
	insert(cache, (struct line_slot){ (uint32_t)hash_str(text), place });
	follow(cache, place, text);
}
