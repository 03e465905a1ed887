#include "record/tally.h"

void tally_deinit(struct tally *tally)
{
	vec_deinit(&tally->modules);
}

static struct module_tally *tally_of(struct tally *tally, const struct site *site)
{
	vec_extend(&tally->modules, (size_t)site->module->index + 1);

	struct module_tally *entry = &tally->modules.items[site->module->index];
	entry->module = site->module;
	return entry;
}

void tally_add(struct tally *tally, const struct queued_sample *sample,
	       const struct site *const *frames, bool leaf_is_named)
{
	tally->samples++;
	tally->weight += sample->period;
	tally->frame_pointer += sample->unwound.used_frame_pointer;
	if (!sample->frame_count)
		return;
	tally->unnamed += !leaf_is_named;
	tally_of(tally, frames[0])->unnamed += !leaf_is_named;
	if (sample->unwound.end != END_ROOT) {
		tally->truncated++;
		tally_of(tally, frames[sample->frame_count - 1])->ends[sample->unwound.end]++;
	}
}
