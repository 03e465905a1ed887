/*
 * difffolded.pl rounds each scaled weight down to a whole number. That is harmless for periods,
 * but most stacks of a profile of counts weigh 1 or 2: it would erase them, so that they seem new,
 * or make everything seem to have grown. There the decimals stay.
 */
#include "filters/pdelta/normalize.h"

#include <math.h>

/* The share of the total that rounding may lose. Sample counts let views see smaller changes. */
#define LOSS_MAX 0.02
#define LOSS_MAX_WITH_META 0.001
/* A weight keeps enough decimals to be this many times its last place. */
#define PRECISION 1000

struct ratio {
	struct weight to, from;
};

static long double exactly(struct weight weight)
{
	return (long double)weight.whole + (long double)weight.fraction / WEIGHT_ONE;
}

/* a * b / divisor, where a is at most the divisor, and what remains. */
static uint64_t multiply_and_divide(uint64_t a, uint64_t b, uint64_t divisor, uint64_t *rest)
{
#ifdef __SIZEOF_INT128__
	*rest = (uint64_t)((unsigned __int128)a * b % divisor);
	return (uint64_t)((unsigned __int128)a * b / divisor);
#else
	uint64_t quotient = 0;

	*rest = 0;
	for (int bit = 63; bit >= 0; bit--) {
		const uint64_t addends[] = { *rest, b >> bit & 1 ? a : 0 };

		quotient *= 2;
		for (size_t i = 0; i < ARRAY_LEN(addends); i++) {
			bool carries = *rest >= divisor - addends[i];

			*rest += addends[i] - (carries ? divisor : 0);
			quotient += carries;
		}
	}
	return quotient;
#endif
}

/* The weight is a part of ratio.from, so the result fits. */
static struct weight scaled(struct weight weight, struct ratio ratio)
{
	if (weight.fraction || ratio.to.fraction || ratio.from.fraction) {
		/*
		 * Err upwards, or rounding down would make 1.499 of 1.5. The margin is the same
		 * whatever the width of a long double.
		 */
		long double product =
			exactly(weight) / exactly(ratio.from) * exactly(ratio.to) * (1 + 0x1p-60L);
		uint64_t whole = product < (long double)UINT64_MAX ? (uint64_t)product : UINT64_MAX;
		uint64_t fraction = (uint64_t)(fmodl(product, 1) * WEIGHT_ONE);

		return (struct weight){ whole, fraction < WEIGHT_ONE ? fraction : WEIGHT_ONE - 1 };
	}

	uint64_t rest,
		whole = multiply_and_divide(weight.whole, ratio.to.whole, ratio.from.whole, &rest);
	return (struct weight){ whole,
				multiply_and_divide(rest, WEIGHT_ONE, ratio.from.whole, &rest) };
}

/* The last place that is kept, in the units of a weight's fraction. */
static uint64_t choose_place(const struct profile *profile, double total)
{
	double lost = 0, least = INFINITY;
	uint64_t place = WEIGHT_ONE / PRECISION;

	vec_foreach (stack, &profile->stacks) {
		lost += (double)stack->before.fraction / (double)WEIGHT_ONE;
		if (!weight_is_zero(stack->before))
			least = fmin(least, weight_to_double(stack->before));
	}
	if (least >= 1 &&
	    lost <= total * (meta_exists(&profile->meta) ? LOSS_MAX_WITH_META : LOSS_MAX))
		return WEIGHT_ONE;
	while (place > 1 && (double)place * PRECISION > least * (double)WEIGHT_ONE)
		place /= 10;
	return place;
}

int normalize(struct profile *differential, struct weight *scale, struct error *err)
{
	struct ratio ratio = { 0 };

	vec_foreach (stack, &differential->stacks) {
		if (!weight_add(&ratio.from, stack->before) ||
		    !weight_add(&ratio.to, stack->weight))
			return error_set(err, WEIGHT_OVERFLOW_TEXT);
	}
	if (weight_is_zero(ratio.from) || weight_is_zero(ratio.to))
		return error_set(err, "every weight %s is 0, so there are no shares; leave out -n",
				 weight_is_zero(ratio.from) ? "BEFORE" : "AFTER");
	*scale = weight_of(1);
	if (weight_compare(ratio.from, ratio.to) == 0)
		return 0;

	*scale = weight_from_double((double)(exactly(ratio.to) / exactly(ratio.from)));
	vec_foreach (stack, &differential->stacks)
		stack->before = scaled(stack->before, ratio);

	uint64_t place = choose_place(differential, weight_to_double(ratio.to));
	vec_foreach (stack, &differential->stacks)
		stack->before.fraction -= stack->before.fraction % place;
	return 0;
}
