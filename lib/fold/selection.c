#include "lib/fold/selection.h"

#include <inttypes.h>
#include <sys/param.h>

#include "lib/base/clock.h"
#include "lib/base/diag.h"
#include "lib/base/human.h"
#include "lib/profile/heap.h"

#define EVENTS_LISTED_MAX 10
/* The event of perf record --off-cpu, and the time that it gives to its totals of short waits. */
#define EVENT_PERF_OFF_CPU "offcpu-time"
#define PERF_OFF_CPU_TOTALS_NS ((UINT64_MAX << 32) / NS_PER_US * NS_PER_US)

struct event_tally {
	uint32_t event;
	bool kept, has_waits, has_timed_periods;
	uint64_t samples;
};

void selection_init(struct selection *selection, const struct fold_settings *settings)
{
	*selection = (struct selection){ .settings = settings, .lowest_cpu = UINT32_MAX };
}

void selection_deinit(struct selection *selection)
{
	strtab_deinit(&selection->spellings);
	strtab_deinit(&selection->events);
	vec_deinit(&selection->tallies);
}

/* A machine with several kinds of core has a PMU for each, and perf opens an event on all. */
static bool is_core_pmu(struct str pmu)
{
	static const char *const prefixes[] = { "cpu_core", "cpu_atom", "cpu_lowpower", "armv7_",
						"armv8_",   "armv9_",   "apple_" };

	for (size_t i = 0; i < ARRAY_LEN(prefixes); i++) {
		if (str_starts_with(pmu, str_from(prefixes[i])))
			return true;
	}
	return false;
}

/* Both "cpu_core/cycles/u" and "cpu_atom/cycles:u/" are "cycles:u". */
static uint32_t intern_event(struct selection *selection, struct str spelling)
{
	struct str rest = spelling;
	struct buf name = { 0 };

	if (is_core_pmu(str_split(&rest, '/')) && rest.len) {
		buf_add(&name, str_split(&rest, '/'));
		str_cut_prefix(&rest, STR(":"));
		if (rest.len)
			buf_add_char(&name, ':');
		buf_add(&name, rest);
		spelling = buf_str(&name);
	}

	uint32_t event = strtab_intern(&selection->events, spelling);
	buf_deinit(&name);
	return event;
}

static void add_tally(struct selection *selection, struct str spelling)
{
	const char *wanted = selection->settings->event;
	struct event_tally tally = { .event = intern_event(selection, spelling) };
	struct str event = strtab_get(&selection->events, tally.event);

	tally.kept =
		wanted ? str_equal(spelling, str_from(wanted)) || str_equal(event, str_from(wanted))
		       : tally.event == 0;
	tally.has_waits = meta_event_has_waits(spelling);
	tally.has_timed_periods =
		!selection->has_nominal_periods && strcmp(meta_unit_of(event, true), "ns") == 0;
	vec_push(&selection->tallies, tally);
}

static struct event_tally *tally_of(struct selection *selection, struct str spelling)
{
	if (!selection->tallies.count ||
	    !str_equal(spelling, strtab_get(&selection->spellings, selection->last_spelling))) {
		selection->last_spelling = strtab_intern(&selection->spellings, spelling);
		if (selection->last_spelling == selection->tallies.count)
			add_tally(selection, spelling);
	}
	return &selection->tallies.items[selection->last_spelling];
}

void selection_follow(struct selection *selection, const struct selection *model)
{
	selection->has_nominal_periods = model->has_nominal_periods;
	tally_of(selection, strtab_get(&model->spellings, 0));
	selection->has_origin = model->has_origin;
	selection->origin_ns = model->origin_ns;
}

void selection_start(struct selection *selection, const struct meta *meta)
{
	const struct fold_settings *settings = selection->settings;
	const char *event = meta_text(meta, "first_event");
	struct str recorded = str_from(meta_text(meta, "event") ?: event ?: "");

	/* A peak is one moment, so it is allocations that are spread over time. */
	if (meta_text_is(meta, "first_event", EVENT_HEAP_PEAK) &&
	    (settings->timeline || settings->range.is_set))
		event = EVENT_HEAP_ALLOCATED;
	/* Waits and totals are written late, so there the first sample need not be the earliest. */
	if (meta_event_has_waits(recorded) || heap_is_event(recorded))
		selection->origin_ns = meta_number(meta, "time_origin").whole;
	selection->has_nominal_periods = meta_text_is(meta, "unit", "events");
	selection->has_origin = selection->origin_ns > 0;
	if (event && !settings->event)
		tally_of(selection, str_from(event));
}

