/*
 * For each scanner to compile with its own instructions. A fingerprint is XXH3's 128 bits, under a
 * secret that is drawn for each run, so no input can be prepared to have two that are equal.
 */
#pragma once

#include "lib/base/hash.h"
#include "lib/fold/queue.h"

extern unsigned char fingerprint_secret[XXH3_SECRET_DEFAULT_SIZE];

static inline struct fingerprint fingerprint_of(struct str text)
{
	XXH128_hash_t hash = XXH3_128bits_withSecret(text.ptr, text.len, fingerprint_secret,
						     sizeof(fingerprint_secret));

	return (struct fingerprint){ hash.low64, hash.high64 };
}
