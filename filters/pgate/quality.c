#include "filters/pgate/quality.h"

#include <math.h>

#include "lib/base/utf8.h"
#include "lib/names/frame.h"
#include "lib/profile/heap.h"

/* With this many, a function at 10% has to double before it can be told from noise. */
#define SAMPLES_MIN 200

#define LOST_MAX 0.1
/* A truncated stack keeps its leaf and the nearest callers, so it is still of use. */
#define TRUNCATED_MAX 0.8
#define TRUNCATED_GAP_MAX 0.25
#define UNNAMED_MAX 0.5
#define UNSAMPLED_MAX 0.5

static void start_line(struct buf *lines, const char *name)
{
	utf8_add_printable(lines, str_from(name));
	buf_add(lines, STR(": "));
}

/* The recording's samples and their weight, before any filter. False if they are not known. */
static bool find_counts(const struct overview *overview, double *samples, double *weight)
{
	*samples = meta_double(&overview->meta, "samples");
	*weight = meta_double(&overview->meta, "weight");
	if (meta_has(&overview->meta, "weight") && !overview->totals_hold)
		return false;
	if (!meta_has(&overview->meta, "weight"))
		*weight = weight_to_double(overview->sum);
	if (*samples <= 0 && meta_text_is(&overview->meta, "unit", "samples"))
		*samples = *weight;
	return *samples > 0;
}

static void explain_unknown_counts(const struct overview *overview, const char *name,
				   struct buf *problems)
{
	const char *cause =
		"the number of samples is unknown, so noise cannot be told from change; "
		"record with prec, or fold the samples with pcollapse --meta, and keep the # pflame line";

	if (meta_has(&overview->meta, "weight") && !overview->totals_hold)
		cause = "the stacks outweigh the metadata's total, so the number of samples is unknown; "
			"use the profile as pcollapse wrote it, not scaled or joined to plain stacks";
	start_line(problems, name);
	buf_add(problems, str_from(cause));
	if (!meta_has(&overview->meta, "unit"))
		buf_add(problems, STR(". If the weights count samples, add the line "
				      "# pflame {\"version\":1,\"unit\":\"samples\"}"));
	buf_add_char(problems, '\n');
}

static void check_share(struct buf *problems, const char *name, double share, double most,
			const char *text)
{
	if (share <= most)
		return;
	start_line(problems, name);
	units_add_share(problems, share);
	buf_printf(problems, " %s\n", text);
}

static void check_gaps(const struct overview *overview, const struct quality *quality,
		       double samples, const char *name, struct buf *problems)
{
	double lost = meta_double(&overview->meta, "lost"),
	       unsampled = meta_double(&overview->meta, "unsampled_time");
	double unsampled_share = overview_marked_share(overview, STR(MARKER_UNSAMPLED));

	check_share(
		problems, name, lost / (lost + samples), LOST_MAX,
		"of samples were lost; record again at a lower rate (prec -F), or on a quieter machine");
	check_share(problems, name, quality->truncated, TRUNCATED_MAX,
		    "of stacks are truncated, which hides their callers; record with prec --deep");
	check_share(
		problems, name, meta_double(&overview->meta, "unnamed") / samples, UNNAMED_MAX,
		"of samples are in unnamed code; build without stripping, or install the debug symbols");
	if (unsampled_share <= 0 && meta_text_is(&overview->meta, "unit", "ns"))
		unsampled_share =
			unsampled / (unsampled + weight_to_double(overview->sum) / quality->kept);
	check_share(
		problems, name, unsampled_share, UNSAMPLED_MAX,
		"of CPU time gave no samples; it is in context switches, setuid programs, or short threads and processes, for which a higher rate helps (prec -F)");
}

static void add_caveats(const struct overview *overview, const char *name, struct buf *notes)
{
	struct buf caveats = { 0 };

	overview_add_caveats(&caveats, overview);
	for (struct str rest = buf_str(&caveats); rest.len;) {
		start_line(notes, name);
		buf_add(notes, str_split(&rest, '\n'));
		buf_add_char(notes, '\n');
	}
	buf_deinit(&caveats);
}

bool quality_has_waits(const struct meta *meta)
{
	const char *event = meta_text(meta, "event");

	return event && meta_event_has_waits(str_from(event));
}

struct quality quality_of(const struct overview *overview, const char *name, bool has_spread,
			  struct buf *problems, struct buf *notes)
{
	struct quality quality = { .kept = 1 };
	struct heap_estimate heap;
	double samples, weight;

