#include "record/unwind/interpreted.h"

#include "record/model/calls.h"

void interpreted_deinit(struct interpreted *self)
{
	strtab_deinit(&self->calls);
	vec_deinit(&self->call_sites);
	vec_deinit(&self->native);
}

static const struct site *site_of(struct interpreted *self, struct str call,
				  const struct call_header *header)
{
	uint32_t id = strtab_intern(&self->calls, call);

	if (id == self->call_sites.count) {
		struct str text = call_text(strtab_get(&self->calls, id));
		struct site_label label = { .frame = { .name = text,
						       .file = text.ptr + header->file_offset,
						       .line = header->line },
					    .place = self->place,
					    .is_interpreted = true };
		struct site site = { .module = self->module,
				     .addr = id + 1,
				     .label = arena_copy(&self->sites->arena, &label,
							 sizeof(label)) };

		vec_push(&self->call_sites, sites_add_own(self->sites, site));
	}
	return self->call_sites.items[id];
}

/* The calls that one frame of the evaluation loop runs: none, after its last has returned. */
struct run {
	struct str calls;
	uint64_t stack_addr;
	bool is_cut;
};

static struct run next_run(struct str *calls)
{
	struct run run = { .calls = str_take(*calls, 0) };
	struct call_header header = { 0 };

	for (struct str call;
	     (call = calls_next(calls, &header)).len && header.kind == CALL_FUNCTION;)
		run.calls.len += call.len;
	run.stack_addr = header.stack_addr;
	run.is_cut = header.kind == CALL_UNREADABLE;
	return run;
}

static bool run_exists(const struct run *run)
{
	return run->calls.len || run->stack_addr;
}

static void add_calls(struct interpreted *self, struct str calls, site_list *frames)
{
	struct call_header header;

	for (struct str call; (call = calls_next(&calls, &header)).len;)
		vec_push(frames, site_of(self, call, &header));
}

/* By its place on the stack if both are known, which no stripped or split function can spoil. */
static bool holds_run(const struct interpreted *self, const struct native_stack *stack,
		      size_t index, const struct run *run)
{
	const stack_pointer_list *pointers = stack->stack_pointers;

	if (run->stack_addr && index + 1 < pointers->count && pointers->items[index])
		return run->stack_addr >= pointers->items[index] &&
		       run->stack_addr < pointers->items[index + 1];
	return self->is_loop(self->context, self->native.items[index]);
}

/* Whether the leaf is the loop on its way in or out, when it has no call of its own. */
static bool starts_with_idle_loop(const struct interpreted *self, const struct native_stack *stack,
				  struct str calls)
{
	struct run run = next_run(&calls);
	size_t loops = 0, runs = 0;

	if (!self->native.count || !self->is_loop(self->context, self->native.items[0]))
		return false;
	if (run.stack_addr && stack->stack_pointers->count > 1)
		return !holds_run(self, stack, 0, &run);
	for (; run.calls.len; run = next_run(&calls))
		runs++;
	vec_foreach (site, &self->native)
		loops += self->is_loop(self->context, *site);
	return runs && !run.is_cut && loops == runs + 1;
}

/* Such as one that the interpreter makes for each function, to name it in a perf map. */
static bool is_trampoline(const struct interpreted *self, size_t index)
{
	return index < self->native.count &&
	       self->native.items[index]->module->kind == MODULE_ANONYMOUS;
}

static void take_native_frames(struct interpreted *self, struct native_stack *stack)
{
	site_list *frames = stack->frames;

	while (stack->first < frames->count &&
	       module_is_in_kernel(frames->items[stack->first]->module))
		stack->first++;
	self->native.count = 0;
	for (size_t i = stack->first; i < frames->count; i++)
		vec_push(&self->native, frames->items[i]);
	frames->count = stack->first;
}

void interpreted_merge(struct interpreted *self, struct str calls, struct native_stack stack)
{
	struct call_header header = { 0 };
	struct str rest = calls, first = calls_next(&rest, &header);

	if (header.kind == CALL_UNSUPPORTED) {
		self->problem = site_of(self, first, &header)->label->frame.name.ptr;
		return;
	}
	take_native_frames(self, &stack);
	if (header.kind == CALL_WAIT) {
		add_calls(self, first, stack.frames);
		calls = rest;
	}

	size_t start = starts_with_idle_loop(self, &stack, calls) ? 1 + is_trampoline(self, 1) : 0;
	struct run run = next_run(&calls);
	bool is_cut = run.is_cut;

	for (size_t i = start; i < self->native.count; i++) {
		const struct site *site = self->native.items[i];

		if (run_exists(&run) && holds_run(self, &stack, i, &run)) {
			add_calls(self, run.calls, stack.frames);
			i += is_trampoline(self, i + 1);
			run = next_run(&calls);
			is_cut |= run.is_cut;
		} else {
			is_cut |= i && self->is_loop(self->context, site);
			vec_push(stack.frames, site);
		}
	}
	/* Where the native stack ends early, the calls beyond it are still known. */
	for (; run_exists(&run); run = next_run(&calls)) {
		add_calls(self, run.calls, stack.frames);
		is_cut |= run.calls.len > 0;
	}
	if (is_cut && *stack.end == END_ROOT)
		*stack.end = END_INTERPRETER;
}
