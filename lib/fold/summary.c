#include "lib/fold/summary.h"

#include <inttypes.h>

#include "lib/base/diag.h"
#include "lib/profile/comm.h"
#include "lib/profile/heap.h"

/* Less than these changes no estimate of noise enough to matter. */
#define UNEVEN_SAMPLES_MIN 20
#define UNEVEN_SHARE_MIN 0.02

static const char *unit_of_periods(const struct sink *sink)
{
	bool has_periods = !sink->settings->count && sink->totals.with_period;

	/* A stream says so if a clock's periods are not times. */
	if (has_periods && meta_text_is(&sink->profile->meta, "unit", "events"))
		return "events";
	return meta_unit_of(selection_event(&sink->selection), has_periods);
}

/* NULL if the input does not say. */
static const char *unit_of(const struct sink *sink)
{
	const struct totals *totals = &sink->totals;

	return totals->records > totals->sums ? unit_of_periods(sink) : totals->sum_unit;
}

/* Where the source does not mark such samples, a count of 0 would claim too much. */
static void recount_markers(struct meta *meta, const char *key, uint64_t count)
{
	if (count || meta_has(meta, key))
		meta_set_number(meta, key, weight_of(count));
}

/* The recording's gaps have no time or CPU, so a selection gets its share of them. */
static void apportion_gaps(const struct sink *sink, struct meta *meta)
{
	static const char *const keys[] = { "lost",           "frame_pointer", "unseen_system_time",
					    "unsampled_time", "runnable_time", "unseen_wait_time" };
	uint64_t kept = sink->totals.samples, seen = sink->selection.seen;

	for (size_t i = 0; kept && kept < seen && i < ARRAY_LEN(keys); i++) {
		double part =
			weight_to_double(meta_number(meta, keys[i])) * (double)kept / (double)seen;

		if (part > 0)
			meta_set_number(meta, keys[i], weight_of((uint64_t)(part + 0.5)));
	}
}

static void narrow_times(const struct time_range *range, struct meta *meta)
{
	struct weight start = meta_number(meta, "start_time");

	if (start.whole && weight_add(&start, weight_of(range->start_ns)))
		meta_set_number(meta, "start_time", start);
	if (meta_has(meta, "duration")) {
		uint64_t end_ns = meta_number(meta, "duration").whole;

		end_ns = range->end_ns < end_ns ? range->end_ns : end_ns;
		meta_set_number(meta, "duration",
				weight_of(end_ns > range->start_ns ? end_ns - range->start_ns : 0));
	}
}

/*
 * Samples of unequal weight are as noisy as fewer equal ones (Kish's effective sample size). The
 * shortfall is what is written, because it adds up when profiles are joined.
 */
static void count_unevenness(const struct totals *totals, struct meta *meta)
{
	double weight = weight_to_double(totals->weight), samples = (double)totals->samples;
	double shortfall = totals->squares > 0 ? samples - weight * weight / totals->squares : 0;

	if (shortfall >= UNEVEN_SAMPLES_MIN && shortfall >= UNEVEN_SHARE_MIN * samples)
		meta_set_number(meta, "uneven", weight_of((uint64_t)shortfall));
}

/* A heap's records are totals, so their numbers say nothing. */
static void remove_counts(struct meta *meta)
{
	static const char *const keys[] = { "samples",   "lost",   "unnamed",
					    "truncated", "uneven", "frame_pointer" };

	for (size_t i = 0; i < ARRAY_LEN(keys); i++)
		meta_remove(meta, keys[i]);
}

static void recount(const struct sink *sink, struct meta *meta)
{
	const struct totals *totals = &sink->totals;
	struct str event = selection_event(&sink->selection);

	if (event.len)
		meta_set_text(meta, "event", event);
	if (unit_of(sink))
		meta_set_text(meta, "unit", str_from(unit_of(sink)));
	meta_set_number(meta, "weight", totals->weight);
	if (!totals->uncounted) {
		meta_set_number(meta, "samples", weight_of(totals->samples));
		meta_set_number(meta, "unnamed", weight_of(totals->unnamed));
		recount_markers(meta, "truncated", totals->truncated);
		recount_markers(meta, "estimated", totals->estimated);
		/* A wait's one sample is the sum of many polls, so its size adds no noise. */
		if (!meta_event_has_waits(event))
			count_unevenness(totals, meta);
	}
	/* A recorder that writes metadata has counted its own losses. */
	if (sink->lost && !meta_has(meta, "lost"))
		meta_set_number(meta, "lost", weight_of(sink->lost));
	apportion_gaps(sink, meta);
	if (sink->settings->range.is_set)
		narrow_times(&sink->settings->range, meta);
	if (heap_is_event(event))
		remove_counts(meta);
	if (!sink->settings->timeline) {
		meta_remove(meta, META_HEAP_SIZES);
		meta_remove(meta, META_HEAP_SIZE_STEP);
	}
	meta_remove(meta, "order");
	meta_remove(meta, "first_event");
	meta_remove(meta, "time_origin");
}

static int check_units(const struct sink *sink, struct error *err)
{
	const struct totals *totals = &sink->totals;

	if (sink->profile->differential && totals->records)
		return error_set(err, SINK_COLUMNS_DIFFER);
	if (totals->sum_unit && totals->records > totals->sums &&
	    strcmp(totals->sum_unit, unit_of_periods(sink)) != 0)
		return error_set(err, SINK_UNITS_DIFFER, unit_of_periods(sink), totals->sum_unit);
	return 0;
}

