/*
 * Remembers what each distinct line of text meant. Profiles repeat their lines endlessly, so nearly
 * every line is found here. Memory is bounded: a full cache starts again.
 *
 * A search is two reads from random places in memory. So lines are hashed in batches, ahead of
 * their turn, and the processor fetches for all of them at once.
 */
#pragma once

#include "lib/fold/namer.h"

#define LINE_BATCH 64
/* A crowded part of the table loses an entry, so no input can make searches long. */
#define LINE_PROBES_MAX 16

/* In memory, its frames follow it, and its text follows those. */
struct cached_line {
	uint32_t len;
	uint16_t frame_count;
	uint8_t context; /* whatever else the meaning depends on */
	uint8_t kind;    /* for the caller */
	struct frame frames[];
};

struct line_slot {
	uint32_t hash;
	uint32_t place; /* the entry's offset in entries; 0 in a free slot */
};

struct line_key {
	const char *text;
	uint32_t len, hash;
};

struct line_cache {
	char *entries;
	size_t used, size;
	struct line_slot *slots;
	size_t slot_count, count;
	struct line_key batch[LINE_BATCH];
	size_t batch_next, batch_count;
};

void line_cache_init(struct line_cache *cache);
void line_cache_deinit(struct line_cache *cache);

/* The entry for the text, or NULL. An entry is valid until the next one is added. */
const struct cached_line *line_cache_find(const struct line_cache *cache, struct str text,
					  uint8_t context);

/* Adds text that is not in the cache, unless it is too large to be worth keeping. */
void line_cache_add(struct line_cache *cache, struct str text, uint8_t context, uint8_t kind,
		    const struct frame *frames, size_t frame_count);

/* As line_cache_find(), for text that is already hashed. */
static inline const struct cached_line *line_cache_search(const struct line_cache *cache,
							  struct line_key key, uint8_t context)
{
	for (size_t probe = 0; probe < LINE_PROBES_MAX; probe++) {
		struct line_slot slot = cache->slots[(key.hash + probe) & (cache->slot_count - 1)];
		const struct cached_line *line = (const void *)(cache->entries + slot.place);

		if (!slot.place)
			break;
		if (slot.hash == key.hash && line->len == key.len && line->context == context &&
		    memcmp(line->frames + line->frame_count, key.text, key.len) == 0)
			return line;
	}
	return NULL;
}

/* For the function below. */
void line_cache_start_batch(struct line_cache *cache, struct str lines);

/*
 * The key of the first of some whole lines, with its newline. From call to call the text must stay
 * in place, unless line_cache_drop_batch() comes between.
 */
static inline struct line_key line_cache_first_key(struct line_cache *cache, struct str lines)
{
	while (cache->batch_next < cache->batch_count &&
	       cache->batch[cache->batch_next].text != lines.ptr)
		cache->batch_next++;
	if (cache->batch_next == cache->batch_count)
		line_cache_start_batch(cache, lines);
	return cache->batch[cache->batch_next++];
}

static inline void line_cache_drop_batch(struct line_cache *cache)
{
	cache->batch_next = cache->batch_count;
}
