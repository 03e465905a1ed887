#include "lib/profile/percent.h"

#define WEIGHT_DIGITS (20 + WEIGHT_DECIMALS)

static void add_digits(struct buf *buf, struct weight w)
{
	buf_add_padded(buf, w.whole, WEIGHT_DIGITS - WEIGHT_DECIMALS);
	buf_add_padded(buf, w.fraction, WEIGHT_DECIMALS);
}

/* By long multiplication, so that no bit is lost. */
struct weight percent_of(struct weight total, struct weight percent)
{
	/* The product has twice the decimals, and two more for the division by 100. */
	enum {
		DIGITS = 2 * WEIGHT_DIGITS,
		EXCESS = WEIGHT_DECIMALS + 2,
		KEPT = DIGITS - EXCESS
	};
	struct buf factors = { 0 };
	char product[DIGITS];
	unsigned carry = 0;
	bool is_inexact = false;
	struct weight least;

	add_digits(&factors, total);
	add_digits(&factors, percent);
	for (int place = DIGITS - 1; place >= 0; place--) {
		for (int i = 0; i < WEIGHT_DIGITS; i++) {
			int j = place - 1 - i;

			if (j >= 0 && j < WEIGHT_DIGITS)
				carry += (factors.data[i] - '0') *
					 (factors.data[WEIGHT_DIGITS + j] - '0');
		}
		product[place] = (char)('0' + carry % 10);
		is_inexact |= place >= KEPT && carry % 10;
		carry /= 10;
	}
	buf_deinit(&factors);

	struct str digits = { product, KEPT };
	str_to_u64(str_take(digits, KEPT - WEIGHT_DECIMALS), &least.whole);
	str_to_u64(str_skip(digits, KEPT - WEIGHT_DECIMALS), &least.fraction);
	weight_add(&least, (struct weight){ 0, is_inexact });
	return least;
}

int option_percent(const char *value, void *target, struct error *err)
{
	struct str text = str_from(value);
	struct weight *percent = target;

	str_cut_suffix(&text, STR("%"));
	if (weight_parse(text, percent) != WEIGHT_VALID ||
	    weight_compare(*percent, weight_of(100)) > 0)
		return error_set(err, "expected a percentage from 0 to 100, such as 0.5%%");
	return 0;
}
