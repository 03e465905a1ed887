/* The panel on the recording. What the profile does not say is called unknown, never 0. */
#include "flamegraph/html/report.h"
#include "lib/base/human.h"
#include "lib/profile/heap.h"

#define UNKNOWN "unknown"

struct facts {
	const struct graph *graph;
	const struct overview *overview;
	json_t *list;
	struct buf text;
};

static double number(const struct facts *facts, const char *key)
{
	return meta_double(&facts->overview->meta, key);
}

static void end_fact(struct facts *facts, const char *term)
{
	struct str text = facts->text.len ? buf_str(&facts->text) : STR(UNKNOWN);

	json_push(facts->list, json_pack("[so]", term, json_printable(text, NULL)));
	facts->text.len = 0;
}

static void add_text(struct facts *facts, const char *term, const char *key)
{
	const struct meta *meta = &facts->overview->meta;
	const char *text = meta_is_mixed(meta, key) ? "several" : meta_text(meta, key);

	buf_add(&facts->text, str_from(text ? text : ""));
	end_fact(facts, term);
}

static void add_duration(struct facts *facts, const char *term, const char *key)
{
	if (number(facts, key) > 0)
		human_duration(&facts->text, number(facts, key));
	end_fact(facts, term);
}

/* `all` is the number of samples that the count is a share of. */
static void add_count(struct facts *facts, const char *term, const char *key, double all)
{
	const struct overview *overview = facts->overview;
	uint64_t count = meta_number(&overview->meta, key).whole;

	if (meta_has(&overview->meta, key)) {
		if (overview->totals_hold && number(facts, "samples") > 0) {
			units_add_share(&facts->text, (double)count / all);
			buf_add(&facts->text, STR(OVERVIEW_SEPARATOR));
		}
		human_count(&facts->text, count);
		buf_add(&facts->text, count == 1 ? STR(" sample") : STR(" samples"));
	}
	end_fact(facts, term);
}

/* Without a count in the metadata, the marker tells. */
static void add_marked(struct facts *facts, const char *term, const char *key, struct str marker,
		       bool is_always_shown)
{
	double share = overview_marked_share(facts->overview, marker);

	if (share > 0 && number(facts, key) <= 0) {
		units_add_share(&facts->text, share);
		buf_add(&facts->text, STR(" of the weight"));
		end_fact(facts, term);
	} else if (is_always_shown || number(facts, key) > 0) {
		add_count(facts, term, key, number(facts, "samples"));
	}
}

static void add_heap_estimate(struct facts *facts, const char *term, const char *event,
			      const struct units *units)
{
	struct heap_estimate estimate;

	if (heap_get_estimate(&facts->overview->meta, str_from(event), &estimate))
		heap_add_estimate(&facts->text, units, estimate);
	end_fact(facts, term);
}

static void add_heap(struct facts *facts)
{
	add_heap_estimate(facts, "Heap peak", EVENT_HEAP_PEAK, &units_of_bytes);
	if (number(facts, META_PEAK_RESIDENT) > 0)
		units_add_weight(&facts->text, &units_of_bytes,
				 meta_number(&facts->overview->meta, META_PEAK_RESIDENT));
	end_fact(facts, "Peak resident");
	add_heap_estimate(facts, "Unfreed", EVENT_HEAP_UNFREED, &units_of_bytes);
	add_heap_estimate(facts, "Allocated", EVENT_HEAP_ALLOCATED, &units_of_bytes);
	add_heap_estimate(facts, "Allocations", EVENT_HEAP_ALLOCATIONS,
			  &(struct units){ SCALE_COUNT, "", .factor = 1 });
	add_marked(facts, "Truncated", "truncated", STR(MARKER_TRUNCATED), false);
}

json_t *report_facts(const struct graph *graph, const struct overview *overview)
{
	struct facts facts = { graph, overview, must_allocate(json_array()), { 0 } };
	double samples = number(&facts, "samples");

	add_text(&facts, "Command", "command");
	add_text(&facts, "Event", "event");
	if (meta_has(&overview->meta, "sampler"))
		add_text(&facts, "Sampler", "sampler");
	add_duration(&facts, "Duration", "duration");
	units_add_amount(&facts.text, &overview->units, overview->sum);
	end_fact(&facts, "Total");
	if (heap_is_profile(&overview->meta)) {
		add_heap(&facts);
	} else {
		add_count(&facts, "Lost", "lost", samples + number(&facts, "lost"));
		add_marked(&facts, "Truncated", "truncated", STR(MARKER_TRUNCATED), true);
		add_count(&facts, "Unnamed", "unnamed", samples);
	}
	add_marked(&facts, "Estimated", "estimated", STR(MARKER_ESTIMATED), false);
	add_marked(&facts, "Off-CPU", "off_cpu", STR(MARKER_OFF_CPU), false);
	if (number(&facts, "frame_pointer") > 0)
		add_count(&facts, "By frame pointers", "frame_pointer", samples);
	if (number(&facts, "unseen_system_time") > 0)
		add_duration(&facts, "Unseen system time", "unseen_system_time");
	buf_deinit(&facts.text);
	return facts.list;
}
