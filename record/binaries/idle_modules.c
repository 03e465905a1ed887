#include "record/binaries/idle_modules.h"

#include "record/binaries/finder.h"
#include "record/jit/jit.h"

/* A round of closing comes after this many files have been opened. */
#define OPENS_PER_ROUND 16
/* From the second round on, a module's last samples have all been queued. */
#define IDLE_ROUNDS_MIN 2
#define CLOSINGS_MAX 8

static void note_mapped(const struct tasks *tasks, uint32_t round)
{
	vec_foreach (slot, &tasks->processes.slots) {
		const struct process *process = *slot;

		for (size_t i = 0; process && i < process->space.mappings.count; i++)
			process->space.mappings.items[i].module->mapped_round = round;
	}
}

/* One that keeps coming back, as a compiler does, gets ever more patience. */
static bool is_idle(const struct module *module, uint32_t round)
{
	return module->kind == MODULE_FILE && module->elf && module->closings < CLOSINGS_MAX &&
	       round - module->mapped_round >= (uint32_t)IDLE_ROUNDS_MIN << 2 * module->closings;
}

void idle_modules_close(struct session *session, struct naming *naming, bool keeps_sampled)
{
	if (session->opens_in_round < OPENS_PER_ROUND)
		return;

	/* Only this thread gives the writer work, so once that is idle, what it owns is safe to
	 * touch. It learns of a module only through a site. */
	bool may_close_sampled =
		!keeps_sampled && !jit_holds_batches(session->jit) && queue_is_idle(session->queue);

	session->opens_in_round = 0;
	note_mapped(&session->tasks, ++session->round);
	vec_foreach (entry, &session->modules.all) {
		struct module *module = *entry;
		bool was_sampled = module->sites.count;

		/* The summary must still find that it was overwritten. */
		if (!is_idle(module, session->round) ||
		    (was_sampled && (!may_close_sampled || finder_was_overwritten(module))))
			continue;
		if (was_sampled)
			naming_close_module(naming, module);
		module_release(module);
		module->closings++;
	}
}
