#include "lib/perf_script/line_cache.h"

#define CACHE_SIZE_MIN STEP_SIZE(128 << 10)
#define CACHE_SIZE_MAX ((size_t)32 << 20)
#define ENTRY_SIZE_MAX STEP_SIZE(64 << 10)
#define ENTRY_ALIGN _Alignof(struct cached_line)
#define SLOTS_MIN ((size_t)1 << 12)
#define SLOTS_MAX ((size_t)1 << 20)

static void empty(struct line_cache *cache)
{
	memset(cache->slots, 0, cache->slot_count * sizeof(*cache->slots));
	cache->used = ENTRY_ALIGN;
	cache->count = 0;
}

void line_cache_init(struct line_cache *cache)
{
	*cache = (struct line_cache){
		.entries = xmalloc(CACHE_SIZE_MIN),
		.size = CACHE_SIZE_MIN,
		.slots = xmalloc(SLOTS_MIN * sizeof(*cache->slots)),
		.slot_count = SLOTS_MIN,
	};
	empty(cache);
}

void line_cache_deinit(struct line_cache *cache)
{
	free(cache->entries);
	free(cache->slots);
}

static void insert(struct line_cache *cache, struct line_slot slot)
{
	uint32_t probe = 0;

	while (probe < LINE_PROBES_MAX - 1 && line_cache_slot(cache, slot.hash + probe)->place)
		probe++;
	*line_cache_slot(cache, slot.hash + probe) = slot;
}

static void grow_table(struct line_cache *cache)
{
	struct line_slot *old = cache->slots;
	size_t old_count = cache->slot_count;

	cache->slot_count *= old_count < SLOTS_MAX / 16 ? 4 : 2;
	cache->slots = xcalloc_table(cache->slot_count, sizeof(*old));
	for (size_t i = 0; i < old_count; i++) {
		if (old[i].place)
			insert(cache, old[i]);
	}
	free(old);
}

static void grow_entries(struct line_cache *cache)
{
	char *old = cache->entries;

	cache->size *= cache->size == CACHE_SIZE_MIN ? 16 : 4;
	cache->entries = memcpy(xmalloc_huge(cache->size), old, cache->used);
	free(old);
}

static void make_room(struct line_cache *cache, size_t size)
{
	/* Prefetching reaches a little past an entry. */
	bool fits = cache->used + size + LINE_FETCH_MAX <= cache->size;

	if ((!fits && cache->size >= CACHE_SIZE_MAX) || cache->count >= SLOTS_MAX / 2)
		empty(cache);
	else if (!fits)
		grow_entries(cache);
	if (cache->count >= cache->slot_count / 2)
		grow_table(cache);
}

void line_cache_add(struct line_cache *cache, const struct line_key *key, uint8_t context,
		    uint8_t kind, const struct frame *frames, size_t frame_count)
{
	size_t size = sizeof(struct cached_line) + frame_count * sizeof(*frames) + key->head_len +
		      key->tail_len;

	if (size > ENTRY_SIZE_MAX)
		return;
	size = (size + ENTRY_ALIGN - 1) / ENTRY_ALIGN * ENTRY_ALIGN;
	make_room(cache, size);

	struct cached_line *line = (void *)(cache->entries + cache->used);

	*line = (struct cached_line){ (uint16_t)key->head_len, (uint16_t)key->tail_len,
				      (uint16_t)frame_count, context, kind };
	char *text = mempcpy(line->frames, frames, frame_count * sizeof(*frames));
	memcpy(mempcpy(text, key->head, key->head_len), key->tail, key->tail_len);
	insert(cache, (struct line_slot){ key->hash, (uint32_t)cache->used });
	cache->used += size;
	cache->count++;
}
