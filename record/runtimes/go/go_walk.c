/*
 * Go keeps its chain of frame pointers whole across a switch of stacks, so the kernel's walk of it
 * reaches the goroutine when the copy is of another stack. Both are of the same instant.
 */
#include "lib/symbols/go_table.h"
#include "record/runtimes/go/go.h"

#define CALL_OPCODE 0xe8
#define CALL_LEN 5
/* A function's closures come right after it. */
#define CLOSURES_MAX 16

/* Where a direct call that ends at the address leads; 0 if there is none. */
static uint64_t call_target(struct str code, uint64_t end_addr)
{
	if (code.len < CALL_LEN || (uint8_t)code.ptr[0] != CALL_OPCODE)
		return 0;
	return end_addr + (uint64_t)(int32_t)code_word(code, 1, 0);
}

static bool function_at(const struct site *site, struct go_function *ret)
{
	return go_table_of(site->module) &&
	       go_table_find(site->module->runtime_table, site->addr, ret);
}

static bool function_called_at(const struct site *site, struct go_function *ret)
{
	const struct module *module = site->module;
	uint64_t end = site->addr + 1;

	return go_table_of(site->module) &&
	       go_table_find(module->runtime_table,
			     call_target(elf_file_bytes_at(module->elf, end - CALL_LEN), end), ret);
}

static bool calls(const struct site *caller, const struct site *callee)
{
	struct go_function called, function;

	return caller && caller->module == callee->module && function_called_at(caller, &called) &&
	       function_at(callee, &function) && called.index == function.index;
}

/* The function F of a closure F.funcN. */
static bool function_around(const struct site *site, struct go_function *ret)
{
	struct go_function closure;

	if (!function_at(site, &closure))
		return false;
	for (uint32_t back = 1; back <= CLOSURES_MAX; back++) {
		struct str rest = closure.name;

		if (go_table_get(site->module->runtime_table, closure.index - back, ret) &&
		    str_cut_prefix(&rest, ret->name) && str_starts_with(rest, STR(".func")))
			return true;
	}
	return false;
}

/* The function's call of the callee; the whole function if it has several; NULL if it has none. */
static const struct site *find_call(struct sites *sites, const struct go_function *function,
				    const struct site *callee)
{
	struct module *module = callee->module;
	struct str code = elf_file_bytes_at(module->elf, function->start);
	struct go_function target;
	uint64_t found = 0, offset;

	if (!function_at(callee, &target) || function->end - function->start > code.len)
		return NULL;
	for (uint64_t end = function->start + CALL_LEN; end <= function->end; end++) {
		if (call_target(str_skip(code, end - CALL_LEN - function->start), end) !=
		    target.start)
			continue;
		if (found)
			return sites_get_function(sites, module, function->start);
		found = end;
	}
	return found && elf_file_offset_of(module->elf, found, &offset)
		       ? sites_get(sites, module, offset, true)
		       : NULL;
}

/*
 * In a function with no frame record, the frame pointer is its caller's, and leads past that to
 * the next. This finds the one between: it is what the next one called, or else it holds the
 * closure that systemstack runs, which has no record before Go 1.21. NULL if it is neither.
 */
static const struct site *skipped_caller(struct sites *sites, const site_list *frames, size_t index,
					 const struct site *next)
{
	const struct site *site = frames->items[index];
	const struct site *inner = index ? frames->items[index - 1] : NULL;
	struct go_function function;

	if (next->module != site->module || arch_has_link_register(site->module->arch))
		return NULL;
	if (function_called_at(next, &function))
		return find_call(sites, &function, site);
	if (site->rule.role == GO_SWITCHES_STACK && inner && inner->module == site->module &&
	    function_around(inner, &function))
		return find_call(sites, &function, site);
	return NULL;
}

/* Whether the last frame's frame pointer can lead to the site. Adds any frame between the two. */
static bool link_record(struct sites *sites, site_list *frames, const struct site *next)
{
	const struct site *last = vec_last(frames);

	if (!next || !next->rule.role ||
	    (last->rule.role != GO_INJECTED && !sites_follows_call(sites, next)))
		return false;
	/* If the goroutine's stack moved during a callback, C code holds a pointer to the old one.
	 */
	if (last->rule.has_frame_record)
		return last->rule.role != GO_SWITCHES_STACK || calls(next, last);

	const struct site *skipped = skipped_caller(sites, frames, frames->count - 1, next);
	if (skipped)
		vec_push(frames, skipped);
	return skipped;
}

/* Goes to the other stack, and keeps what is above sp of this one for the way back. */
static void swap_stacks(struct stack_copy *stack, uint64_t sp)
{
	uint64_t used = sp - stack->start_addr;
	struct str rest = used < stack->bytes.len ? str_skip(stack->bytes, used) : STR("");

	stack_switch(stack, stack->other_addr);
	stack->other_addr = sp;
	stack->other_bytes = rest;
}

/* Steps by the frame's size from that stack pointer, if that leads to a call of its function. */
static bool step_from(struct sites *sites, struct unwind_frame *frame, uint64_t sp)
{
	const struct arch *arch = frame->arch;
	uint64_t cfa = sp + (uint64_t)frame->site->rule.cfa_offset, pc;

	if (!stack_read(&frame->stack, cfa - arch->word_size, &pc) ||
	    !calls(sites_in_space(sites, frame->space, pc, true), frame->site))
		return false;
	if (sp == frame->stack.other_addr)
		swap_stacks(&frame->stack, frame->regs.values[arch->sp_reg]);
	registers_set(&frame->regs, arch->sp_reg, sp);
	return unwinder_rules.step(NULL, frame);
}

