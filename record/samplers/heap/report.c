#include "record/samplers/heap/report.h"

#include <inttypes.h>
#include <math.h>

#include "lib/base/human.h"
#include "lib/profile/meta.h"
#include "lib/profile/units.h"

/* Code, stacks and the allocator's own records explain a smaller gap. */
#define UNSEEN_FACTOR 3
#define UNSEEN_BYTES_LARGE ((uint64_t)32 << 20)

static const char *const keys[MEASURE_COUNT][2] = {
	{ "heap_peak", "heap_peak_error" },
	{ "heap_unfreed", "heap_unfreed_error" },
	{ "heap_allocated", "heap_allocated_error" },
	{ "heap_allocations", "heap_allocations_error" },
};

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

static uint64_t error_of(struct estimate estimate)
{
	return (uint64_t)ceil(sqrt(estimate.variance));
}

static void write_meta(const struct heap_report *report, uint32_t interval, struct buf *line)
{
	struct meta meta = { 0 };
	struct buf sizes = { 0 };

	for (size_t i = 0; i < MEASURE_COUNT; i++) {
		meta_set_number(&meta, keys[i][0], weight_of(report->estimates[i].total));
		meta_set_number(&meta, keys[i][1], weight_of(error_of(report->estimates[i])));
	}
	meta_set_number(&meta, "peak_resident", weight_of(report->peak_resident));
	if (interval)
		meta_set_number(&meta, "heap_interval", weight_of(interval));
	heap_sizes_format(&report->sizes, &sizes);
	meta_set_text(&meta, "heap_sizes", buf_str(&sizes));
	meta_set_number(&meta, "heap_size_step", weight_of(heap_sizes_step_ns(&report->sizes)));
	meta_format(&meta, line);
	buf_deinit(&sizes);
	meta_deinit(&meta);
}

static void add_bytes(struct buf *line, const char *before, uint64_t bytes)
{
	static const struct units units = { SCALE_BYTES, "bytes", .factor = 1 };

	buf_add(line, str_from(before));
	units_add_weight(line, &units, weight_of(bytes));
}

static void add_estimate(struct buf *line, const char *before, struct estimate estimate)
{
	add_bytes(line, before, estimate.total);
	if (error_of(estimate))
		add_bytes(line, " ± ", 2 * error_of(estimate));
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
	buf_add(line, error_of(allocations) ? STR(" in about ") : STR(" in exactly "));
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
	else if (report->peak_resident > UNSEEN_FACTOR * peak &&
		 report->peak_resident - peak > UNSEEN_BYTES_LARGE * report->process_count)
		buf_printf(
			&ret->advice,
			"not seen: most of the resident memory is not in blocks from malloc; it may be mapped files, a garbage collector's or the program's own allocator's (for Python, set PYTHONMALLOC=malloc)");
}
