#include "lib/profile/units.h"

#include <math.h>

#include "lib/base/human.h"

/* Above this, a double does not fit a 64-bit count. */
#define COUNT_MAX 1.8e19

const struct units units_of_bytes = { SCALE_BYTES, "bytes", .factor = 1 };

/* Two decimal places at most, unless they would show nothing. */
static void add_real(struct buf *buf, double number)
{
	if (number >= COUNT_MAX || (number > 0 && number < 0.1)) {
		buf_printf(buf, "%.3g", number);
		return;
	}

	double whole = floor(number);
	unsigned hundredths = (unsigned)((number - whole) * 100 + 0.5);

	human_count(buf, (uint64_t)whole + hundredths / 100);
	if (hundredths % 100) {
		buf_printf(buf, ".%02u", hundredths % 100);
		buf->len -= hundredths % 10 == 0;
	}
}

static void add_word(struct buf *buf, const char *word, bool is_one)
{
	bool has_singular = strcmp(word, "samples") == 0 || strcmp(word, "bytes") == 0;

	if (*word)
		buf_add_char(buf, ' ');
	buf_add(buf, str_from(word));
	buf->len -= is_one && has_singular;
}

static void add_bytes(struct buf *buf, double bytes)
{
	const char *prefix = "KMGTPE";

	for (bytes /= 1024; bytes >= 1023.5 && prefix[1]; bytes /= 1024)
		prefix++;
	buf_printf(buf, "%.*f %ciB", bytes >= 99.95 ? 0 : bytes >= 9.995 ? 1 : 2, bytes, *prefix);
}

void units_add_weight(struct buf *buf, const struct units *units, struct weight weight)
{
	double number = weight_to_double(weight) * units->factor;

	if (units->scale == SCALE_TIME && number >= 1 && number < COUNT_MAX) {
		human_duration(buf, number);
	} else if (units->scale == SCALE_BYTES && number >= 1024) {
		add_bytes(buf, number);
	} else {
		if (units->factor == 1 && !weight.fraction)
			human_count(buf, weight.whole);
		else
			add_real(buf, number);
		add_word(buf, units->word, number == 1);
	}
}

void units_add_cell(struct buf *buf, const struct units *units, struct weight weight)
{
	struct units bare = *units;

	if (units->scale == SCALE_COUNT || weight_is_zero(weight))
		bare.word = "";
	units_add_weight(buf, &bare, weight);
}

void units_add_amount(struct buf *buf, const struct units *units, struct weight weight)
{
	units_add_weight(buf, units, weight);
	if (units->samples_per_weight > 0) {
		double samples = floor(weight_to_double(weight) * units->samples_per_weight + 0.5);

		/* What has any weight has at least one sample. */
		samples = fmax(samples, !weight_is_zero(weight));
		buf_add(buf, units->samples_are_exact ? STR(", ") : STR(", \u2248"));
		add_real(buf, samples);
		add_word(buf, "samples", samples == 1);
	}
}

void units_add_share(struct buf *buf, double share)
{
	uint64_t hundredths = (uint64_t)(share * 10000 + 0.5);
	uint64_t tenths = (uint64_t)(share * 1000 + 0.5);

	if (share <= 0 || share >= 1) {
		buf_add(buf, share <= 0 ? STR("0") : STR("100"));
	} else if (tenths == 1000 || hundredths == 0) {
		buf_add(buf, hundredths ? STR(">99.9") : STR("<0.01"));
	} else {
		bool is_small = hundredths < 1000;

		buf_add_u64(buf, is_small ? hundredths / 100 : tenths / 10);
		buf_add_char(buf, '.');
		buf_add_padded(buf, is_small ? hundredths % 100 : tenths % 10, is_small ? 2 : 1);
	}
	buf_add_char(buf, '%');
}
