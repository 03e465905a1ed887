/*
 * Remembers what each distinct line of text meant. Profiles repeat their lines endlessly, so nearly
 * every line is found here. Memory is bounded: a full cache starts again.
 *
 * A search is two reads from random places in memory. So the caller hashes several lines ahead of
 * their turn, and has the processor fetch for all of them at once.
 */
#pragma once

#include "lib/base/hash.h"
#include "lib/fold/namer.h"

/* A crowded part of the table loses an entry, so no input can make searches long. */
#define LINE_PROBES_MAX 16
/* The most that three fetches are sure to cover. */
#define LINE_FETCH_MAX 128

/* The two parts of a line that its meaning depends on. The tail may be empty. */
struct line_key {
	const char *head, *tail;
	uint32_t head_len, tail_len;
	uint32_t hash;
};

/* In memory, its frames follow it, and its key's head and tail follow those. */
struct cached_line {
	uint16_t head_len, tail_len;
	uint16_t frame_count;
	uint8_t context; /* whatever else the meaning depends on */
	uint8_t kind;    /* for the caller */
	struct frame frames[];
};

struct line_slot {
	uint32_t hash;
	uint32_t place; /* the entry's offset in entries; 0 in a free slot */
};

struct line_cache {
	char *entries;
	size_t used, size;
	struct line_slot *slots;
	size_t slot_count, count;
};

void line_cache_init(struct line_cache *cache);
void line_cache_deinit(struct line_cache *cache);

/* Adds a key that is not in the cache, unless it is too large to be worth keeping. */
void line_cache_add(struct line_cache *cache, const struct line_key *key, uint8_t context,
		    uint8_t kind, const struct frame *frames, size_t frame_count);

static inline uint64_t line_word(const char *bytes)
{
	uint64_t word;

	memcpy(&word, bytes, sizeof(word));
	return word;
}

/*
 * Hashes six words that are spread over the head, whatever its length, because a loop's end would
 * be mispredicted. Keys that hash alike cost only time.
 */
static inline struct line_key line_key_of(struct str head, struct str tail)
{
	size_t last = head.len - sizeof(uint64_t), step = (last + 4) / 5;
	uint64_t hash = head.len << 16 ^ tail.len;

	if (head.len < 3 * sizeof(uint64_t))
		hash ^= hash_str(head);
	else
		hash += line_word(head.ptr) * 0x9e3779b97f4a7c15 +
			line_word(head.ptr + step) * 0xbf58476d1ce4e5b9 +
			line_word(head.ptr + 2 * step) * 0x94d049bb133111eb +
			line_word(head.ptr + last - 2 * step) * 0xff51afd7ed558ccd +
			line_word(head.ptr + last - step) * 0xc4ceb9fe1a85ec53 +
			line_word(head.ptr + last) * 0xd6e8feb86659fd93;
	hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15;
	return (struct line_key){ head.ptr, tail.ptr, (uint32_t)head.len, (uint32_t)tail.len,
				  (uint32_t)(hash >> 32) };
}

static inline struct line_slot *line_cache_slot(const struct line_cache *cache, uint32_t hash)
{
	return &cache->slots[hash & (cache->slot_count - 1)];
}

/* The first read of a search, and some time later the second. */
static inline void line_cache_fetch_slot(const struct line_cache *cache, uint32_t hash)
{
	fetch_memory(line_cache_slot(cache, hash));
}

static inline void line_cache_fetch_entry(const struct line_cache *cache,
					  const struct line_key *key)
{
	bool is_displaced = line_cache_slot(cache, key->hash)->hash != key->hash;
	const char *entry =
		cache->entries + line_cache_slot(cache, key->hash + is_displaced)->place;
	size_t size =
		sizeof(struct cached_line) + sizeof(struct frame) + key->head_len + key->tail_len;

	if (size > LINE_FETCH_MAX)
		size = LINE_FETCH_MAX;
	fetch_memory(entry);
	fetch_memory(entry + size / 2);
	fetch_memory(entry + size - 1);
}

/* The entry for the key, or NULL. An entry is valid until the next one is added. */
static inline const struct cached_line *line_cache_find(const struct line_cache *cache,
							const struct line_key *key, uint8_t context)
{
	for (uint32_t probe = 0; probe < LINE_PROBES_MAX; probe++) {
		struct line_slot slot = *line_cache_slot(cache, key->hash + probe);
		const struct cached_line *line = (const void *)(cache->entries + slot.place);

		if (!slot.place)
			break;
		if (slot.hash != key->hash || line->head_len != key->head_len ||
		    line->tail_len != key->tail_len || line->context != context)
			continue;

		const char *text = (const char *)(line->frames + line->frame_count);
		if (memcmp(text, key->head, key->head_len) == 0 &&
		    memcmp(text + key->head_len, key->tail, key->tail_len) == 0)
			return line;
	}
	return NULL;
}
