#include "lib/base/weight.h"

/* Far beyond any exponent that leaves a digit within range, and small enough to loop over. */
#define EXPONENT_MAX 999

static struct str take_digits(struct str *text)
{
	size_t len = 0;

	while (len < text->len && is_digit(text->ptr[len]))
		len++;

	struct str digits = str_take(*text, len);
	*text = str_skip(*text, len);
	return digits;
}

static bool parse_exponent(struct str text, ptrdiff_t *ret)
{
	uint64_t size = 0;

	if (!str_cut_prefix(&text, STR("e")) && !str_cut_prefix(&text, STR("E")))
		return false;

	/* The sign is required, so that a hexadecimal word such as 12e4 is never a weight. */
	bool negative = str_cut_prefix(&text, STR("-"));
	if (!negative && !str_cut_prefix(&text, STR("+")))
		return false;
	if (!str_to_u64(text, &size) || size > EXPONENT_MAX)
		return false;
	*ret = negative ? -(ptrdiff_t)size : (ptrdiff_t)size;
	return true;
}

/* The digit at an index into whole and decimals joined, with zeros all around them. */
static unsigned digit_at(struct str whole, struct str decimals, ptrdiff_t index)
{
	if (index < 0 || (size_t)index >= whole.len + decimals.len)
		return 0;
	return ((size_t)index < whole.len ? whole.ptr[index] : decimals.ptr[index - whole.len]) -
	       '0';
}

static enum weight_syntax parse_unsigned(struct str text, struct weight *ret)
{
	*ret = weight_of(0);
	if (str_to_u64(text, &ret->whole))
		return WEIGHT_VALID;

	struct str whole = take_digits(&text);
	struct str decimals = str_cut_prefix(&text, STR(".")) ? take_digits(&text) : STR("");
	ptrdiff_t exponent = 0;

	if ((!whole.len && !decimals.len) || (text.len && !parse_exponent(text, &exponent)))
		return WEIGHT_NOT_A_NUMBER;

	ptrdiff_t point = (ptrdiff_t)whole.len + exponent;
	for (ptrdiff_t i = 0; i < point; i++) {
		if (__builtin_mul_overflow(ret->whole, 10, &ret->whole) ||
		    __builtin_add_overflow(ret->whole, digit_at(whole, decimals, i), &ret->whole))
			return WEIGHT_TOO_LARGE;
	}
	for (ptrdiff_t i = 0; i < WEIGHT_DECIMALS; i++)
		ret->fraction = ret->fraction * 10 + digit_at(whole, decimals, point + i);
	return WEIGHT_VALID;
}

enum weight_syntax weight_parse(struct str text, struct weight *ret)
{
	bool has_minus = str_cut_prefix(&text, STR("-"));
	enum weight_syntax syntax = parse_unsigned(text, ret);

	/* printf() writes "-0" for a small difference. */
	if (!has_minus || syntax == WEIGHT_NOT_A_NUMBER ||
	    (syntax == WEIGHT_VALID && weight_is_zero(*ret)))
		return syntax;
	return WEIGHT_NEGATIVE;
}

void weight_format(struct buf *buf, struct weight w)
{
	buf_add_u64(buf, w.whole);
	if (!w.fraction)
		return;

	int places = WEIGHT_DECIMALS;
	for (; w.fraction % 10 == 0; places--)
		w.fraction /= 10;
	buf_add_char(buf, '.');
	buf_add_padded(buf, w.fraction, places);
}
