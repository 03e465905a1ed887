/* What every unit test includes: cmocka, assertions on text, and seeded random numbers. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "lib/base/str.h"

#define assert_str_is(actual, expected)                                                        \
	do {                                                                                   \
		struct str got_ = (actual);                                                    \
		if (!str_equal(got_, str_from(expected)))                                      \
			fail_msg("\"%.*s\" is not \"%s\"", (int)got_.len, got_.ptr, expected); \
	} while (0)

static inline void assert_contains(const char *text, const char *part)
{
	if (!strstr(text, part))
		fail_msg("\"%s\" lacks \"%s\"", text, part);
}

/* The same numbers on every machine, for any seed. */
static inline uint32_t random_below(uint64_t *seed, uint32_t bound)
{
	*seed = *seed * 6364136223846793005U + 1442695040888963407U;
	return (uint32_t)(*seed >> 33) % bound;
}

#define PICK(seed, array) (array)[random_below(seed, ARRAY_LEN(array))]