void selection_absorb(struct selection *selection, const struct selection *other)
{
	for (uint32_t i = 0; i < other->tallies.count; i++)
		tally_of(selection, strtab_get(&other->spellings, i))->samples +=
			other->tallies.items[i].samples;
	selection->seen += other->seen;
	selection->of_event += other->of_event;
	selection->on_cpus += other->on_cpus;
	selection->in_range += other->in_range;
	selection->lowest_cpu = MIN(selection->lowest_cpu, other->lowest_cpu);
	selection->highest_cpu = MAX(selection->highest_cpu, other->highest_cpu);
	selection->last_offset_ns = MAX(selection->last_offset_ns, other->last_offset_ns);
}

static bool test_event(struct selection *selection, struct str spelling, uint64_t samples)
{
	struct event_tally *tally = tally_of(selection, spelling);

	tally->samples += samples;
	return tally->kept;
}

static bool test_cpu(struct selection *selection, uint32_t cpu)
{
	selection->lowest_cpu = MIN(selection->lowest_cpu, cpu);
	selection->highest_cpu = MAX(selection->highest_cpu, cpu);
	vec_foreach (span, &selection->settings->cpus) {
		if (cpu >= span->first && cpu <= span->last)
			return true;
	}
	return false;
}

static bool is_perf_wait(const struct sample *sample)
{
	return str_starts_with(sample->event, STR(EVENT_PERF_OFF_CPU));
}

/* When a sample of the last event that was looked up ran or waited. Its weight is left 0. */
static struct timed_sample place_in_time(const struct selection *selection,
					 const struct sample *sample)
{
	const struct event_tally *tally = &selection->tallies.items[selection->last_spelling];
	struct timed_sample placed = { .time_ns = sample->time_ns, .length_ns = sample->period };

	if (sample->sum.unit && strcmp(sample->sum.unit, "ns") == 0) {
		placed.length_ns = sample->sum.weight.whole;
		if (!selection->settings->count)
			placed.kind = sample->sum.is_blocked ? TIMED_BLOCKED : TIMED_RUNNING;
	} else if (is_perf_wait(sample)) {
		placed.length_ns = MIN(sample->time_ns, sample->period);
		placed.time_ns -= placed.length_ns;
		placed.kind = TIMED_BLOCKED;
	} else if (sample->sum.is_blocked || (!(sample->fields & SAMPLE_CPU) && tally->has_waits)) {
		placed.kind = TIMED_BLOCKED;
	} else if (!(sample->fields & SAMPLE_SUM) && !tally->has_timed_periods) {
		placed.length_ns = 0;
	}
	if (!placed.length_ns)
		placed.kind = TIMED_MOMENT;
	return placed;
}

struct time_range selection_window(const struct selection *selection)
{
	return time_range_on_clock(&selection->settings->range, selection->origin_ns);
}

static bool test_time(struct selection *selection)
{
	struct timed_sample *kept = &selection->kept;
	struct time_range window = selection_window(selection);
	uint64_t length_ns = kept->length_ns;
	/* Samples from different CPUs can come slightly out of order, and so before the first. */
	uint64_t end_ns = MAX(kept->kind == TIMED_MOMENT ? kept->time_ns : timed_sample_end(kept),
			      selection->origin_ns);

	selection->last_offset_ns = MAX(selection->last_offset_ns, end_ns - selection->origin_ns);
	if (kept->kind == TIMED_MOMENT && window.start_ns == selection->origin_ns)
		window.start_ns = 0;

	bool is_kept = timed_sample_clip(kept, window.start_ns, window.end_ns);
	selection->clipped_ns = length_ns - kept->length_ns;
	return is_kept;
}

static int check_fields(const struct fold_settings *settings, const struct sample *sample,
			struct error *err)
{
	const char *needs_time = settings->range.is_set ? "--range"
				 : settings->timeline   ? "--timeline"
							: NULL;

	if ((settings->cpus.count || settings->by_cpu) &&
	    (!(sample->fields & SAMPLE_CPU) || sample->cpu < 0))
		return error_set(
			err, "%s needs each sample's CPU, and this one has none%s",
			settings->cpus.count ? "--cpu" : "--by-cpu",
			perf_advice(
				sample->fields,
				"; record with perf record --sample-cpu or -a, and print with perf script -F +cpu"));
	if (needs_time && !(sample->fields & SAMPLE_TIME) && !sample->sum.has_own_times)
		return error_set(
			err, "%s needs each sample's time, and this one has none%s", needs_time,
			perf_advice(
				sample->fields,
				"; record with perf record -T, and print with perf script -F +time"));
	if (needs_time && sample->time_ns >= PERF_OFF_CPU_TOTALS_NS && is_perf_wait(sample))
		return error_set(
			err,
			"%s needs each wait's time, and perf has kept only totals of the short ones; record with prec --off-cpu",
			needs_time);
	if (!(sample->fields & SAMPLE_SUM))
		return 0;
	if (settings->time_order && !sample->sum.in_order)
		return error_set(
			err,
			"--time-order needs the samples' order, and this input has only their totals");
	if (settings->count && !sample->sum.samples && !weight_is_zero(sample->sum.weight))
		return error_set(
			err, "--count needs numbers of samples, and this input has only weights");
	return 0;
}

