#include "collapse/line_cache.h"

#include <sys/mman.h>

#include "lib/hash.h"

#define HUGE_PAGE_SIZE ((size_t)2 << 20)
#define CACHE_SIZE_MIN ((size_t)128 << 10)
#define CACHE_SIZE_MAX ((size_t)32 << 20)
#define ENTRY_SIZE_MAX ((size_t)64 << 10)
#define ENTRY_ALIGN _Alignof(struct cached_line)
#define SLOTS_MIN ((size_t)1 << 12)
#define SLOTS_MAX ((size_t)1 << 20)
#define CPU_LINE_SIZE 64

/* Huge pages save each random read a page walk. */
static void *allocate(size_t size)
{
	if (size < HUGE_PAGE_SIZE / 4)
		return xmalloc(size);
	size = (size + HUGE_PAGE_SIZE - 1) / HUGE_PAGE_SIZE * HUGE_PAGE_SIZE;

	void *memory = must_allocate(aligned_alloc(HUGE_PAGE_SIZE, size));
	madvise(memory, size, MADV_HUGEPAGE);
	return memory;
}

static void empty(struct line_cache *cache)
{
	memset(cache->slots, 0, cache->slot_count * sizeof(*cache->slots));
	cache->used = ENTRY_ALIGN;
	cache->count = 0;
}

void line_cache_init(struct line_cache *cache)
{
	*cache = (struct line_cache){
		.entries = allocate(CACHE_SIZE_MIN),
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

static inline uint64_t mix(uint64_t hash, const char *bytes)
{
	uint64_t word;

	memcpy(&word, bytes, sizeof(word));
	hash = (hash ^ word) * 0x9e3779b97f4a7c15;
	return hash ^ hash >> 32;
}

/* A frame's address all but identifies it, so a few words from a long line are hash enough. */
static inline struct line_key key_of(struct str text)
{
	uint64_t hash;

	if (text.len < 25)
		hash = hash_str(text);
	else
		hash = mix(mix(text.len, text.ptr + 1), text.ptr + 9) +
		       mix(mix(0, text.ptr + 17), text.ptr + text.len / 2) +
		       mix(1, str_end(text) - 8);
	return (struct line_key){ text.ptr, (uint32_t)text.len, (uint32_t)hash };
}

static struct line_slot *home_slot(const struct line_cache *cache, uint32_t hash)
{
	return &cache->slots[hash & (cache->slot_count - 1)];
}

void line_cache_start_batch(struct line_cache *cache, struct str lines)
{
	size_t count = 0;

	for (; count < LINE_BATCH && lines.len; count++) {
		const char *newline = rawmemchr(lines.ptr, '\n');
		struct line_key key = key_of(str_between(lines.ptr, newline + 1));

		__builtin_prefetch(home_slot(cache, key.hash));
		cache->batch[count] = key;
		lines = str_skip(lines, key.len);
	}
	for (size_t i = 0; i < count; i++) {
		uint32_t hash = cache->batch[i].hash;
		const struct line_slot *slot = home_slot(cache, hash);
		const char *entry =
			cache->entries + home_slot(cache, hash + (slot->hash != hash))->place;

		__builtin_prefetch(entry);
		__builtin_prefetch(entry + CPU_LINE_SIZE);
		__builtin_prefetch(entry + 2 * CPU_LINE_SIZE);
	}
	cache->batch_next = 0;
	cache->batch_count = count;
}

const struct cached_line *line_cache_find(const struct line_cache *cache, struct str text,
					  uint8_t context)
{
	return line_cache_search(cache, key_of(text), context);
}

static void insert(struct line_cache *cache, struct line_slot slot)
{
	uint32_t probe = 0;

	while (probe < LINE_PROBES_MAX - 1 && home_slot(cache, slot.hash + probe)->place)
		probe++;
	*home_slot(cache, slot.hash + probe) = slot;
}

static void grow_table(struct line_cache *cache)
{
	struct line_slot *old = cache->slots;
	size_t old_count = cache->slot_count;
	size_t size = old_count * 4 * sizeof(*old);

	cache->slot_count *= 4;
	cache->slots = allocate(size);
	memset(cache->slots, 0, size);
	for (size_t i = 0; i < old_count; i++) {
		if (old[i].place)
			insert(cache, old[i]);
	}
	free(old);
}

static void grow_entries(struct line_cache *cache)
{
	char *old = cache->entries;

	cache->size *= cache->size < HUGE_PAGE_SIZE ? 16 : 4;
	cache->entries = memcpy(allocate(cache->size), old, cache->used);
	free(old);
}

static void make_room(struct line_cache *cache, size_t size)
{
	/* Prefetching reaches a little past an entry. */
	bool fits = cache->used + size + 2 * CPU_LINE_SIZE <= cache->size;

	if ((!fits && cache->size >= CACHE_SIZE_MAX) || cache->count >= SLOTS_MAX / 2)
		empty(cache);
	else if (!fits)
		grow_entries(cache);
	if (cache->count >= cache->slot_count / 2)
		grow_table(cache);
}

void line_cache_add(struct line_cache *cache, struct str text, uint8_t context, uint8_t kind,
		    const struct frame *frames, size_t frame_count)
{
	size_t size = sizeof(struct cached_line) + frame_count * sizeof(*frames) + text.len;

	if (size > ENTRY_SIZE_MAX)
		return;
	size = (size + ENTRY_ALIGN - 1) / ENTRY_ALIGN * ENTRY_ALIGN;
	make_room(cache, size);

	struct cached_line *line = (void *)(cache->entries + cache->used);

	*line = (struct cached_line){ (uint32_t)text.len, (uint16_t)frame_count, context, kind };
	memcpy(line->frames, frames, frame_count * sizeof(*frames));
	memcpy(line->frames + frame_count, text.ptr, text.len);
	insert(cache, (struct line_slot){ key_of(text).hash, (uint32_t)cache->used });
	cache->used += size;
	cache->count++;
}