int sink_write_meta(const struct sink *sink, struct error *err)
{
	const struct totals *totals = &sink->totals;
	struct meta *meta = &sink->profile->meta;
	/* Stacks with no metadata are taken to count samples, so any other unit must be told. */
	bool has_unit = totals->sum_unit && strcmp(totals->sum_unit, "samples") != 0;
	bool is_wanted = sink->settings->meta || has_unit || meta_exists(meta) ||
			 meta_exists(&sink->given_meta);

	if (check_units(sink, err) < 0)
		return -1;
	if (totals->records)
		recount(sink, meta);
	if (sink->notes_kinds)
		frame_kinds_store(&sink->kinds, sink->profile);
	if (meta_join(meta, &sink->given_meta, err) < 0)
		return -1;
	if (totals->comm_depths && !sink->lacks_comm_depth)
		comm_set_depth(sink->profile, __builtin_ctz(totals->comm_depths));
	else
		meta_remove(meta, META_THREAD_FRAMES);
	if (totals->unitless && meta_has(meta, "unit")) {
		diag_warn(
			"only some of the files say what their weights count, so the metadata is dropped");
		meta_drop_all_but_partial(meta);
		is_wanted = meta_exists(meta);
	}
	if (!sink->profile->time_order)
		meta_remove(meta, "order");
	if (sink->settings->time_order)
		meta_set_text(meta, "order", STR("time"));

	int status = 0;
	if (sink->profile->time_order && !meta_text_is(meta, "order", "time") &&
	    sink->ordered_samples != sink->selection.seen)
		status = profile_forget_order(sink->profile, err);
	if (sink->settings->no_meta || !is_wanted)
		meta_deinit(meta);
	return status;
}

static void warn_of_frames(const struct sink *sink)
{
	const struct fold_settings *settings = sink->settings;
	uint32_t flags = sink->totals.frame_flags;
	unsigned fields = sink->totals.fields;

	if (!sink->totals.with_frames) {
		diag_warn(
			"no sample has a frame%s",
			perf_advice(
				fields,
				"; record with perf record -g, and print with perf script -F +ip,+sym,+dso"));
		return;
	}
	if ((settings->modules || settings->kernel || settings->jit) && !(flags & FRAME_HAS_MODULE))
		diag_warn("%s needs the frames' modules, and the input has none%s",
			  settings->modules  ? "--modules"
			  : settings->kernel ? "--kernel"
					     : "--jit",
			  perf_advice(fields, "; print with perf script -F +dso"));
	if (settings->context && !sink->namer.any_position)
		diag_warn(
			"--context found no source positions; the binaries need debug information, from cc -g");
	else if (settings->srcline && !sink->namer.any_position)
		diag_warn(
			"--srcline found no source positions%s",
			perf_advice(
				fields,
				"; record with prec --lines, or print with perf script -F +srcline"));
	if (settings->skip_after.count && !(flags & FRAME_NEW_ROOT))
		diag_warn(
			"--skip-after matches no frame; give a whole name, mangled if the input's names are");
}

void sink_warn(const struct sink *sink)
{
	const struct fold_settings *settings = sink->settings;
	const struct totals *totals = &sink->totals;
	const char *advice = perf_advice(totals->fields, "; print with perf script -F +pid,+tid");

	/* An empty heap has no sample to lack anything. */
	if (!sink->selection.of_event && heap_is_event(selection_event(&sink->selection)))
		return;
	warn_of_frames(sink);
	if (settings->count && meta_event_has_waits(selection_event(&sink->selection)))
		diag_warn("--count weighs a long wait like a short one; leave it out to see time");
	else if (settings->count && heap_is_event(selection_event(&sink->selection)))
		diag_warn(
			"--count weighs a heap's totals alike; to count blocks, use --event-filter " EVENT_HEAP_ALLOCATIONS);
	else if (settings->count && meta_text_is(&sink->profile->meta, "sampler", "ptrace"))
		diag_warn(
			"--count bends the shares of ptrace's samples, which differ in length; leave it out to see time");
	if ((totals->frame_flags & FRAME_CUT_BY_PERF) && totals->truncated > totals->samples / 50)
		diag_warn(
			"perf cut %" PRIu64 " of %" PRIu64
			" stacks short, and they stand on [unknown]; record with --call-graph dwarf,65528, or with prec",
			totals->truncated, totals->samples);
	if (settings->no_comm && (totals->fields & (SAMPLE_SUM | SAMPLE_COMM)) == SAMPLE_SUM)
		diag_warn("--no-comm found no thread names; pfocus --hide removes any frame");
	if (settings->tid && !(totals->fields & SAMPLE_TID))
		diag_warn("--tid found no thread ids%s", advice);
	else if (settings->pid && !settings->tid && !(totals->fields & SAMPLE_PID))
		diag_warn("--pid found no process ids%s", advice);
	if (!settings->count && !totals->sums && totals->with_period &&
	    totals->with_period < totals->samples)
		diag_warn(
			"%" PRIu64 " of %" PRIu64
			" samples have no period and weigh only 1; use --count to weigh all alike",
			totals->samples - totals->with_period, totals->samples);
	if (settings->verbose && (totals->uncounted || !totals->records || !unit_of(sink)))
		diag_warn("kept %zu stacks", sink->profile->stacks.count);
	else if (settings->verbose)
		diag_warn("kept %" PRIu64 " of %" PRIu64
			  " samples, in %zu stacks that weigh %" PRIu64 " %s",
			  totals->samples, sink->selection.seen, sink->profile->stacks.count,
			  totals->weight.whole, unit_of(sink));
}
