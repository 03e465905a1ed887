#include "record/runtimes/jit/labels.h"

#include <inttypes.h>

void labels_deinit(struct labels *labels)
{
	jit_report_deinit(&labels->report);
	strtab_deinit(&labels->texts);
	vec_deinit(&labels->found);
	buf_deinit(&labels->path);
}

static bool is_generated(const struct site *site)
{
	return site->module->kind == MODULE_ANONYMOUS && !site->label;
}

bool labels_are_needed(const struct jit_process *process, const struct site *const *frames,
		       uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		if (is_generated(frames[i]) || frames[i]->module == process->own_module)
			return true;
	}
	return false;
}

static struct str keep(struct labels *labels, struct str text)
{
	return strtab_get(&labels->texts, strtab_intern(&labels->texts, text));
}

static struct site_label describe(struct labels *labels, const struct jit_found *found,
				  uint64_t addr)
{
	struct jit_process *process = found->process;
	const struct jit_function *function = found->function;
	struct site_label label = {
		.frame.name = keep(labels, strtab_get(&found->table->names, function->name)),
		.offset = addr - function->start,
	};
	struct str file = STR("");

	labels->path.len = 0;
	if (jit_found_is_in_dump(found))
		buf_add(&labels->path, str_from(process->dump_path));
	else
		buf_printf(&labels->path, "/tmp/perf-%" PRIu32 ".map", process->files.own_pid);
	label.place = keep(labels, buf_str(&labels->path)).ptr;
	if (labels->with_lines)
		label.frame.line = dump_line(&process->dump, function, label.offset, &file);
	/* Node.js gives its modules as URLs. */
	str_cut_prefix(&file, STR("file://"));
	label.frame.file = keep(labels, file).ptr;
	label.is_ambiguous = jit_table_is_ambiguous(found->table, function, addr) &&
			     !(jit_found_is_in_dump(found) && function->since_ns);
	return label;
}

static const struct site *named_site(struct labels *labels, const struct jit_found *found,
				     uint64_t addr)
{
	struct intmap *cache = &found->process->named_sites;
	uint64_t key = jit_found_key(found, addr);
	const struct site *site = sites_recall(labels->sites, cache, key);

	if (!site) {
		struct site_label label = describe(labels, found, addr);

		site = sites_add_own(labels->sites,
				     (struct site){ .module = labels->anonymous,
						    .addr = addr,
						    .label = arena_copy(&labels->sites->arena,
									&label, sizeof(label)) });
		intmap_put(cache, key, site->index);
	}
	return site;
}

/* V8 maps its built-in functions twice, and lists them at one of the two places. */
static const struct site *name_own_code(struct labels *labels, struct jit_process *process,
					const struct site *site, uint64_t time_ns)
{
	uint64_t offset;

	if (!elf_file_offset_of(site->module->elf, site->addr, &offset))
		return site;
	vec_foreach (bias, &process->own_biases) {
		struct jit_found found = jit_process_find(process, offset + *bias, time_ns);

		if (found.function)
			return named_site(labels, &found, offset + *bias);
	}
	return site;
}

static void count_unnamed(struct engine_counts *counts, const struct jit_process *process,
			  uint64_t repeat)
{
	while (process->parent && process->map.fd < 0 && process->dump.fd < 0)
		process = process->parent;
	if (process->map.fd >= 0)
		counts->not_in_map += repeat;
	else if (process->dump.fd >= 0)
		counts->not_in_dump += repeat;
	/* A file that was refused has a warning of its own, and other flags would not help. */
	else if (!process->dump_problem && process->map_problem <= JIT_FILE_MISSING)
		counts->without_file += repeat;
	counts->is_saved = !process->files.origin->is_live;
}

static void count_sample(struct labels *labels, const struct jit_process *process,
			 struct queued_sample *sample, const struct site *const *frames)
{
	struct engine_counts *counts = jit_report_counts(&labels->report, process->engine);
	enum stack_end end = sample->unwound.end;
	bool is_unnamed = false, is_ambiguous = false;

	for (uint32_t i = 0; i < sample->frame_count; i++) {
		is_unnamed |= is_generated(frames[i]);
		is_ambiguous |= frames[i]->label && frames[i]->label->is_ambiguous;
	}
	counts->samples += sample->repeat;
	if (is_unnamed)
		count_unnamed(counts, process, sample->repeat);
	if (is_ambiguous)
		labels->report.ambiguous += sample->repeat;
	if ((end == END_NO_RULE || end == END_BAD_RULE) &&
	    frames[sample->frame_count - 1]->module == labels->anonymous)
		counts->truncated += sample->repeat;
	if (process->engine->frame_pointer_flag && !process->keeps_frame_pointers &&
	    sample->type->call_graph != CALL_GRAPH_NONE) {
		counts->without_frame_pointer += sample->repeat;
		sample->unwound.without_tables = labels->anonymous;
	}
}

bool labels_apply(struct labels *labels, struct jit_process *process, struct queued_sample *sample,
		  const struct site **frames, bool may_wait)
{
	vec_reserve(&labels->found, (size_t)sample->frame_count);
	for (uint32_t i = 0; i < sample->frame_count; i++) {
		struct jit_found *found = &labels->found.items[i];

		found->function = NULL;
		if (!is_generated(frames[i]))
			continue;
		*found = jit_process_find(process, frames[i]->addr, sample->time_ns);
		if (!found->is_sure && may_wait)
			return false;
	}
	for (uint32_t i = 0; i < sample->frame_count; i++) {
		if (labels->found.items[i].function)
			frames[i] = named_site(labels, &labels->found.items[i], frames[i]->addr);
		else if (frames[i]->module == process->own_module)
			frames[i] = name_own_code(labels, process, frames[i], sample->time_ns);
	}
	count_sample(labels, process, sample, frames);
	return true;
}
