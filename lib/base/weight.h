/* Weights: exact unsigned 64-bit integers, with 18 decimal places in fixed point. */
#pragma once

#include "lib/base/buf.h"

#define WEIGHT_DECIMALS 18
#define WEIGHT_ONE UINT64_C(1000000000000000000)
#define WEIGHT_OVERFLOW_TEXT "the weights add up to more than 2^64 - 1; scale them down"
/* Every reader fails with this: without those weights, a profile would show only what grew. */
#define WEIGHT_NEGATIVE_TEXT \
	"a weight is negative; if this is the difference of two profiles, give the two to pdelta"

struct weight {
	uint64_t whole;
	uint64_t fraction; /* below WEIGHT_ONE */
};

static inline struct weight weight_of(uint64_t whole)
{
	return (struct weight){ whole, 0 };
}

static inline bool weight_is_zero(struct weight w)
{
	return !w.whole && !w.fraction;
}

static inline int weight_compare(struct weight a, struct weight b)
{
	if (a.whole != b.whole)
		return a.whole < b.whole ? -1 : 1;
	return (a.fraction > b.fraction) - (a.fraction < b.fraction);
}

/* Adds w to *sum. False on overflow. */
static inline bool weight_add(struct weight *sum, struct weight w)
{
	uint64_t fraction = sum->fraction + w.fraction;
	uint64_t carry = fraction >= WEIGHT_ONE;

	sum->fraction = carry ? fraction - WEIGHT_ONE : fraction;
	return !__builtin_add_overflow(sum->whole, w.whole, &sum->whole) &&
	       !__builtin_add_overflow(sum->whole, carry, &sum->whole);
}

/* b is at most a. */
static inline struct weight weight_minus(struct weight a, struct weight b)
{
	uint64_t borrow = a.fraction < b.fraction;

	return (struct weight){ a.whole - b.whole - borrow,
				a.fraction + borrow * WEIGHT_ONE - b.fraction };
}

/* For drawing and for shares only: sums stay in fixed point. */
static inline double weight_to_double(struct weight w)
{
	return (double)w.whole + (w.fraction ? (double)w.fraction / (double)WEIGHT_ONE : 0);
}

/* For a number that is not negative. One that is too large gives the largest weight. */
static inline struct weight weight_from_double(double number)
{
	if (!(number < 0x1p64))
		return weight_of(UINT64_MAX);

	uint64_t whole = (uint64_t)number;
	return (struct weight){ whole, (uint64_t)((number - (double)whole) * (double)WEIGHT_ONE) };
}

enum weight_syntax {
	WEIGHT_VALID,
	WEIGHT_NOT_A_NUMBER,
	WEIGHT_TOO_LARGE,
	WEIGHT_NEGATIVE,
};

/* Reads "12", "12.5", ".5" or "1.25e+06", as awk and Python print. Places past 18 are dropped. */
enum weight_syntax weight_parse(struct str text, struct weight *ret);

/* Adds the shortest decimal text that reads back as w. */
void weight_format(struct buf *buf, struct weight w);
