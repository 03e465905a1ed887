#include "lib/analysis/change.h"

#include <math.h>

#include "lib/base/human.h"

/* Three standard deviations, squared: chance goes past this in 0.3% of frames. */
#define DEVIANCE_MAX 9
#define SAME_SHARE 0.01
#define PERCENT_MAX 1e15

static double deviance_term(double seen, double expected)
{
	return seen > 0 ? 2 * seen * log(seen / expected) : 0;
}

/*
 * If nothing changed, each sample falls on a side with odds that only the periods set. This is the
 * G-test of that, with Yates's correction, which holds for a handful of samples too.
 */
static double deviance(const struct noise *noise, double before, double after)
{
	double seen = before / noise->before_period, all = seen + after / noise->after_period;
	double expected = all * noise->after_period / (noise->before_period + noise->after_period);

	if (fabs(seen - expected) <= 0.5)
		return 0;
	seen += seen > expected ? -0.5 : 0.5;
	return deviance_term(seen, expected) + deviance_term(all - seen, all - expected);
}

static bool is_noise(const struct noise *noise, double before, double after)
{
	double total = noise->fixed_total;

	if (noise->before_period <= 0 || noise->after_period <= 0)
		return false;

	double sum = deviance(noise, before, after);
	/* Shares are compared, so the samples outside the frame are evidence too. */
	if (total > 0)
		sum += deviance(noise, fmax(0, total - before), fmax(0, total - after));
	return sum <= DEVIANCE_MAX;
}

struct change change_judge(const struct noise *noise, struct weight before, struct weight after)
{
	double from = weight_to_double(before), to = weight_to_double(after);
	struct change change = { before, after, to > from ? VERDICT_GREW : VERDICT_SHRANK };

	if (weight_compare(before, after) != 0 && is_noise(noise, from, to))
		change.verdict = VERDICT_NOISE;
	else if (fabs(to - from) <= SAME_SHARE * from)
		change.verdict = VERDICT_SAME;
	return change;
}

struct weight change_size(struct change change)
{
	if (weight_compare(change.before, change.after) > 0)
		return weight_minus(change.before, change.after);
	return weight_minus(change.after, change.before);
}

const char *change_sign(struct change change)
{
	int order = weight_compare(change.after, change.before);

	return order > 0 ? "+" : order < 0 ? "-" : "";
}

void change_add_percent(struct buf *buf, struct change change)
{
	double share = weight_to_double(change_size(change)) / weight_to_double(change.before);

	buf_add(buf, str_from(change_sign(change)));
	if (share <= 1) {
		/* Otherwise "->99.9%", which reads as an arrow. */
		units_add_share(buf, share < 1 ? fmin(share, 0.999) : 1);
		return;
	}
	if (share * 100 > PERCENT_MAX)
		buf_add_char(buf, '>');
	human_count(buf, (uint64_t)(fmin(share * 100, PERCENT_MAX) + 0.5));
	buf_add_char(buf, '%');
}

void change_add_text(struct buf *buf, const struct units *units, struct change change, bool is_self)
{
	bool is_on_both_sides = !change_is_new(change) && !change_is_removed(change);

	if (!*change_sign(change)) {
		buf_add(buf, STR("unchanged"));
		return;
	}
	if (!is_on_both_sides && !is_self)
		buf_add(buf, change_is_new(change) ? STR("new, ") : STR("removed, "));
	buf_add(buf, str_from(change_sign(change)));
	units_add_weight(buf, units, change_size(change));
	if (is_on_both_sides) {
		buf_add(buf, STR(" from "));
		units_add_cell(buf, units, change.before);
		buf_add(buf, STR(", "));
		change_add_percent(buf, change);
	} else if (is_self) {
		buf_add(buf, change_is_new(change) ? STR(" from 0") : STR(" to 0"));
	}
	if (change.verdict == VERDICT_NOISE)
		buf_add(buf, STR(", within noise"));
}
