#include "filters/pgate/totals.h"

#include <math.h>

#include "filters/pgate/quality.h"

/* The rises that no busy machine explains. Waiting for a CPU adds to the wall time alone. */
#define WORK_RISE_MAX 1.0
#define WALL_RISE_MAX 4.0
/* In ns. A brief run takes many times as long when its files are not cached. */
#define WALL_RISE_MIN 1e9
/* A total that rose by this much gets a note, if nothing fails. */
#define NOTABLE_RISE 0.1

static bool is_wall_time(const struct runs *runs, enum total which)
{
	return which == TOTAL_WALL ||
	       (which == TOTAL_WEIGHT && quality_has_waits(&runs->sides[NEW].meta));
}

static double default_limit(const struct runs *runs, enum total which)
{
	return is_wall_time(runs, which) ? WALL_RISE_MAX : WORK_RISE_MAX;
}

static bool rose_by(const struct verdict *verdict, enum total which, double limit)
{
	return verdict_can_compare(verdict, which) &&
	       verdict_change(verdict, which) > limit + SHARE_ROUNDING;
}

static bool rose_far(const struct verdict *verdict, enum total which, double limit)
{
	const struct side *sides = verdict->runs->sides;
	double base = sides[BASE].totals[which].mean, rise = sides[NEW].totals[which].mean - base;

	limit = fmax(limit, default_limit(verdict->runs, which));
	if (!rose_by(verdict, which, limit))
		return false;
	/* Waiting for a CPU is the machine's doing. */
	if (which == TOTAL_WALL)
		rise -= fmax(0, sides[NEW].runnable.mean - sides[BASE].runnable.mean);
	return !is_wall_time(verdict->runs, which) ||
	       (rise >= WALL_RISE_MIN && rise > limit * base);
}

bool totals_rose_far(const struct verdict *verdict, double max_total)
{
	return rose_far(verdict, TOTAL_WEIGHT, max_total);
}

/* A limit of the user's may be within the machine's noise, so the rise must stand out from that. */
static void judge_max_total(struct verdict *verdict, double max_total)
{
	struct runs *runs = verdict->runs;
	const struct side *base = &runs->sides[BASE], *new = &runs->sides[NEW];
	const struct spread totals[SIDES] = { base->totals[TOTAL_WEIGHT],
					      new->totals[TOTAL_WEIGHT] };

	verdict->total_limits[TOTAL_WEIGHT] = max_total;
	if (verdict->is_over[TOTAL_WEIGHT] || !rose_by(verdict, TOTAL_WEIGHT, max_total))
		return;
	verdict->is_over[TOTAL_WEIGHT] =
		stats_total_rise(runs->sampling, totals,
				 base->total_variance + new->total_variance) >= stats_threshold(1);
	if (!verdict->is_over[TOTAL_WEIGHT])
		buf_printf(
			&runs->notes,
			"the total rose by more than %g%%, but within its noise; more runs would tell\n",
			100 * max_total);
}

void totals_judge(struct verdict *verdict, double max_total)
{
	struct runs *runs = verdict->runs;

	for (enum total which = 0; which < TOTALS; which++) {
		/* The clock needs no samples. */
		bool can_judge =
			!runs->problems.len || (which == TOTAL_WALL && runs->is_only_brief);

		verdict->total_limits[which] = fmax(max_total, default_limit(runs, which));
		verdict->is_over[which] = can_judge && verdict_shows(verdict, which) &&
					  rose_far(verdict, which, max_total);
	}
	if (verdict->is_over[TOTAL_WALL]) {
		buf_add(&runs->notes, buf_str(&runs->problems));
		runs->problems.len = 0;
		if (!verdict->is_over[TOTAL_WEIGHT] && !is_wall_time(runs, TOTAL_WEIGHT))
			buf_add(&runs->notes, STR("prec --wall shows where the program waits\n"));
	}
	if (runs->problems.len)
		return;
	if (max_total >= 0)
		judge_max_total(verdict, max_total);
	else if (!verdict->is_absolute && !verdict_has_failure(verdict) &&
		 rose_by(verdict, TOTAL_WEIGHT, NOTABLE_RISE))
		buf_add(&runs->notes,
			STR("the total rose, which alone may be a slower machine; --max-total fails on it\n"));
}
