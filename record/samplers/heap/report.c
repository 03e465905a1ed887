#include "record/samplers/heap/report.h"

#include <inttypes.h>
#include <math.h>

#include "lib/base/human.h"
#include "lib/profile/heap.h"

static const char *const events[MEASURE_COUNT] = { EVENT_HEAP_PEAK, EVENT_HEAP_UNFREED,
						   EVENT_HEAP_ALLOCATED, EVENT_HEAP_ALLOCATIONS };

void heap_report_add(struct heap_report *report, struct heap_account *account,
		     uint64_t peak_resident)
{
	for (size_t i = 0; i < MEASURE_COUNT; i++) {
		report->estimates[i].total += account->estimates[i].total;
		report->estimates[i].variance += account->estimates[i].variance;
	}
	heap_sizes_add(&report->sizes, &account->sizes);
	report->peak_resident += peak_resident;
	report->process_count++;
}

static struct heap_estimate with_error(struct estimate estimate)
{
	return (struct heap_estimate){ (double)estimate.total, ceil(sqrt(estimate.variance)) };
}

static void write_meta(const struct heap_report *report, uint32_t interval, struct buf *line)
{
	struct meta meta = { 0 };
	struct buf sizes = { 0 };

	for (size_t i = 0; i < MEASURE_COUNT; i++)
		heap_set_estimate(&meta, str_from(events[i]), with_error(report->estimates[i]));
	meta_set_number(&meta, META_PEAK_RESIDENT, weight_of(report->peak_resident));
	if (interval)
		meta_set_number(&meta, META_HEAP_INTERVAL, weight_of(interval));
	heap_sizes_format(&report->sizes, &sizes);
	meta_set_text(&meta, META_HEAP_SIZES, buf_str(&sizes));
	meta_set_number(&meta, META_HEAP_SIZE_STEP, weight_of(heap_sizes_step_ns(&report->sizes)));
	meta_format(&meta, line);
	buf_deinit(&sizes);
	meta_deinit(&meta);
}

static void add_bytes(struct buf *line, const char *before, uint64_t bytes)
{
	buf_add(line, str_from(before));
	units_add_weight(line, &units_of_bytes, weight_of(bytes));
}

static void add_estimate(struct buf *line, const char *before, struct estimate estimate)
{
	buf_add(line, str_from(before));
	heap_add_estimate(line, &units_of_bytes, with_error(estimate));
}

static void write_figures(const struct heap_report *report, struct buf *line)
{
	struct estimate allocations = report->estimates[MEASURE_ALLOCATIONS];

	add_estimate(line, "heap peak ", report->estimates[MEASURE_PEAK]);
	add_bytes(line, ", peak resident ", report->peak_resident);
	if (report->process_count > 1) {
		buf_add(line, STR(", summed over "));
		human_count(line, report->process_count);
		buf_add(line, STR(" processes"));
	}
	add_estimate(line, "; unfreed ", report->estimates[MEASURE_UNFREED]);
	add_estimate(line, "; allocated ", report->estimates[MEASURE_ALLOCATED]);
	buf_add(line, allocations.variance > 0 ? STR(" in about ") : STR(" in exactly "));
	human_count(line, allocations.total);
	buf_add(line, allocations.total == 1 ? STR(" block") : STR(" blocks"));
}

void heap_report_write(const struct heap_report *report, uint32_t interval,
		       struct sampler_report *ret)
{
	uint64_t peak = report->estimates[MEASURE_PEAK].total;

	write_meta(report, interval, &ret->meta_line);
	write_figures(report, &ret->figures);
	if (report->obstacle.text[0])
		buf_printf(&ret->advice, "not seen: %s", report->obstacle.text);
	else if (report->left_running)
		buf_printf(
			&ret->advice,
			"not followed: %" PRIu64
			" of the program's children outlived it; keep it in the foreground, or make it wait",
			report->left_running);
	else if (heap_misses_memory((double)peak, (double)report->peak_resident,
				    report->process_count))
		buf_printf(
			&ret->advice,
			"not seen: most of the resident memory is not in blocks from malloc; it may be mapped files, a garbage collector's or the program's own allocator's (for Python, set PYTHONMALLOC=malloc)");
}