static bool read_record(struct unwind_frame *frame, struct registers *caller)
{
	const struct arch *arch = frame->arch;
	uint64_t fp = frame->regs.values[arch->fp_reg], caller_fp, pc;

	if (arch != &arch_x86_64 || !registers_has(&frame->regs, arch->fp_reg) ||
	    !stack_read(&frame->stack, fp, &caller_fp) ||
	    !stack_read(&frame->stack, fp + arch->word_size, &pc))
		return false;
	caller->known = 0;
	registers_set(caller, arch->fp_reg, caller_fp);
	registers_set(caller, arch->pc_reg, pc);
	registers_set(caller, arch->sp_reg, fp + (uint64_t)2 * arch->word_size);
	return true;
}

/*
 * cgocallback starts on g0, under the C code that called it, and goes on with a second frame on the
 * goroutine's stack. Without a copy of g0, that one leads straight to the Go code that called C.
 */
static bool step_out_of_callback(struct unwind_frame *frame)
{
	const struct arch *arch = frame->arch;
	struct stack_copy *stack = &frame->stack;
	struct registers caller;

	if (!frame->site->rule.has_frame_record ||
	    frame->regs.values[arch->fp_reg] - stack->other_addr >= stack->other_bytes.len ||
	    !read_record(frame, &caller))
		return unwinder_rules.step(NULL, frame);
	swap_stacks(stack,
		    frame->regs.values[arch->sp_reg] + (uint64_t)frame->site->rule.cfa_offset);
	frame->regs = caller;
	return true;
}

bool go_step(struct sites *sites, struct unwind_frame *frame, site_list *frames,
	     enum stack_end *end)
{
	const struct arch *arch = frame->arch;
	enum go_role role = frame->site->rule.role;
	struct registers caller;

	*end = role == GO_LEAVES_STACK ? END_ROOT : END_GOROUTINE;
	if (role == GO_CALLBACK)
		return step_out_of_callback(frame) && registers_has(&frame->regs, arch->pc_reg);
	/* A sample may come before the switch, or after the way back. */
	if (!frame->pc_is_return_addr && step_from(sites, frame, frame->regs.values[arch->sp_reg]))
		return true;
	if (role == GO_LEAVES_STACK)
		return false;
	/* The copy of a goroutine's stack starts where the thread left it. */
	if (frame->stack.other_bytes.len && step_from(sites, frame, frame->stack.other_addr))
		return true;
	if (!read_record(frame, &caller) ||
	    !link_record(sites, frames,
			 sites_in_space(sites, frame->space, caller.values[arch->pc_reg], true)))
		return false;
	stack_switch(&frame->stack, caller.values[arch->sp_reg]);
	frame->regs = caller;
	return true;
}

/* Follows the kernel's walk through the copy, up to the return address in the record at fp. */
static bool seek_record(const struct sample_event *sample, uint64_t fp, struct cursor *chain)
{
	const struct arch *arch = &arch_x86_64;
	struct stack_copy stack = sample_stack_copy(sample, sample->regs.values[arch->sp_reg]);

	*chain = (struct cursor){ .rest = sample_user_chain(sample), .swap = sample->swap };
	cursor_items(chain, 2, sizeof(uint64_t)); /* the marker and the leaf */
	for (uint64_t record = sample->regs.values[arch->fp_reg], pc; record != fp;) {
		if (chain->failed || !stack_read(&stack, record + sizeof(pc), &pc) ||
		    pc != cursor_u64(chain) || !stack_read(&stack, record, &record))
			return false;
	}
	return !chain->failed;
}

static bool ends_chain(const struct site *site)
{
	return site->rule.role &&
	       (site->rule.kind == RULE_ROOT || site->rule.role == GO_LEAVES_STACK);
}

bool go_finish_walk(struct sites *sites, const struct address_space *space,
		    const struct sample_event *sample, uint64_t fp, site_list *frames)
{
	struct cursor chain;

	if (sites->arch != &arch_x86_64 || !seek_record(sample, fp, &chain))
		return false;
	while (chain.rest.len >= sizeof(uint64_t)) {
		bool is_return_addr = vec_last(frames)->rule.role != GO_INJECTED;
		const struct site *next =
			sites_in_space(sites, space, cursor_u64(&chain), is_return_addr);

		/* Beyond a callback lies C code, whose frame pointers cannot be trusted. */
		if (vec_last(frames)->rule.role == GO_CALLBACK || !link_record(sites, frames, next))
			return false;
		vec_push(frames, next);
		if (ends_chain(next))
			return true;
	}
	return false;
}

enum stack_end go_correct_chain(struct sites *sites, site_list *frames, size_t first,
				enum stack_end end)
{
	for (size_t i = first; i < frames->count; i++) {
		const struct site *site = frames->items[i], *skipped;

		if (!site->rule.role)
			continue;
		/* Older runtimes leave a pointer to a goroutine that may be running elsewhere. */
		if (ends_chain(site)) {
			frames->count = i + 1;
			return END_ROOT;
		}
		if (i + 1 == frames->count)
			return end == END_ROOT ? END_GOROUTINE : end;
		if (site->rule.has_frame_record ||
		    !(skipped = skipped_caller(sites, frames, i, frames->items[i + 1])))
			continue;
		vec_push(frames, skipped);
		i++;
		memmove(&frames->items[i + 1], &frames->items[i],
			(frames->count - i - 1) * sizeof(*frames->items));
		frames->items[i] = skipped;
	}
	return end;
}
