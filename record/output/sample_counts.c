#include "record/output/sample_counts.h"

/* For a saved recording that has the kernel's totals, and no markers. */
static uint64_t undrawn_ns(const struct tally *tally, const struct outcome *outcome,
			   const struct origin *origin)
{
	uint64_t accounted =
		tally->weight - tally->off_cpu_weight + outcome_lost(outcome) * origin->period_ns;
	uint64_t visible = outcome->user_ns + (origin->user_only ? 0 : outcome->system_ns);
	uint64_t missing = visible > accounted ? visible - accounted : 0;

	if (!origin->period_ns || origin->time == TIME_OFF_CPU || outcome->losses.throttles ||
	    missing < visible / 4 || missing < PERIODS_TO_JUDGE * origin->period_ns)
		return 0;
	return missing;
}

uint64_t tally_unsampled_ns(const struct tally *tally, const struct outcome *outcome,
			    const struct origin *origin)
{
	return tally->gap_samples ? tally->gap_ns[GAP_UNSAMPLED]
				  : undrawn_ns(tally, outcome, origin);
}

uint64_t tally_system_ns(const struct tally *tally, const struct outcome *outcome,
			 const struct origin *origin)
{
	if (!origin->user_only)
		return 0;
	return tally->gap_samples ? tally->gap_ns[GAP_SYSTEM] : outcome->system_ns;
}

void tally_deinit(struct tally *tally)
{
	vec_deinit(&tally->modules);
	vec_deinit(&tally->types);
}

static struct type_tally *find_type(const struct tally *tally, const struct event_type *type)
{
	vec_foreach (entry, &tally->types) {
		if (entry->type == type)
			return entry;
	}
	return NULL;
}

uint64_t tally_samples_of(const struct tally *tally, const struct event_type *type)
{
	const struct type_tally *entry = find_type(tally, type);

	return entry ? entry->samples : 0;
}

static void count_type(struct tally *tally, const struct event_type *type)
{
	struct type_tally *entry = find_type(tally, type);

	if (entry)
		entry->samples++;
	else
		vec_push(&tally->types, (struct type_tally){ type, 1 });
}

static struct module_tally *tally_of(struct tally *tally, const struct module *module)
{
	vec_extend(&tally->modules, (size_t)module->index + 1);

	struct module_tally *entry = &tally->modules.items[module->index];
	entry->module = module;
	return entry;
}

void tally_add(struct tally *tally, const struct queued_sample *sample,
	       const struct site *const *frames, bool leaf_is_named)
{
	uint64_t share = tally->has_waits ? sample->period : 1;

	tally->samples++;
	count_type(tally, sample->type);
	tally->shares.all += share;
	tally->off_cpu_weight += sample->type->is_off_cpu ? sample->period : 0;
	tally->weight += sample->type->has_period ? sample->period : 1;
	tally->estimated += sample->is_estimated;
	if (sample->gap) {
		tally->gap_samples++;
		tally->gap_ns[sample->gap] += sample->period;
	}
	if (sample->unwound.without_tables) {
		tally->frame_pointer++;
		tally_of(tally, sample->unwound.without_tables)->frame_pointer++;
	}
	tally->truncated += sample->unwound.end != END_ROOT;
	tally->shares.truncated += share * (sample->unwound.end != END_ROOT);
	if (!sample->frame_count) {
		tally->waits_without_stack += share * (sample->unwound.end == END_NOT_COPIED);
		return;
	}
	tally->unnamed += !leaf_is_named;
	tally->shares.unnamed += share * !leaf_is_named;
	tally_of(tally, frames[0]->module)->unnamed += share * !leaf_is_named;
	if (sample->unwound.end != END_ROOT)
		tally_of(tally, frames[sample->frame_count - 1]->module)
			->ends[sample->unwound.end] += share;
}
