#include "lib/analysis/overview.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>

#include "lib/base/clock.h"
#include "lib/base/human.h"
#include "lib/base/utf8.h"
#include "lib/names/frame.h"
#include "lib/profile/heap.h"

/* Below this, a share of a half is uncertain by 10 points. */
#define FEW_SAMPLES 100
/* The relative error that so few give. */
#define ROUGH_HEAP_ERROR 0.1
/* If many stacks all weigh this much, they can hardly be counts of samples. */
#define LIKELY_PERIOD 100000
#define MANY_STACKS 10

/* For weights whose unit nobody has named. */
static const char default_word[] = "samples";

static bool all_are_multiples(const struct profile *profile, uint64_t period)
{
	vec_foreach (stack, &profile->stacks) {
		if (stack->weight.fraction || stack->weight.whole % period)
			return false;
	}
	return true;
}

/* One sample may then stand for a long wait, so their number says nothing about a weight. */
static bool weighs_waits(const struct overview *overview)
{
	const char *event = meta_text(&overview->meta, "event");

	return event && meta_event_has_waits(str_from(event)) &&
	       meta_text_is(&overview->meta, "unit", "ns");
}

static void find_samples(struct units *units, const struct overview *overview)
{
	struct weight weight = meta_number(&overview->meta, "weight");
	uint64_t samples = meta_number(&overview->meta, "samples").whole;

	if (!samples || !overview->totals_hold || strcmp(units->word, "samples") == 0 ||
	    weighs_waits(overview))
		return;
	units->samples_per_weight = (double)samples / weight_to_double(weight);
	units->samples_are_exact = weight.whole >= samples && weight.whole % samples == 0 &&
				   all_are_multiples(overview->profile, weight.whole / samples);
}

static struct units units_of(const struct overview *overview, const char *word)
{
	const char *unit = meta_text(&overview->meta, "unit");
	const char *event = meta_text(&overview->meta, "event");
	struct units units = { .word = default_word, .factor = 1 };

	if (word) {
		units.word = word;
	} else if (unit) {
		units.word = strcmp(unit, "events") == 0 && event ? event : unit;
		if (strcmp(units.word, EVENT_HEAP_ALLOCATIONS) == 0)
			units.word = "allocations";
		if (strcmp(unit, "ns") == 0)
			units.scale = SCALE_TIME;
		else if (strcmp(unit, "bytes") == 0)
			units.scale = SCALE_BYTES;
	}
	find_samples(&units, overview);
	return units;
}

void overview_init(struct overview *overview, const struct profile *profile, struct weight sum,
		   const char *unit_word)
{
	json_t *after = json_object_get(profile->meta.object, "after");
	struct meta *meta = &overview->meta;

	*overview = (struct overview){ .profile = profile, .sum = sum };
	if (meta_exists(&profile->meta)) {
		meta->object = must_allocate(json_copy(profile->meta.object));
		if (profile->differential && after && json_object_update(meta->object, after) < 0)
			out_of_memory();
		overview->totals_hold = meta_has(meta, "weight") &&
					weight_compare(meta_number(meta, "weight"), sum) >= 0;
	}
	overview->units = units_of(overview, unit_word);
}

void overview_deinit(struct overview *overview)
{
	meta_deinit(&overview->meta);
}

static void warn(struct buf *lines, const char *ending)
{
	buf_printf(lines, "%s\n", ending);
}

static void warn_of_share(struct buf *lines, double share, double least, const char *what)
{
	if (share <= 0 || share < least)
		return;
	units_add_share(lines, share);
	warn(lines, what);
}

static bool contradicts_stacks(const struct overview *overview)
{
	return meta_has(&overview->meta, "weight") && !overview->totals_hold;
}

/* The share of the samples that the metadata counts under a key, or 0 if that is not known. */
static double counted_share(const struct overview *overview, const char *key)
{
	double samples = meta_double(&overview->meta, "samples");

	return samples > 0 && !contradicts_stacks(overview)
		       ? meta_double(&overview->meta, key) / samples
		       : 0;
}

