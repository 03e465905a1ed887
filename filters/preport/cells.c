#include "filters/preport/cells.h"

struct change cells_change(const struct report *report, const struct row *row, enum part part)
{
	const struct comparison *comparison = &report->changes->comparison;

	if (part == PART_SELF)
		return comparison_judge(comparison, row->before.self, row->cost.self);
	return comparison_judge(comparison, row->before.total, row->cost.total);
}

static void add_percent(struct buf *buf, struct change change, enum part part)
{
	if (change.verdict == VERDICT_NOISE)
		buf_add(buf, STR(NOISE_SIGN));
	if (change_is_new(change))
		buf_add(buf, STR("new"));
	else if (change_is_removed(change) && part == PART_TOTAL)
		buf_add(buf, STR("removed"));
	else if (weight_is_zero(change.before))
		buf_add(buf, STR("0%"));
	else
		change_add_percent(buf, change);
}

void cells_add(struct buf *buf, const struct report *report, const struct row *row, enum part part,
	       enum figure figure)
{
	const struct units *units = &report->costs->overview.units;
	struct change change = cells_change(report, row, part);

	if (figure == FIGURE_PERCENT) {
		add_percent(buf, change, part);
	} else if (figure == FIGURE_CHANGE) {
		buf_add(buf, str_from(change_sign(change)));
		units_add_cell(buf, units, change_size(change));
	} else {
		units_add_cell(buf, units, figure == FIGURE_BEFORE ? change.before : change.after);
	}
}

void cells_add_difference(struct buf *buf, struct change change)
{
	if (weight_compare(change.after, change.before) < 0)
		buf_add_char(buf, '-');
	weight_format(buf, change_size(change));
}

const char *cells_verdict_word(struct change change)
{
	static const char *const words[] = { [VERDICT_SAME] = "same",
					     [VERDICT_NOISE] = "noise",
					     [VERDICT_GREW] = "grew",
					     [VERDICT_SHRANK] = "shrank" };

	return words[change.verdict];
}

bool cells_have_noise(const struct report *report)
{
	vec_foreach (row, &report->rows) {
		for (enum part part = 0; report->changes && part < PART_COUNT; part++) {
			if (cells_change(report, row, part).verdict == VERDICT_NOISE)
				return true;
		}
	}
	return false;
}
