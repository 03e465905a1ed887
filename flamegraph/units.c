#include "flamegraph/units.h"

#include <math.h>

#include "flamegraph/graph.h"
#include "lib/human.h"

/* Above this, a double does not fit a 64-bit count. */
#define COUNT_MAX 1.8e19

static bool all_are_multiples(const struct profile *profile, uint64_t period)
{
	vec_foreach (stack, &profile->stacks) {
		if (stack->weight.fraction || stack->weight.whole % period)
			return false;
	}
	return true;
}

static void find_samples(struct units *units, const struct graph *graph)
{
	struct weight weight = meta_number(&graph->meta, "weight");
	uint64_t samples = meta_number(&graph->meta, "samples").whole;

	if (!samples || !graph->totals_hold || strcmp(units->word, "samples") == 0)
		return;
	units->samples_per_weight = (double)samples / weight_to_double(weight);
	units->samples_are_exact = weight.whole >= samples && weight.whole % samples == 0 &&
				   all_are_multiples(graph->profile, weight.whole / samples);
}

struct units units_of(const struct graph *graph)
{
	const char *unit = meta_text(&graph->meta, "unit");
	const char *event = meta_text(&graph->meta, "event");
	struct units units = { .word = "samples", .factor = graph->settings->factor };

	if (graph->settings->count_name) {
		units.word = graph->settings->count_name;
	} else if (unit) {
		units.word = strcmp(unit, "events") == 0 && event ? event : unit;
		if (strcmp(unit, "ns") == 0)
			units.scale = SCALE_TIME;
		else if (strcmp(unit, "bytes") == 0)
			units.scale = SCALE_BYTES;
	}
	find_samples(&units, graph);
	return units;
}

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

void units_add_amount(struct buf *buf, const struct units *units, struct weight weight)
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