double overview_marked_share(const struct overview *overview, struct str marker)
{
	const struct profile *profile = overview->profile;
	const struct tree *tree = &profile->tree;
	uint32_t name = strtab_find(&profile->names, marker);
	struct weight marked = weight_of(0);

	if (name == STRTAB_NONE)
		return 0;

	bool *is_marked = xcalloc(tree_count(tree), sizeof(*is_marked));
	for (uint32_t node = 1; node < tree_count(tree); node++)
		is_marked[node] =
			is_marked[tree_parent(tree, node)] || tree_name(tree, node) == name;
	vec_foreach (stack, &profile->stacks) {
		if (is_marked[stack->node])
			weight_add(&marked, stack->weight);
	}
	free(is_marked);
	return overview_share(overview, marked);
}

/* The markers say what the stacks show. The metadata remembers those that a filter removed. */
static double flawed_share(const struct overview *overview, struct str marker, const char *key)
{
	double marked = overview_marked_share(overview, marker);

	return marked > 0 ? marked : counted_share(overview, key);
}

static void warn_of_losses(struct buf *lines, const struct overview *overview)
{
	double lost = meta_double(&overview->meta, "lost"),
	       samples = meta_double(&overview->meta, "samples");

	if (lost > 0 && counted_share(overview, "lost") > 0) {
		warn_of_share(lines, lost / (lost + samples), 0.01, " of samples were lost");
	} else if (lost > 0) {
		human_count(lines, meta_number(&overview->meta, "lost").whole);
		warn(lines, " lost while recording");
	}
	if (meta_double(&overview->meta, "throttled") > 0)
		warn(lines, "the kernel throttled sampling");
}

static void warn_of_unseen_time(struct buf *lines, const struct overview *overview, const char *key,
				const char *text)
{
	double unseen = meta_double(&overview->meta, key);
	double seen = meta_text_is(&overview->meta, "unit", "ns")
			      ? fmax(meta_double(&overview->meta, "weight"),
				     weight_to_double(overview->sum))
			      : meta_double(&overview->meta, "duration");

	if (unseen <= 0 || unseen < 0.05 * (seen + unseen))
		return;
	human_duration(lines, unseen);
	warn(lines, text);
}

/* The metadata has the time also where no marker shows it. */
static void warn_of_time_gap(struct buf *lines, const struct overview *overview, struct str marker,
			     const char *key, const char *text)
{
	double marked = overview_marked_share(overview, marker);

	if (marked >= 0.05 && meta_text_is(&overview->meta, "unit", "ns")) {
		human_duration(lines, marked * weight_to_double(overview->sum));
		warn(lines, text);
	} else if (marked <= 0) {
		warn_of_unseen_time(lines, overview, key, text);
	}
}

void overview_add_ending(struct buf *lines, const struct meta *meta)
{
	const char *reason = meta_text(meta, META_PARTIAL);
	uint64_t status = meta_number(meta, META_EXIT_STATUS).whole;

	if (meta_has(meta, META_PARTIAL)) {
		buf_add(lines, STR("partial profile: "));
		utf8_add_printable(lines, str_from(reason ? reason : PARTIAL_CUT));
		buf_add_char(lines, '\n');
	} else if (status) {
		buf_printf(lines, "the program exited with status %" PRIu64 "\n", status);
	}
}

static void warn_of_heap(struct buf *lines, const struct meta *meta)
{
	struct heap_estimate own, peak;

	if (!heap_own_estimate(meta, &own))
		return;
	if (own.error > ROUGH_HEAP_ERROR * own.total)
		warn(lines, "few blocks were sampled, so the shares are rough");
	if (heap_get_estimate(meta, STR(EVENT_HEAP_PEAK), &peak) &&
	    heap_misses_memory(peak.total, meta_double(meta, META_PEAK_RESIDENT), 1))
		warn(lines, "most of the resident memory is not from malloc, and is not shown");
}

