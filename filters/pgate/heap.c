/*
 * Memory does not depend on the machine's speed, so the total is what is tested. Functions are not:
 * where two moments of a run nearly tie for the peak, chance decides whose stacks are shown.
 */
#include "filters/pgate/heap.h"

#include <math.h>

#include "filters/pgate/compare.h"

/* The C library's own blocks, such as stdio's buffers, differ by less between two machines. */
#define BYTES_RISE_MIN 16384
/* The peak and the unfreed bytes share the rate of false alarms, and the error is an estimate. */
#define TESTS 4

static void note_sensitivity(struct runs *runs, double base, double least_rise)
{
	if (base > 0)
		buf_printf(&runs->notes, "a rise of about %.1f%% would fail\n",
			   100 * least_rise / base);
}

void heap_judge(struct verdict *verdict, double min_change, double max_total)
{
	struct runs *runs = verdict->runs;
	const struct side *base = &runs->sides[BASE], *new = &runs->sides[NEW];
	const struct spread totals[SIDES] = { base->totals[TOTAL_WEIGHT],
					      new->totals[TOTAL_WEIGHT] };
	double variance = base->total_variance + new->total_variance;
	double limit = max_total >= 0 ? max_total : min_change;
	double allowed = (limit + SHARE_ROUNDING) * totals[BASE].mean;
	double threshold = stats_threshold(TESTS);

	if (limit > 0 && meta_text_is(&new->meta, "unit", "bytes"))
		allowed = fmax(allowed, BYTES_RISE_MIN);
	verdict->is_absolute = true;
	verdict->total_limits[TOTAL_WEIGHT] = limit;
	if (totals[NEW].mean - totals[BASE].mean <= allowed) {
		note_sensitivity(runs, totals[BASE].mean,
				 fmax(allowed, threshold * sqrt(variance)));
	} else if (stats_total_rise(runs->sampling, totals, variance) < threshold) {
		buf_add(&runs->notes,
			STR("the total rose, but within its noise; more runs, or a smaller prec --heap-interval, would tell\n"));
	} else {
		verdict->is_over[TOTAL_WEIGHT] = true;
		compare(verdict, min_change, false);
		verdict->least_rise = 0;
	}
}
