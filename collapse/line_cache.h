/*
 * Remembers what each distinct line of text meant. Profiles repeat a few lines endlessly, so nearly
 * every line is found here, and most without a search: an entry also knows which line followed it
 * last time. Memory is bounded; a full cache starts again.
 */
#pragma once

#include "collapse/naming.h"

/* In memory, its frames follow it, and its text follows those. */
struct cached_line {
	uint32_t len;
	uint32_t follower; /* the place of the entry that came next last time, or 0 */
	uint16_t frame_count;
	uint8_t context; /* whatever else the meaning depends on */
	uint8_t kind;    /* for the caller */
	struct frame frames[];
};

/* Starts zeroed. */
struct line_cache {
	struct buf entries; /* an entry's place is its offset here, and never 0 */
	struct line_slot *slots;
	size_t slot_count, count;
	uint32_t last; /* the place of the entry last found or added, or 0 */
};

void line_cache_deinit(struct line_cache *cache);

/* The entry for the text, or NULL. An entry is valid until the next one is added. */
const struct cached_line *line_cache_find(struct line_cache *cache, struct str text,
					  uint8_t context);

/* Adds text that is not in the cache, unless it is too large to be worth keeping. */
void line_cache_add(struct line_cache *cache, struct str text, uint8_t context, uint8_t kind,
		    const struct frame *frames, size_t frame_count);

/* Says that the next line does not continue from the last. */
static inline void line_cache_break(struct line_cache *cache)
{
	cache->last = 0;
}

static inline struct cached_line *line_cache_at(const struct line_cache *cache, uint32_t place)
{
	return (struct cached_line *)(cache->entries.data + place);
}

static inline struct str cached_line_text(const struct cached_line *line)
{
	return (struct str){ (const char *)(line->frames + line->frame_count), line->len };
}

/* As line_cache_find(), for the first of some lines, with its newline. */
static inline const struct cached_line *line_cache_find_first(struct line_cache *cache,
							      struct str lines, uint8_t context)
{
	uint32_t guess = cache->last ? line_cache_at(cache, cache->last)->follower : 0;

	if (guess) {
		const struct cached_line *line = line_cache_at(cache, guess);

		if (line->context == context && str_starts_with(lines, cached_line_text(line))) {
			cache->last = guess;
			return line;
		}
	}

	const char *newline = rawmemchr(lines.ptr, '\n');
	return line_cache_find(cache, str_between(lines.ptr, newline + 1), context);
}