void overview_add_caveats(struct buf *lines, const struct overview *overview)
{
	uint64_t samples = meta_number(&overview->meta, "samples").whole;

	overview_add_ending(lines, &overview->meta);
	if (contradicts_stacks(overview))
		warn(lines, "the stacks outweigh the metadata's total, so its counts are ignored");
	warn_of_losses(lines, overview);
	warn_of_heap(lines, &overview->meta);
	warn_of_share(lines, flawed_share(overview, STR(MARKER_TRUNCATED), "truncated"), 0.02,
		      " of stacks are truncated");
	warn_of_share(lines, flawed_share(overview, STR(MARKER_ESTIMATED), "estimated"), 0,
		      " of stacks are estimated from call arcs");
	warn_of_share(lines, counted_share(overview, "unnamed"), 0.05,
		      " of samples are in unnamed code");
	warn_of_share(lines, counted_share(overview, "frame_pointer"), 0.1,
		      " of stacks rely on frame pointers, and may skip a caller");
	warn_of_time_gap(lines, overview, STR(MARKER_SYSTEM), "unseen_system_time",
			 " of system time could not be sampled");
	warn_of_time_gap(lines, overview, STR(MARKER_UNSAMPLED), "unsampled_time",
			 " of CPU time gave no samples");
	if (weighs_waits(overview))
		warn_of_unseen_time(lines, overview, "runnable_time",
				    " of waiting for a CPU is not shown");
	warn_of_unseen_time(lines, overview, "unseen_wait_time", " off the CPU gave no samples");
	if (overview->totals_hold && meta_double(&overview->meta, "weight") > 0)
		warn_of_share(lines,
			      1 - weight_to_double(overview->sum) /
					      meta_double(&overview->meta, "weight"),
			      0.01, " of the profile was filtered out");
	if (samples && samples < FEW_SAMPLES && !contradicts_stacks(overview) &&
	    !(weighs_waits(overview) &&
	      meta_double(&overview->meta, "weight") >= FEW_SAMPLES * NS_PER_MS)) {
		buf_printf(lines, "only %u sample%s", (unsigned)samples, samples == 1 ? "" : "s");
		warn(lines, ", so the shares are rough");
	}
}

static bool looks_like_periods(const struct overview *overview)
{
	if (overview->units.word != default_word || meta_has(&overview->meta, "unit"))
		return false;
	vec_foreach (stack, &overview->profile->stacks) {
		if (stack->weight.whole < LIKELY_PERIOD)
			return false;
	}
	return overview->profile->stacks.count >= MANY_STACKS;
}

static void add_peaks(struct buf *text, const struct meta *meta, bool has_heap_peak)
{
	struct heap_estimate peak;

	if (!has_heap_peak && heap_get_estimate(meta, STR(EVENT_HEAP_PEAK), &peak)) {
		buf_add(text, STR(OVERVIEW_SEPARATOR "heap peak "));
		units_add_weight(text, &units_of_bytes, weight_from_double(peak.total));
	}
	if (meta_double(meta, META_PEAK_RESIDENT) > 0) {
		buf_add(text, STR(OVERVIEW_SEPARATOR "peak resident "));
		units_add_weight(text, &units_of_bytes, meta_number(meta, META_PEAK_RESIDENT));
	}
}

void overview_add_summary(struct buf *text, const struct overview *overview)
{
	const char *event = meta_text(&overview->meta, "event");
	struct heap_estimate heap;
	/* The error of what a filter has left is unknown. */
	bool is_whole_heap = heap_own_estimate(&overview->meta, &heap) &&
			     heap.total == weight_to_double(overview->sum);

	if (is_whole_heap)
		heap_add_estimate(text, &overview->units, heap);
	else
		units_add_amount(text, &overview->units, overview->sum);
	if (looks_like_periods(overview))
		buf_add(text, STR(" (or periods; pcollapse --meta gives the units)"));
	if (event && event != overview->units.word)
		buf_printf(text, OVERVIEW_SEPARATOR "%s", event);
	add_peaks(text, &overview->meta,
		  is_whole_heap && meta_text_is(&overview->meta, "event", EVENT_HEAP_PEAK));
	if (meta_double(&overview->meta, "duration") > 0) {
		buf_add(text, STR(OVERVIEW_SEPARATOR));
		human_duration(text, meta_double(&overview->meta, "duration"));
		buf_add(text, STR(" elapsed"));
	}
}
