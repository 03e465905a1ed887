#include "record/output/idle_modules.h"

#include "lib/base/clock.h"
#include "record/process/module_finder.h"

/* A round of closing comes after this many files have been opened. */
#define OPENS_PER_ROUND 16
/* From the second round on, a module's last samples have all been queued. */
#define IDLE_ROUNDS_MIN 2
#define CLOSINGS_MAX 8
/* A file that is open keeps its file system from being unmounted, so those go by the clock. */
#define MOUNTS_CHECK_NS (100 * NS_PER_MS)

static void note_mapped(const struct tasks *tasks, uint32_t round, uint64_t now)
{
	vec_foreach (slot, &tasks->processes.slots) {
		const struct process *process = *slot;

		for (size_t i = 0; process && i < process->space.mappings.count; i++) {
			struct module *module = process->space.mappings.items[i].module;

			module->mapped_round = round;
			module->mapped_ns = now;
		}
	}
}

static bool holds_mount(const struct module *module)
{
	return module->elf && module->may_be_unmounted;
}

static bool any_holds_mount(const struct modules *modules)
{
	vec_foreach (module, &modules->all) {
		if (holds_mount(*module))
			return true;
	}
	return false;
}

/* One that keeps coming back, as a compiler does, is kept open ever longer. */
static bool is_idle(const struct module *module, uint32_t round, uint64_t now)
{
	uint32_t closings = module->closings < CLOSINGS_MAX ? module->closings : CLOSINGS_MAX;

	if (holds_mount(module) && now - module->mapped_ns >= MOUNTS_CHECK_NS << closings)
		return true;
	return module->kind == MODULE_FILE && module->elf && closings < CLOSINGS_MAX &&
	       round - module->mapped_round >= (uint32_t)IDLE_ROUNDS_MIN << 2 * closings;
}

void idle_modules_close(struct session *session, struct naming *naming, bool keeps_sampled)
{
	uint64_t now = monotonic_ns();
	bool is_due = now - session->mounts_checked_ns >= MOUNTS_CHECK_NS;

	if (is_due) {
		session->mounts_checked_ns = now;
		tasks_unmap_ended(&session->tasks);
	}
	if (session->opens_in_round >= OPENS_PER_ROUND) {
		session->opens_in_round = 0;
		session->round++;
	} else if (!is_due || !any_holds_mount(&session->modules)) {
		return;
	}

	/* Only this thread gives the writer work, so once that is idle, what it owns is safe to
	 * touch. It learns of a module only through a site. */
	bool may_close_sampled =
		!keeps_sampled && !backlog_peek(&session->backlog) && queue_is_idle(session->queue);

	note_mapped(&session->tasks, session->round, now);
	vec_foreach (entry, &session->modules.all) {
		struct module *module = *entry;
		bool was_sampled = module->sites.count;

		/* It was mapped since the last check, and its samples may not be queued yet. */
		if (!module->mapped_ns)
			module->mapped_ns = now;
		/* The summary must still find that it was overwritten. */
		if (!is_idle(module, session->round, now) ||
		    (was_sampled && (!may_close_sampled || finder_was_overwritten(module))))
			continue;
		if (was_sampled)
			naming_close_module(naming, module);
		module_release(module);
		module->closings++;
	}
}