	if (meta_has(&overview->meta, META_PARTIAL)) {
		start_line(problems, name);
		buf_add(problems,
			STR("it is only a part of a run; record again, and let the program end, or stop prec with -d or SIGINT\n"));
	}
	if (heap_own_estimate(&overview->meta, &heap) && overview->totals_hold) {
		/* What a filter has left has at most the error of the whole. */
		quality.total_variance = heap.error * heap.error;
		quality.period = quality.heaviest = heap_period(heap);
		quality.truncated = overview_marked_share(overview, STR(MARKER_TRUNCATED));
		add_caveats(overview, name, notes);
		return quality;
	}
	if (!find_counts(overview, &samples, &weight)) {
		explain_unknown_counts(overview, name, problems);
		return quality;
	}

	double mean = weight / samples;
	double uneven = has_spread && quality_has_waits(&overview->meta)
				? 0
				: meta_double(&overview->meta, "uneven");
	quality.kept = weight_to_double(overview->sum) / weight;
	quality.samples = samples * quality.kept;
	quality.period = weight / fmax(1, samples - uneven);
	quality.total_variance =
		weight_to_double(overview->sum) * quality.period * (1 - quality.kept);
	/* No period is further from the mean than the root of all the squared deviations. */
	quality.heaviest = mean + sqrt(weight * fmax(0, quality.period - mean));
	/* A filter may have taken the markers away, or the stacks that had them. */
	quality.truncated = overview_marked_share(overview, STR(MARKER_TRUNCATED));
	if (quality.truncated <= 0 && quality.kept >= 1)
		quality.truncated = fmin(1, meta_double(&overview->meta, "truncated") / samples);
	check_gaps(overview, &quality, samples, name, problems);
	add_caveats(overview, name, notes);
	return quality;
}

bool quality_ways_differ(const struct meta *one, const struct meta *other)
{
	return meta_texts_differ(one, other, "event") || meta_texts_differ(one, other, "sampler");
}

int quality_check_alike(const struct meta *first, const struct meta *meta, const char *name,
			struct buf *notes, struct error *err)
{
	bool events_differ =
		meta_texts_differ(first, meta, "event") &&
		!meta_events_are_alike(meta_text(first, "event"), meta_text(meta, "event"));
	const char *key = meta_texts_differ(first, meta, "unit") ? "unit"
			  : events_differ                        ? "event"
								 : NULL;

	if (key)
		return error_set(
			err,
			"%s: the %ss differ: %s here, and %s in the first profile; record and fold both sides alike",
			name, key, meta_text(meta, key), meta_text(first, key));
	double runs = fmax(1, meta_double(meta, "runs")),
	       first_runs = fmax(1, meta_double(first, "runs"));
	if (meta_exists(first) && runs != first_runs)
		return error_set(
			err,
			"%s: the number of runs that are added up is %.0f here, and %.0f in the first profile; give pflame-ci the base's profile.folded, which keeps them apart",
			name, runs, first_runs);
	/* A program that failed may have left work undone. Some always exit with 1, as diff does.
	 */
	if (meta_exists(first) &&
	    meta_double(first, META_EXIT_STATUS) != meta_double(meta, META_EXIT_STATUS))
		return error_set(
			err,
			"%s: the program exited with status %.0f here, and %.0f in the first profile; record the failed run again",
			name, meta_double(meta, META_EXIT_STATUS),
			meta_double(first, META_EXIT_STATUS));
	if (quality_ways_differ(first, meta)) {
		start_line(notes, name);
		buf_add(notes, STR("recorded in another way than the first profile, "
				   "so time in the kernel may show in other functions\n"));
	}
	return 0;
}

void quality_check_enough(const struct sampling *sampling, double samples, const char *name,
			  struct buf *problems)
{
	if (samples <= 0)
		return;

	double worth = round(sampling->total / sampling->grain);
	if (worth >= SAMPLES_MIN)
		return;
	buf_printf(problems, "too few samples: %s has %.0f", name, samples);
	if (worth < round(samples))
		buf_printf(problems, ", whose uneven periods or long waits make them worth %.0f",
			   worth);
	buf_printf(
		problems,
		", and needs %d, or better 4,000; run the program for longer, raise the rate (prec -F), or give more runs\n",
		SAMPLES_MIN);
}

void quality_check_truncated_alike(double base, double new, struct buf *problems)
{
	if (fabs(base - new) <= TRUNCATED_GAP_MAX)
		return;
	units_add_share(problems, base);
	buf_add(problems, STR(" of the base's stacks are truncated, and "));
	units_add_share(problems, new);
	buf_add(problems,
		STR(" of the new side's, so callers cannot be compared; record both with prec --deep\n"));
}
