#include "record/jit/jit.h"

#include "lib/diag.h"
#include "lib/host.h"
#include "record/jit/backlog.h"
#include "record/jit/labels.h"
#include "record/jit/stepping.h"

/* Some ten seconds of one busy CPU. */
#define BACKLOG_MEMORY_LIMIT ((size_t)8 << 20)

typedef VEC(struct jit_process *) process_list;

struct jit {
	const struct origin *origin;
	const char *sysroot;
	process_list all;
	process_list polled; /* those with samples that wait; each counts as a reference */
	struct backlog backlog;
	struct labels labels;
	struct stepping stepping;
	struct jit_process *focus;
	uint64_t focus_ns;
};

static const struct site *site_to_unwind(void *context, uint64_t addr, bool is_return_addr)
{
	struct jit *jit = context;
	struct stepping *stepping = &jit->stepping;

	return jit->focus && stepping->sites->arch
		       ? stepping_site(stepping, jit->focus, jit->focus_ns, addr, is_return_addr)
		       : sites_get(stepping->sites, stepping->anonymous, addr, is_return_addr);
}

struct jit *jit_create(const struct settings *settings, const struct origin *origin,
		       struct modules *modules, struct sites *sites)
{
	struct jit *jit = xmalloc(sizeof(*jit));

	*jit = (struct jit){
		.origin = origin,
		.sysroot = settings->symbols.debug_search.sysroot,
		.backlog.memory_limit = BACKLOG_MEMORY_LIMIT,
		.labels = { .sites = sites,
			    .anonymous = modules->anonymous,
			    .with_lines = settings->symbols.lines },
		.stepping = { .sites = sites, .anonymous = modules->anonymous },
	};
	sites->find_generated = site_to_unwind;
	sites->generated_context = jit;
	return jit;
}

void jit_destroy(struct jit *jit)
{
	if (!jit)
		return;
	vec_foreach (process, &jit->all)
		jit_process_destroy(*process);
	vec_deinit(&jit->all);
	vec_deinit(&jit->polled);
	backlog_deinit(&jit->backlog);
	labels_deinit(&jit->labels);
	stepping_deinit(&jit->stepping);
	free(jit);
}

static void report_once(struct jit_process *process)
{
	if (process->was_needed)
		jit_report_files(&process->owner->labels.report, process);
	process->was_needed = false;
}

static void release(struct jit_process *process)
{
	while (process && !--process->references) {
		struct jit_process *parent = process->parent;
		struct jit *jit = process->owner;

		report_once(process);
		vec_last(&jit->all)->slot = process->slot;
		jit->all.items[process->slot] = vec_last(&jit->all);
		jit->all.count--;
		if (jit->focus == process)
			jit->focus = NULL;
		jit_process_destroy(process);
		process = parent;
	}
}

void jit_forget(struct jit_process *process)
{
	if (process)
		jit_process_end(process);
	release(process);
}

static struct jit_process *add_process(struct jit *jit, struct process *process)
{
	struct jit_process *own = jit_process_create(process->pid, jit->origin, jit->sysroot);

	own->owner = jit;
	own->slot = jit->all.count;
	own->references = 1;
	if (process->start_ns)
		place_set_start(&own->place, process->start_ns);
	vec_push(&jit->all, own);
	return process->jit = own;
}

static bool lacks_symbols(struct jit *jit, struct module *module)
{
	struct elf_section section;

	sites_open_module(jit->labels.sites, module);
	return module->elf && !elf_file_find_section(module->elf, ".symtab", &section);
}

static void note_file(struct jit *jit, struct jit_process *process, const struct mapping *mapping)
{
	const struct runtime *runtime = runtime_of_file(mapping->module->path);

	if (!runtime || runtime_preferred(process->runtime, runtime) != runtime)
		return;
	process->runtime = runtime;
	process->keeps_frame_pointers =
		runtime->frame_pointer_flag &&
		place_was_given(&process->place, runtime->frame_pointer_flag);
	process->writes_map_at_exit =
		runtime->at_exit_flag && place_was_given(&process->place, runtime->at_exit_flag);
	/* Where there is a library, the program is only a launcher. */
	if (runtime->lists_own_code && lacks_symbols(jit, mapping->module) &&
	    (!process->own_module || process->own_module == mapping->module ||
	     !module_program_name(str_from(mapping->module->path)).len)) {
		if (process->own_module != mapping->module)
			process->own_biases.count = 0;
		process->own_module = mapping->module;
		vec_push(&process->own_biases, mapping->bias);
	}
}

static struct jit_process *process_with_code(struct jit *jit, struct process *process)
{
	if (process->jit)
		return process->jit;

	struct jit_process *own = add_process(jit, process);
	if (jit->origin->is_live)
		place_look(&own->place);
	vec_foreach (mapping, &process->space.mappings)
		note_file(jit, own, mapping);
	return own;
}

bool jit_take_dump(struct jit *jit, struct process *process, const struct event *event)
{
	if (!dump_is_named(event->map.path))
		return false;
	jit_process_use_dump(process_with_code(jit, process), event);
	return true;
}

bool jit_is_in_file(const struct jit *jit, const struct module *module)
{
	struct str path = str_from(module->path);
	bool is_memory =
		str_starts_with(path, STR("/memfd:")) || str_starts_with(path, STR("/SYSV"));

	if (module->kind != MODULE_FILE || module->elf || module->identity.build_id.len)
		return false;
	return is_memory || module->problem == PROBLEM_NOT_ELF ||
	       (module->problem == PROBLEM_MISSING && str_starts_with(path, STR("/dev/shm/")));
}

