#include "record/output/sample_counts.h"

/* For a saved recording that has the kernel's totals, and no markers. */
static uint64_t undrawn_ns(const struct sample_counts *counts, const struct outcome *outcome,
			   const struct origin *origin)
{
	uint64_t accounted =
		counts->weight - counts->off_cpu_weight + outcome_lost(outcome) * origin->period_ns;
	uint64_t visible = outcome->user_ns + (origin->user_only ? 0 : outcome->system_ns);
	uint64_t missing = visible > accounted ? visible - accounted : 0;

	if (!origin->period_ns || origin->time == TIME_OFF_CPU || outcome->losses.throttles ||
	    missing < visible / 4 || missing < PERIODS_TO_JUDGE * origin->period_ns)
		return 0;
	return missing;
}

uint64_t sample_counts_unsampled_ns(const struct sample_counts *counts,
				    const struct outcome *outcome, const struct origin *origin)
{
	return counts->gap_samples ? counts->gap_ns[GAP_UNSAMPLED]
				   : undrawn_ns(counts, outcome, origin);
}

uint64_t sample_counts_system_ns(const struct sample_counts *counts, const struct outcome *outcome,
				 const struct origin *origin)
{
	if (!origin->user_only)
		return 0;
	return counts->gap_samples ? counts->gap_ns[GAP_SYSTEM] : outcome->system_ns;
}

void sample_counts_deinit(struct sample_counts *counts)
{
	vec_deinit(&counts->modules);
	vec_deinit(&counts->types);
}

static struct type_counts *find_type(const struct sample_counts *counts,
				     const struct event_type *type)
{
	vec_foreach (entry, &counts->types) {
		if (entry->type == type)
			return entry;
	}
	return NULL;
}

uint64_t sample_counts_samples_of(const struct sample_counts *counts, const struct event_type *type)
{
	const struct type_counts *entry = find_type(counts, type);

	return entry ? entry->samples : 0;
}

static void count_type(struct sample_counts *counts, const struct event_type *type)
{
	struct type_counts *entry = find_type(counts, type);

	if (entry)
		entry->samples++;
	else
		vec_push(&counts->types, (struct type_counts){ type, 1 });
}

static struct module_counts *sample_counts_of(struct sample_counts *counts,
					      const struct module *module)
{
	vec_extend(&counts->modules, (size_t)module->index + 1);

	struct module_counts *entry = &counts->modules.items[module->index];
	entry->module = module;
	return entry;
}

static const struct site *last_walked(const struct site *const *frames, uint32_t count)
{
	while (count > 1 && frames[count - 1]->label && frames[count - 1]->label->is_interpreted)
		count--;
	return frames[count - 1];
}

void sample_counts_add(struct sample_counts *counts, const struct queued_sample *sample,
		       const struct site *const *frames, bool leaf_is_named)
{
	uint64_t share = counts->has_waits || sample->type->is_allocation ? sample->period : 1;

	counts->samples++;
	count_type(counts, sample->type);
	counts->shares.all += share;
	counts->off_cpu_weight += sample->type->is_off_cpu ? sample->period : 0;
	counts->weight += sample->type->has_period ? sample->period : 1;
	counts->estimated += sample->is_estimated;
	if (sample->gap) {
		counts->gap_samples++;
		counts->gap_ns[sample->gap] += sample->period;
	}
	if (sample->unwound.without_tables) {
		counts->frame_pointer++;
		sample_counts_of(counts, sample->unwound.without_tables)->frame_pointer++;
	}
	counts->truncated += sample->unwound.end != END_ROOT;
	counts->shares.truncated += share * (sample->unwound.end != END_ROOT);
	if (!sample->frame_count) {
		counts->waits_without_stack += share * (sample->unwound.end == END_NOT_COPIED);
		return;
	}
	counts->unnamed += !leaf_is_named;
	counts->shares.unnamed += share * !leaf_is_named;
	sample_counts_of(counts, frames[0]->module)->unnamed += share * !leaf_is_named;
	if (sample->unwound.end != END_ROOT)
		sample_counts_of(counts, last_walked(frames, sample->frame_count)->module)
			->ends[sample->unwound.end] += share;
}