int selection_test(struct selection *selection, const struct sample *sample, struct error *err)
{
	const struct fold_settings *settings = selection->settings;
	uint64_t samples = MAX(sample->sum.samples, 1);

	selection->seen += samples;
	selection->fields |= sample->fields;
	if (!selection->has_origin && (sample->fields & SAMPLE_TIME)) {
		selection->has_origin = true;
		selection->origin_ns = sample->time_ns;
	}
	if (!test_event(selection, sample->event, samples))
		return 0;
	selection->of_event += samples;
	if (check_fields(settings, sample, err) < 0)
		return -1;
	if (settings->cpus.count && !test_cpu(selection, sample->cpu))
		return 0;
	selection->on_cpus += samples;
	if (settings->range.is_set || settings->timeline)
		selection->kept = place_in_time(selection, sample);
	if (settings->range.is_set && !sample->sum.has_own_times && !test_time(selection))
		return 0;
	selection->in_range += samples;
	return 1;
}

struct str selection_event(const struct selection *selection)
{
	const char *wanted = selection->settings->event;

	return wanted ? str_from(wanted) : strtab_get(&selection->events, 0);
}

static void describe_event(struct buf *text, struct str event, uint64_t samples)
{
	if (!event.len)
		event = STR("an unnamed event");
	buf_printf(text, "%.*s (", STR_BRIEF(event));
	human_count(text, samples);
	buf_add(text, samples == 1 ? STR(" sample)") : STR(" samples)"));
}

struct left_out {
	struct str event;
	uint64_t samples;
};

static int compare_left_out(const void *left, const void *right)
{
	const struct left_out *a = left, *b = right;

	if (a->samples != b->samples)
		return a->samples > b->samples ? -1 : 1;
	return str_compare(a->event, b->event);
}

/* Lists the events that were left out, the most frequent first. */
static void describe_others(const struct selection *selection, struct buf *text)
{
	uint32_t count = strtab_count(&selection->events);
	struct left_out *others = xcalloc(count, sizeof(*others));

	vec_foreach (tally, &selection->tallies) {
		others[tally->event].event = strtab_get(&selection->events, tally->event);
		others[tally->event].samples += tally->kept ? 0 : tally->samples;
	}
	qsort(others, count, sizeof(*others), compare_left_out);
	while (count && !others[count - 1].samples)
		count--;
	for (uint32_t i = 0; i < MIN(count, EVENTS_LISTED_MAX); i++) {
		if (i)
			buf_add(text, STR(", "));
		describe_event(text, others[i].event, others[i].samples);
	}
	if (count > EVENTS_LISTED_MAX)
		buf_printf(text, " and %" PRIu32 " more", count - EVENTS_LISTED_MAX);
	free(others);
}

static const char *advice_on_events(const struct fold_settings *settings)
{
	if (settings->event)
		return "";
	return settings->event_advice ? settings->event_advice
				      : "; choose with pcollapse --event-filter";
}

static int explain_no_event(const struct selection *selection, struct error *err)
{
	struct buf others = { 0 };

	if (selection->tallies.count == 1 && !strtab_get(&selection->events, 0).len)
		return error_set(
			err, "--event-filter needs the samples' events, and the input names none%s",
			perf_advice(selection->fields, "; print with perf script -F +event"));
	describe_others(selection, &others);
	error_format(err, "no sample is of the event '%.*s'; the input has %s%s",
		     STR_BRIEF(selection_event(selection)), buf_cstr(&others),
		     advice_on_events(selection->settings));
	buf_deinit(&others);
	return -1;
}

static void warn_of_others(const struct selection *selection)
{
	struct buf text = { 0 };

	describe_event(&text, selection_event(selection), selection->of_event);
	buf_add(&text, STR(" and left out "));
	describe_others(selection, &text);
	diag_warn("kept %s%s", buf_cstr(&text), advice_on_events(selection->settings));
	buf_deinit(&text);
}

int selection_finish(const struct selection *selection, struct error *err)
{
	const struct fold_settings *settings = selection->settings;

	if (!selection->of_event)
		return explain_no_event(selection, err);
	/* A heap's events are views of the same allocations, so choosing one loses none. */
	bool is_chosen = settings->event || heap_is_event(selection_event(selection));
	if (selection->of_event < selection->seen && (!is_chosen || settings->verbose))
		warn_of_others(selection);
	if (!selection->on_cpus)
		return error_set(err,
				 "--cpu leaves no sample; the lowest CPU sampled is %" PRIu32
				 " and the highest is %" PRIu32,
				 selection->lowest_cpu, selection->highest_cpu);
	if (!selection->in_range)
		return error_set(
			err,
			"--range leaves no sample; it counts seconds from the start, and the last is at %.6f",
			(double)selection->last_offset_ns / (double)NS_PER_S);
	return 0;
}
