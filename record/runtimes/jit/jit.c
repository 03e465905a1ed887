/*
 * Names generated code from perf maps and jitdumps. All anonymous memory is one module, and a
 * sample's sites there are swapped for named ones before it is queued. Names may be written long
 * after their code has run, so a sample waits until its own are sure.
 */
#include "record/perf/perf_format.h"
#include "record/runtimes/jit/labels.h"
#include "record/runtimes/jit/stepping.h"
#include "record/unwind/runtime.h"

typedef VEC(struct jit_process *) process_list;

struct jit {
	const struct origin *origin;
	const char *sysroot;
	process_list all;
	process_list polled;    /* those with samples that wait; each counts as a reference */
	struct id_table by_pid; /* those that live; each counts as a reference */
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

static void *create(const struct runtime_host *host)
{
	const struct settings *settings = host->settings;
	struct module *anonymous = host->modules->anonymous;
	struct sites *sites = host->sites;
	struct jit *jit = xmalloc(sizeof(*jit));

	*jit = (struct jit){
		.origin = host->origin,
		.sysroot = settings->symbols.debug_search.sysroot,
		.labels = { .sites = sites,
			    .anonymous = anonymous,
			    .with_lines = settings->symbols.lines },
		.stepping = { .sites = sites, .anonymous = anonymous },
	};
	sites->find_generated = site_to_unwind;
	sites->generated_context = jit;
	return jit;
}

static void destroy(void *state)
{
	struct jit *jit = state;

	vec_foreach (process, &jit->all)
		jit_process_destroy(*process);
	vec_deinit(&jit->all);
	vec_deinit(&jit->polled);
	id_table_deinit(&jit->by_pid);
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

static void note_end(void *state, uint32_t pid)
{
	struct jit *jit = state;
	struct jit_process *process = id_table_get(&jit->by_pid, pid);

	if (!process)
		return;
	id_table_remove(&jit->by_pid, pid);
	jit_process_end(process);
	release(process);
}

static struct jit_process *add_process(struct jit *jit, const struct process *process)
{
	struct jit_process *own = jit_process_create(process->pid, jit->origin, jit->sysroot);

	own->owner = jit;
	own->slot = jit->all.count;
	own->references = 1;
	if (process->start_ns)
		jit_files_set_start(&own->files, process->start_ns);
	vec_push(&jit->all, own);
	id_table_add(&jit->by_pid, process->pid, own);
	return own;
}

static bool lacks_symbols(struct jit *jit, struct module *module)
{
	struct elf_section section;

	sites_open_module(jit->labels.sites, module);
	return module->elf && !elf_file_find_section(module->elf, ".symtab", &section);
}

static void note_file(struct jit *jit, struct jit_process *process, const struct mapping *mapping)
{
	const struct jit_engine *engine = jit_engine_of_file(mapping->module->path);

	if (!engine || jit_engine_preferred(process->engine, engine) != engine)
		return;
	process->engine = engine;
	process->keeps_frame_pointers =
		engine->frame_pointer_flag &&
		jit_files_was_given(&process->files, engine->frame_pointer_flag);
	process->writes_map_at_exit =
		engine->at_exit_flag && jit_files_was_given(&process->files, engine->at_exit_flag);
	/* Where there is a library, the program is only a launcher. */
	if (engine->lists_own_code && lacks_symbols(jit, mapping->module) &&
	    (!process->own_module || process->own_module == mapping->module ||
	     !module_program_name(str_from(mapping->module->path)).len)) {
		if (process->own_module != mapping->module)
			process->own_biases.count = 0;
		process->own_module = mapping->module;
		vec_push(&process->own_biases, mapping->bias);
	}
}

static struct jit_process *process_with_code(struct jit *jit, const struct process *process)
{
	struct jit_process *own = id_table_get(&jit->by_pid, process->pid);

	if (own)
		return own;
	own = add_process(jit, process);
	if (jit->origin->is_live)
		jit_files_inspect(&own->files);
	vec_foreach (mapping, &process->space.mappings)
		note_file(jit, own, mapping);
	return own;
}

/* A process announces its jitdump by mapping it. */
static bool take_map(void *state, const struct process *process, const struct event *event)
{
	if (!dump_is_named(event->map.path))
		return false;
	jit_process_use_dump(process_with_code(state, process), event);
	return true;
}

static void note_map(void *state, const struct process *process, const struct module *module,
		     const struct map_event *map)
{
	struct jit *jit = state;
	struct jit_process *own = id_table_get(&jit->by_pid, process->pid);
	const struct mapping *mapping = address_space_find(&process->space, map->start);

	/* Every process has the kernel's page of old system calls. */
	if (module->kind == MODULE_ANONYMOUS && !str_equal(map->path, STR("[vsyscall]")))
		process_with_code(jit, process);
	else if (own && mapping)
		note_file(jit, own, mapping);
}

static void inherit(struct jit_process *child, struct jit_process *parent, uint64_t fork_ns)
{
	jit_files_inherit(&child->files, &parent->files);
	child->engine = parent->engine;
	child->keeps_frame_pointers = parent->keeps_frame_pointers;
	child->own_module = parent->own_module;
	vec_foreach (bias, &parent->own_biases)
		vec_push(&child->own_biases, *bias);
	child->parent = parent;
	child->fork_ns = fork_ns;
	parent->references++;
}

static void note_start(void *state, const struct process *process, const struct process *parent,
		       uint64_t time_ns)
{
	struct jit *jit = state;
	struct jit_process *from = parent ? id_table_get(&jit->by_pid, parent->pid) : NULL;

	note_end(jit, process->pid);
	if (from)
		inherit(add_process(jit, process), from, time_ns);
}

static void inspect_module(struct module *module)
{
	module->holds_generated_code |=
		jit_engine_file_holds_generated_code(module->path) ||
		str_starts_with(str_basename(str_from(module->path)), STR(INJECTED_CODE_PREFIX));
}

static void begin_sample(void *state, const struct process *process, uint64_t time_ns)
{
	struct jit *jit = state;

	jit->focus = id_table_get(&jit->by_pid, process->pid);
	jit->focus_ns = time_ns;
}

static void end_sample(void *state, struct batch *batch)
{
	struct jit *jit = state;
	struct queued_sample *sample = &vec_last(&batch->samples);
	struct jit_process *process = id_table_get(&jit->by_pid, sample->pid);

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

static void poll_processes(void *state)
{
	struct jit *jit = state;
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

static bool name_batch(void *state, struct batch *batch, struct naming_attempt attempt)
{
	struct jit *jit = state;
	bool is_named = true;
	size_t first = 0;

	for (size_t i = 0; jit->polled.count && i < batch->samples.count; i++) {
		struct queued_sample *sample = &batch->samples.items[i];
		struct jit_process *process = sample->awaits;

		if (process && labels_apply(&jit->labels, process, sample,
					    &batch->frames.items[first], attempt.may_wait)) {
			process->waiting_samples--;
			sample->awaits = NULL;
		}
		is_named &= !sample->awaits;
		if (!is_named && !attempt.tries_all)
			break;
		first += sample->frame_count;
	}
	return is_named;
}

static void stop_waiting(void *state, enum name_wait wait)
{
	struct jit *jit = state;

	vec_foreach (process, &jit->polled) {
		if ((*process)->waiting_samples && !(*process)->is_final &&
		    (wait == NAME_WAIT_FOR_ANY ||
		     (wait == NAME_WAIT_FOR_PROMISED && (*process)->writes_map_at_exit)))
			return;
	}
	vec_foreach (process, &jit->all)
		jit_process_end(*process);
}

static void conclude(void *state, uint64_t sample_count, uint64_t last_sample_ns,
		     struct runtime_report *report)
{
	struct jit *jit = state;

	vec_foreach (process, &jit->all) {
		jit_files_set_end(&(*process)->files, last_sample_ns);
		report_once(*process);
	}
	report->generated_samples += jit_report_samples(&jit->labels.report);
	jit_report_advise(&jit->labels.report, sample_count, &report->advice);
}

const struct runtime runtime_jit = {
	.create = create,
	.destroy = destroy,
	.take_map = take_map,
	.note_map = note_map,
	.note_start = note_start,
	.note_end = note_end,
	.inspect_module = inspect_module,
	.begin_sample = begin_sample,
	.end_sample = end_sample,
	.poll = poll_processes,
	.name_batch = name_batch,
	.stop_waiting = stop_waiting,
	.conclude = conclude,
};
