#include "flamegraph/caption.h"

#include <math.h>

#include "flamegraph/charset.h"
#include "lib/human.h"

#define SEPARATOR " \u00b7 "
/* Below this, a share of a half is uncertain by 10 points. */
#define FEW_SAMPLES 100
/* If many stacks all weigh this much, they can hardly be counts of samples. */
#define LIKELY_PERIOD 100000
#define MANY_STACKS 10

struct writer {
	struct caption *caption;
	const struct graph *graph;
	struct buf text;
};

static struct str keep(struct writer *writer)
{
	struct buf printable = { 0 };

	charset_add_printable(&printable, buf_str(&writer->text),
			      writer->graph->settings->encoding);

	struct str kept = arena_copy_str(&writer->caption->arena, buf_str(&printable));
	buf_deinit(&printable);
	writer->text.len = 0;
	return kept;
}

static void warn(struct writer *writer, const char *ending)
{
	buf_add(&writer->text, str_from(ending));
	vec_push(&writer->caption->warnings, keep(writer));
}

static void warn_of_share(struct writer *writer, double share, double least, const char *what)
{
	if (share <= 0 || share < least)
		return;
	units_add_share(&writer->text, share);
	warn(writer, what);
}

static double number(const struct graph *graph, const char *key)
{
	return weight_to_double(meta_number(&graph->meta, key));
}

static bool contradicts_stacks(const struct graph *graph)
{
	return meta_has(&graph->meta, "weight") && !graph->totals_hold;
}

/* The share of the samples that the metadata counts under a key, or 0 if that is not known. */
static double counted_share(const struct graph *graph, const char *key)
{
	double samples = number(graph, "samples");

	return samples > 0 && !contradicts_stacks(graph) ? number(graph, key) / samples : 0;
}

/* The share of the weight whose stacks hold the marker. */
static double marked_share(const struct graph *graph, struct str marker)
{
	struct weight marked = weight_of(0);
	uint32_t marker_depth = UINT32_MAX;
	size_t name = 0;

	while (name < graph->outline.names.count &&
	       !str_equal(graph->names.items[name].raw, marker))
		name++;
	if (name == graph->outline.names.count)
		return 0;
	vec_foreach (box, &graph->boxes) {
		if (box->depth > marker_depth)
			continue;
		marker_depth = box->name == name ? box->depth : UINT32_MAX;
		if (box->name == name)
			weight_add(&marked, box->weight);
	}
	return weight_to_double(marked) / weight_to_double(graph->sum);
}

/* The markers say what the picture shows. The metadata remembers those that a filter removed. */
static double flawed_share(const struct graph *graph, struct str marker, const char *key)
{
	double marked = marked_share(graph, marker);

	return marked > 0 ? marked : counted_share(graph, key);
}

static void warn_of_losses(struct writer *writer)
{
	const struct graph *graph = writer->graph;
	double lost = number(graph, "lost"), samples = number(graph, "samples");

	if (lost > 0 && counted_share(graph, "lost") > 0) {
		warn_of_share(writer, lost / (lost + samples), 0.01, " of samples were lost");
	} else if (lost > 0) {
		human_count(&writer->text, meta_number(&graph->meta, "lost").whole);
		warn(writer, " lost while recording");
	}
	if (number(graph, "throttled") > 0)
		warn(writer, "the kernel throttled sampling");
}

static void warn_of_unseen_time(struct writer *writer)
{
	const struct graph *graph = writer->graph;
	double unseen = number(graph, "unseen_system_time");
	double seen = meta_text_is(&graph->meta, "unit", "ns")
			      ? fmax(number(graph, "weight"), weight_to_double(graph->sum))
			      : number(graph, "duration");

	if (unseen <= 0 || unseen < 0.05 * (seen + unseen))
		return;
	human_duration(&writer->text, unseen);
	warn(writer, " of system time could not be sampled");
}

static void add_warnings(struct writer *writer)
{
	const struct graph *graph = writer->graph;
	uint64_t samples = meta_number(&graph->meta, "samples").whole;

	if (graph->profile->differential)
		warn(writer, "only the AFTER weights of a differential are drawn");
	if (contradicts_stacks(graph))
		warn(writer, "the stacks outweigh the metadata's total, so its counts are ignored");
	warn_of_losses(writer);
	warn_of_share(writer, flawed_share(graph, STR(MARKER_TRUNCATED), "truncated"), 0.02,
		      " of stacks are truncated");
	warn_of_share(writer, flawed_share(graph, STR(MARKER_ESTIMATED), "estimated"), 0,
		      " of stacks are estimated from call arcs");
	warn_of_share(writer, counted_share(graph, "unnamed"), 0.05,
		      " of samples are in unnamed code");
	warn_of_share(writer, counted_share(graph, "frame_pointer"), 0.1,
		      " of stacks rely on frame pointers, and may skip a caller");
	warn_of_unseen_time(writer);
	if (graph->totals_hold)
		warn_of_share(writer, 1 - weight_to_double(graph->sum) / number(graph, "weight"),
			      0.01, " of the profile was filtered out");
	if (samples && samples < FEW_SAMPLES && !contradicts_stacks(graph)) {
		buf_printf(&writer->text, "only %u sample%s", (unsigned)samples,
			   samples == 1 ? "" : "s");
		warn(writer, ", so the shares are rough");
	}
}

static bool looks_like_periods(const struct graph *graph)
{
	if (graph->settings->count_name || meta_has(&graph->meta, "unit"))
		return false;
	vec_foreach (stack, &graph->profile->stacks) {
		if (stack->weight.whole < LIKELY_PERIOD)
			return false;
	}
	return graph->profile->stacks.count >= MANY_STACKS;
}

static void add_summary(struct buf *text, const struct graph *graph)
{
	const char *event = meta_text(&graph->meta, "event");

	units_add_amount(text, &graph->units, graph->sum);
	if (looks_like_periods(graph))
		buf_add(text, STR(" (or periods; pcollapse --meta gives the units)"));
	if (event && event != graph->units.word)
		buf_printf(text, SEPARATOR "%s", event);
	if (number(graph, "duration") > 0) {
		buf_add(text, STR(SEPARATOR));
		human_duration(text, number(graph, "duration"));
		buf_add(text, STR(" elapsed"));
	}
	if (graph->settings->reverse)
		buf_add(text, STR(SEPARATOR "merged from the leaves"));
}

static const char *title_of(const struct settings *settings)
{
	if (settings->title && *settings->title)
		return settings->title;
	if (settings->flame_chart)
		return "Flame Chart";
	return settings->inverted ? "Icicle Graph" : "Flame Graph";
}

void caption_init(struct caption *caption, const struct graph *graph)
{
	struct writer writer = { caption, graph, { 0 } };
	const char *subtitle = graph->settings->subtitle;

	*caption = (struct caption){ 0 };
	buf_add(&writer.text, str_from(title_of(graph->settings)));
	caption->title = keep(&writer);
	add_summary(&writer.text, graph);
	caption->summary = keep(&writer);
	if (subtitle || (subtitle = meta_text(&graph->meta, "command")))
		buf_add(&writer.text, str_from(subtitle));
	caption->subtitle = keep(&writer);
	add_warnings(&writer);
	buf_deinit(&writer.text);
}

void caption_deinit(struct caption *caption)
{
	vec_deinit(&caption->warnings);
	arena_deinit(&caption->arena);
}
