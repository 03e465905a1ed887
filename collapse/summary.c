#include "collapse/summary.h"

#include <inttypes.h>

#include "lib/diag.h"

/* "cpu-clock", "cpu-clock:u", "task-clock/period=1000/" */
static bool counts_time(struct str event)
{
	event = str_split(&event, ':');
	event = str_split(&event, '/');
	return str_equal(event, STR("cpu-clock")) || str_equal(event, STR("task-clock"));
}

static const char *unit_of(const struct sink *sink)
{
	if (sink->settings->count || !sink->totals.with_period)
		return "samples";
	return counts_time(selection_event(&sink->selection)) ? "ns" : "events";
}

/* Where the source does not mark such samples, a count of 0 would claim too much. */
static void recount_markers(struct meta *meta, const char *key, uint64_t count)
{
	if (count || meta_has(meta, key))
		meta_set_number(meta, key, weight_of(count));
}

void summary_write_meta(const struct sink *sink)
{
	const struct totals *totals = &sink->totals;
	struct meta *meta = &sink->profile->meta;
	struct str event = selection_event(&sink->selection);

	if (sink->settings->no_meta || !(sink->settings->meta || meta_exists(meta))) {
		meta_deinit(meta);
		return;
	}
	if (event.len)
		meta_set_text(meta, "event", event);
	meta_set_text(meta, "unit", str_from(unit_of(sink)));
	meta_set_number(meta, "samples", weight_of(totals->samples));
	meta_set_number(meta, "weight", weight_of(totals->weight));
	meta_set_number(meta, "unnamed", weight_of(totals->unnamed));
	recount_markers(meta, "truncated", totals->truncated);
	recount_markers(meta, "estimated", totals->estimated);
	/* A recorder that writes metadata has counted its own losses. */
	if (sink->lost && !meta_has(meta, "lost"))
		meta_set_number(meta, "lost", weight_of(sink->lost));
	meta_remove(meta, "order");
	if (sink->settings->time_order)
		meta_set_text(meta, "order", STR("time"));
}

static void warn_of_frames(const struct sink *sink)
{
	const struct settings *settings = sink->settings;
	uint32_t flags = sink->totals.frame_flags;

	if (!sink->totals.with_frames) {
		diag_warn(
			"no sample has a frame; record with perf record -g, and print with perf script -F +ip,+sym,+dso");
		return;
	}
	if ((settings->modules || settings->kernel || settings->jit) && !(flags & FRAME_HAS_MODULE))
		diag_warn(
			"%s needs the frames' modules, and the input has none; print with perf script -F +dso",
			settings->modules  ? "--modules"
			: settings->kernel ? "--kernel"
					   : "--jit");
	if (settings->srcline && !sink->naming.any_position)
		diag_warn(
			"--srcline found no source positions; record with prec --lines, or print with perf script -F +srcline");
	if (settings->skip_after.count && !(flags & FRAME_NEW_ROOT))
		diag_warn(
			"--skip-after matches no frame; give a whole name, mangled if the input's names are");
}

void summary_warn(const struct sink *sink)
{
	const struct settings *settings = sink->settings;
	const struct totals *totals = &sink->totals;

	warn_of_frames(sink);
	if (settings->tid && !(totals->fields & SAMPLE_TID))
		diag_warn("--tid found no thread ids; print with perf script -F +pid,+tid");
	else if (settings->pid && !settings->tid && !(totals->fields & SAMPLE_PID))
		diag_warn("--pid found no process ids; print with perf script -F +pid,+tid");
	if (!settings->count && totals->with_period && totals->with_period < totals->samples)
		diag_warn(
			"%" PRIu64 " of %" PRIu64
			" samples have no period and weigh only 1; use --count to weigh all alike",
			totals->samples - totals->with_period, totals->samples);
	if (settings->verbose)
		diag_warn("kept %" PRIu64 " of %" PRIu64
			  " samples, in %zu stacks that weigh %" PRIu64 " %s",
			  totals->samples, sink->selection.seen, sink->profile->stacks.count,
			  totals->weight, unit_of(sink));
}
