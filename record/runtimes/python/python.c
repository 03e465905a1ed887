/* CPython: knows its evaluation loop, merges the calls that --python has read, and advises. */
#include "lib/elf/cpython.h"
#include "record/cfi/cfi.h"
#include "record/unwind/runtime.h"

/* From this share of the samples, in percent, a recording spends its time in CPython. */
#define SHARE_FOR_ADVICE 25

/* The evaluation loop's code in a module; empty in most. */
struct loop_code {
	bool is_known;
	struct elf_symbol hot, cold;
};

struct python {
	const struct origin *origin;
	bool is_asked_for;
	struct interpreted interpreted;
	VEC(struct loop_code) loops; /* by module */
	uint64_t samples_in_loop;
	bool was_found;
};

/*
 * GCC moves rare paths to a function of their own, which a stripped file does not name. Its entry
 * in .eh_frame comes next, and unlike a real function's, starts with a frame already set up.
 */
static struct elf_symbol find_cold_part(const struct module *module, uint64_t hot_addr,
					struct arena *arena)
{
	struct frame_table table = frame_table_eh_frame(module->elf);
	struct cursor list = { .rest = frame_table_search_list(&table), .swap = table.swap };
	struct elf_symbol cold = { 0 };
	struct frame_entry entry;
	uint64_t next = 0;

	if (module->cfi && frame_table_find(&table, hot_addr, &entry))
		next = table.addr + (uint64_t)(str_end(entry.program.rest) - table.bytes.ptr);
	while (next && list.rest.len && !list.failed) {
		uint64_t start = table.header_addr + (uint64_t)(int64_t)(int32_t)cursor_u32(&list);

		if (table.header_addr + (uint64_t)(int64_t)(int32_t)cursor_u32(&list) == next &&
		    frame_table_find(&table, start, &entry) &&
		    cfi_rule(module->cfi, start, arena).cfa_offset > module->arch->word_size)
			cold = (struct elf_symbol){ start, entry.len };
	}
	frame_table_deinit(&table);
	return cold;
}

static const struct loop_code *find_loop(struct python *self, const struct module *module)
{
	vec_extend(&self->loops, (size_t)module->index + 1);

	struct loop_code *loop = &self->loops.items[module->index];
	loop->is_known = true;
	if (module->elf && cpython_find_loop(elf_file_bytes(module->elf), &loop->hot)) {
		loop->cold =
			find_cold_part(module, loop->hot.addr, &self->interpreted.sites->arena);
		self->was_found = true;
	}
	return loop;
}

static bool is_loop(void *state, const struct site *site)
{
	struct python *self = state;
	uint32_t index = site->module->index;
	const struct loop_code *loop =
		index < self->loops.count && self->loops.items[index].is_known
			? &self->loops.items[index]
			: find_loop(self, site->module);

	return site->addr - loop->hot.addr < loop->hot.size ||
	       site->addr - loop->cold.addr < loop->cold.size;
}

static void *create(const struct runtime_host *host)
{
	struct python *self = xcalloc(1, sizeof(*self));
	const char *interpreter = host->settings->interpreter;

	self->origin = host->origin;
	self->is_asked_for = interpreter && strcmp(interpreter, "python") == 0;
	self->interpreted = (struct interpreted){ host->sites, host->modules->anonymous, "python",
						  is_loop, .context = self };
	return self;
}

static void destroy(void *state)
{
	struct python *self = state;

	interpreted_deinit(&self->interpreted);
	vec_deinit(&self->loops);
	free(self);
}

/* Under -X perf, generated code calls the loop, and names the Python function. */
static bool has_nameless_loop(struct python *self, struct native_stack stack)
{
	const site_list *frames = stack.frames;

	for (size_t i = stack.first; i < frames->count; i++) {
		if (is_loop(self, frames->items[i]))
			return i + 1 == frames->count ||
			       frames->items[i + 1]->module->kind != MODULE_ANONYMOUS;
	}
	return false;
}

static void add_calls(void *state, const struct sample_event *sample, struct native_stack stack)
{
	struct python *self = state;
	const struct origin *origin = self->origin;

	self->was_found |= sample->calls.len > 0;
	if (self->is_asked_for)
		interpreted_merge(&self->interpreted, sample->calls, stack);
	else if (origin->is_live && (origin->could_be_deep || origin->stops_threads))
		self->samples_in_loop += has_nameless_loop(self, stack);
}

static void conclude(void *state, uint64_t sample_count, uint64_t last_sample_ns,
		     struct runtime_report *report)
{
	struct python *self = state;
	struct buf *advice = &report->advice;
	const char *separator = advice->len ? ". " : "";

	if (self->interpreted.problem)
		buf_printf(advice, "%sno Python frames: %s, so its stacks are native only",
			   separator, self->interpreted.problem);
	else if (self->is_asked_for && sample_count && !self->was_found)
		buf_printf(
			advice,
			"%sno Python frames: no sample was in CPython, or it is linked into a program that is stripped and exports none of it",
			separator);
	else if (self->samples_in_loop &&
		 self->samples_in_loop * 100 >= sample_count * SHARE_FOR_ADVICE)
		buf_printf(advice, "%sThis ran in CPython; for Python's functions, add --python",
			   separator);
}

const struct runtime runtime_python = {
	.create = create,
	.destroy = destroy,
	.add_calls = add_calls,
	.conclude = conclude,
};