void jit_note_map(struct jit *jit, struct process *process, const struct module *module,
		  const struct map_event *map)
{
	const struct mapping *mapping = address_space_find(&process->space, map->start);

	/* Every process has the kernel's page of old system calls. */
	if (module->kind == MODULE_ANONYMOUS && !str_equal(map->path, STR("[vsyscall]")))
		process_with_code(jit, process);
	else if (process->jit && mapping)
		note_file(jit, process->jit, mapping);
}

static void inherit(struct jit_process *child, struct jit_process *parent, uint64_t fork_ns)
{
	place_inherit(&child->place, &parent->place);
	child->runtime = parent->runtime;
	child->keeps_frame_pointers = parent->keeps_frame_pointers;
	child->own_module = parent->own_module;
	vec_foreach (bias, &parent->own_biases)
		vec_push(&child->own_biases, *bias);
	child->parent = parent;
	child->fork_ns = fork_ns;
	parent->references++;
}

void jit_note_task(struct jit *jit, struct tasks *tasks, const struct event *event)
{
	bool is_fork = event->kind == EVENT_FORK && event->pid != event->parent.pid &&
		       !event->parent.shares_nothing;
	struct process *process = tasks_find_process(tasks, event->pid);

	if (!process || !(is_fork || (event->kind == EVENT_COMM && event->comm.is_exec)))
		return;
	jit_forget(process->jit);
	process->jit = NULL;
	if (is_fork || !process->start_ns)
		process->start_ns = event->time_ns;

	const struct process *parent =
		is_fork ? tasks_find_process(tasks, event->parent.pid) : NULL;
	if (parent && parent->jit)
		inherit(add_process(jit, process), parent->jit, event->time_ns);
}

void jit_focus(struct jit *jit, const struct process *process, uint64_t time_ns)
{
	jit->focus = process->jit;
	jit->focus_ns = time_ns;
}

void jit_claim(struct jit *jit, const struct tasks *tasks, struct batch *batch)
{
	struct queued_sample *sample = &vec_last(&batch->samples);
	const struct process *task = jit->all.count ? tasks_find_process(tasks, sample->pid) : NULL;
	struct jit_process *process = task ? task->jit : NULL;

	sample->awaits = NULL;
	if (!process || !sample->frame_count ||
	    !labels_are_needed(process,
			       &batch->frames.items[batch->frames.count - sample->frame_count],
			       sample->frame_count))
		return;
	sample->awaits = process;
	process->waiting_samples++;
	for (struct jit_process *each = process; each && !each->was_needed; each = each->parent)
		each->was_needed = true;
	if (!process->is_polled) {
		process->is_polled = true;
		process->references++;
		vec_push(&jit->polled, process);
	}
}

static void poll_processes(struct jit *jit)
{
	size_t kept = 0;

	vec_foreach (entry, &jit->polled) {
		struct jit_process *process = *entry;

		if (process->waiting_samples) {
			for (struct jit_process *each = process; each; each = each->parent)
				jit_process_read(each);
			jit->polled.items[kept++] = process;
		} else {
			process->is_polled = false;
			release(process);
		}
	}
	jit->polled.count = kept;
}

/* Returns whether all its samples have their names. It may give up at the first that has not. */
static bool name_batch(struct jit *jit, struct batch *batch, bool tries_all)
{
	bool is_named = true;
	size_t first = 0;

	for (size_t i = 0; jit->polled.count && i < batch->samples.count; i++) {
		struct queued_sample *sample = &batch->samples.items[i];

		if (sample->awaits &&
		    labels_apply(&jit->labels, sample->awaits, sample, &batch->frames.items[first],
				 !jit->backlog.failure)) {
			sample->awaits->waiting_samples--;
			sample->awaits = NULL;
		}
		is_named &= !sample->awaits;
		if (!is_named && !tries_all)
			break;
		first += sample->frame_count;
	}
	return is_named;
}

void jit_put(struct jit *jit, struct batch *batch)
{
	bool had_failed = jit->backlog.failure;

	poll_processes(jit);
	if (!batch || !batch->samples.count) {
		batch_destroy(batch);
		return;
	}
	/* The samples that are named now need not keep their processes' tables in memory. */
	name_batch(jit, batch, true);
	backlog_push(&jit->backlog, batch);
	if (jit->backlog.failure && !had_failed)
		diag_warn(
			"%s: %s, so samples cannot wait there for the names of generated code; set TMPDIR to a directory with room",
			host_temporary_directory(), strerror(jit->backlog.failure));
}

struct batch *jit_take(struct jit *jit)
{
	struct batch *batch = backlog_peek(&jit->backlog);

	return batch && name_batch(jit, batch, false) ? backlog_pop(&jit->backlog) : NULL;
}

bool jit_holds_batches(struct jit *jit)
{
	return backlog_peek(&jit->backlog) != NULL;
}

void jit_stop_waiting(struct jit *jit, enum patience patience)
{
	vec_foreach (process, &jit->polled) {
		if ((*process)->waiting_samples && !(*process)->is_final &&
		    (patience == PATIENCE_FOR_ANY ||
		     (patience == PATIENCE_FOR_PROMISED && (*process)->writes_map_at_exit)))
			return;
	}
	vec_foreach (process, &jit->all)
		jit_process_end(*process);
}

const struct jit_report *jit_conclude(struct jit *jit, uint64_t last_sample_ns,
				      struct losses *losses)
{
	vec_foreach (process, &jit->all) {
		place_set_end(&(*process)->place, last_sample_ns);
		report_once(*process);
	}
	losses->in_queue += jit->backlog.lost;
	return &jit->labels.report;
}
