#include "record/unwind/unwind.h"

#include "record/model/depth.h"
#include "record/unwind/frame_pointer.h"
#include "record/unwind/runtime.h"

/* Signal frames can lead in a circle. A real frame takes a word of stack, but for these few. */
#define FRAMES_WITHOUT_STACK 1024
/* An address this far beyond the copy is taken to be on another stack, or no address at all. */
#define SAME_STACK_DISTANCE ((uint64_t)8 << 20)
#define GUESSED_FRAME_MAX ((uint64_t)64 << 10)
#define ABOVE_RECORD_MAX 512

const struct unwinder *const unwinders[] = { &unwinder_rules, &unwinder_libunwind, NULL };

static bool is_root(const struct unwind_frame *frame)
{
	const struct rule *rule = &frame->site->rule;
	unsigned fp = frame->arch->fp_reg;

	return rule->kind == RULE_ROOT ||
	       (rule->is_entry_code && registers_has(&frame->regs, fp) && !frame->regs.values[fp]);
}

/* Why the step from a frame with that stack pointer failed. */
static enum stack_end explain_failure(const struct unwind_frame *frame, uint64_t sp,
				      const struct sample_event *sample)
{
	const struct stack_copy *stack = &frame->stack;
	uint64_t window = sample->window;
	bool is_guess = rule_is_guess(&frame->site->rule);

	if (sp - stack->start_addr > stack->bytes.len + SAME_STACK_DISTANCE)
		return END_OTHER_STACK;
	if (sample->stack_is_whole && !is_guess)
		return stack->missed_addr || sp - stack->start_addr > stack->bytes.len
			       ? END_OTHER_STACK
			       : END_BAD_RULE;
	if (stack->missed_addr && !sample->stack_is_whole &&
	    !(is_guess && stack->missed_addr - sp > GUESSED_FRAME_MAX))
		return stack->bytes.len < window && stack->missed_addr - stack->start_addr < window
			       ? END_HOLE
			       : END_WINDOW;
	/* Other rules had it before the step, which forgets registers even if it fails. */
	if ((frame->site->rule.cfa_expression && frame_pointer_is_missing(frame)) ||
	    (!frame->pc_is_return_addr && !registers_has(&sample->regs, frame->arch->ra_reg)))
		return END_UNKNOWN_FRAME;
	return is_guess ? END_NO_RULE : END_BAD_RULE;
}

/* The stack grows down, but a leaf may have no frame, and a signal may switch stacks. */
static bool made_progress(struct unwind_frame *frame, uint64_t old_sp)
{
	uint64_t sp = frame->regs.values[frame->arch->sp_reg];

	if (!registers_has(&frame->regs, frame->arch->pc_reg) ||
	    !registers_has(&frame->regs, frame->arch->sp_reg))
		return false;
	return stack_switch(&frame->stack, sp) || sp > old_sp ||
	       frame->site->rule.is_signal_frame || (sp == old_sp && !frame->pc_is_return_addr);
}

/* The caller's site by its address without the signature, which then replaces the signed one. */
static const struct site *site_if_signed(struct sites *sites, struct unwind_frame *frame)
{
	uint64_t *pc = &frame->regs.values[frame->arch->pc_reg];

	if (!frame->arch->signs_return_addresses)
		return NULL;
	*pc = address_without_signature(*pc, vec_last(&frame->space->mappings).end - 1);
	return sites_in_space(sites, frame->space, *pc, true);
}

/*
 * On aarch64 a frame record need not be at the top of its frame, so a step through one leaves the
 * stack pointer too low. The caller's rule says how far it is below the caller's own record.
 */
static void raise_stack_pointer(struct unwind_frame *frame)
{
	const struct rule *rule = &frame->site->rule;
	const struct arch *arch = frame->arch;
	uint64_t *values = frame->regs.values;

	for (size_t i = 0; rule->cfa_reg == arch->sp_reg && i < rule->saved_count; i++) {
		uint64_t sp = values[arch->fp_reg] -
			      (uint64_t)((int64_t)rule->saved[i].cfa_offset + rule->cfa_offset);

		if (rule->saved[i].reg == arch->fp_reg &&
		    sp - values[arch->sp_reg] <= ABOVE_RECORD_MAX)
			values[arch->sp_reg] = sp;
	}
}

/* Moves the frame to its caller, or says why the walk ends. */
static bool advance(const struct unwind_context *context, struct unwind_frame *frame,
		    const struct sample_event *sample, site_list *frames, enum stack_end *end)
{
	const struct arch *arch = frame->arch;
	const struct rule *rule = &frame->site->rule;
	uint64_t sp = frame->regs.values[arch->sp_reg];

	*end = is_root(frame) ? END_ROOT : END_NO_RULE;
	if (*end == END_ROOT || rule->kind == RULE_NONE)
		return false;

	bool is_recovered = !rule->cfa_expression && frame_pointer_is_missing(frame);
	if (is_recovered && !frame_pointer_recover(context->sites, frame)) {
		*end = END_UNKNOWN_FRAME;
		return false;
	}
	if (rule->has_own_step) {
		if (!frame->site->module->runtime->step(context->sites, frame, frames, end))
			return false;
	} else if (!context->unwinder->step(context->state, frame) || !made_progress(frame, sp)) {
		*end = explain_failure(frame, sp, sample);
		return false;
	}

	uint64_t pc = frame->regs.values[arch->pc_reg];
	bool is_return_addr = !rule->is_signal_frame && !rule->is_injected;
	const struct site *caller =
		sites_in_space(context->sites, frame->space, pc, is_return_addr);
	if (!caller)
		caller = site_if_signed(context->sites, frame);
	*end = rule_is_guess(rule) ? END_NO_RULE : END_BAD_RULE;
	if (!caller ||
	    ((rule_is_guess(rule) || is_recovered) && !sites_follows_call(context->sites, caller)))
		return false;
	frame->pc_is_return_addr = is_return_addr;
	frame->site = caller;
	if (rule->kind == RULE_FRAME_POINTER && arch_has_link_register(arch))
		raise_stack_pointer(frame);
	return true;
}

/* Zeroed unless the frame is a plain one of x86-64 code, with call-frame information. */
static struct save_area save_area_of(const struct arch *arch, const struct rule *rule, uint64_t sp,
				     uint64_t fp)
{
	uint64_t cfa =
		(rule->cfa_reg == arch->sp_reg ? sp : fp) + (uint64_t)(int64_t)rule->cfa_offset;
	int32_t lowest = 0;
	bool has_return_addr = false;

	if (arch != &arch_x86_64 ||
	    (rule->kind != RULE_EH_FRAME && rule->kind != RULE_DEBUG_FRAME) ||
	    rule->cfa_expression || rule->computed_count || rule->is_signal_frame ||
	    (rule->cfa_reg != arch->sp_reg && rule->cfa_reg != arch->fp_reg))
		return (struct save_area){ 0 };
	for (const struct saved_register *saved = rule->saved;
	     saved < rule->saved + rule->saved_count; saved++) {
		has_return_addr |=
			saved->reg == arch->pc_reg && saved->cfa_offset == -arch->word_size;
		if (saved->cfa_offset < lowest)
			lowest = saved->cfa_offset;
	}
	return has_return_addr ? (struct save_area){ cfa + (uint64_t)(int64_t)lowest, cfa }
			       : (struct save_area){ 0 };
}

/* Lets the walk read the copy of a frame's callers, once it has come to that frame. */
static void offer_callers(struct unwind_frame *frame, const struct sample_event *sample)
{
	const struct arch *arch = frame->arch;
	const uint64_t *values = frame->regs.values;
	struct save_area area =
		save_area_of(arch, &frame->site->rule, values[arch->sp_reg], values[arch->fp_reg]);

	if (area.cfa == sample->other_stack_cfa && area.start >= sample->other_stack_addr &&
	    registers_has(&frame->regs, frame->site->rule.cfa_reg))
		frame->stack.other_bytes = sample->other_stack;
}

struct unwind_result unwind_stack(const struct unwind_context *context,
				  const struct address_space *space,
				  const struct sample_event *sample, site_list *frames)
{
	const struct arch *arch = context->sites->arch;
	struct unwind_result result = { .end = END_BAD_RULE };
	struct unwind_frame frame = {
		.arch = arch,
		.space = space,
		.site = sites_in_space(context->sites, space, sample->regs.values[arch->pc_reg],
				       sample->is_at_call),
		.pc_is_return_addr = sample->is_at_call,
		.regs = sample->regs,
		.stack = sample_stack_copy(sample, sample->regs.values[arch->sp_reg]),
	};

	size_t first = frames->count;
	size_t sure_count = frames->count; /* up to the last frame whose address was exact */
	size_t depth_max = FRAMES_WITHOUT_STACK +
			   (sample->stack.len + sample->other_stack.len) / arch->word_size;

	if (sample->other_stack_cfa)
		frame.stack.other_bytes.len = 0;
	for (size_t depth = 0; frame.site && depth < depth_max; depth++) {
		const struct site *site = frame.site;
		uint64_t sp = frame.regs.values[arch->sp_reg], fp = frame.regs.values[arch->fp_reg];

		if (depth == FRAMES_MAX) {
			result.end = END_TOO_DEEP;
			break;
		}
		vec_push(frames, frame.site);
		if (context->stack_pointers) {
			vec_extend(context->stack_pointers, frames->count - first);
			context->stack_pointers->items[frames->count - first - 1] = sp;
		}
		if (!frame.pc_is_return_addr)
			sure_count = frames->count;
		if (!depth && frame.site->module->elf && frame.site->module->arch != arch)
			return (struct unwind_result){ .end = END_FOREIGN_CODE };
		if (sample->other_stack_cfa)
			offer_callers(&frame, sample);
		if (!advance(context, &frame, sample, frames, &result.end)) {
			if (result.end == END_WINDOW && context->cut)
				*context->cut = save_area_of(arch, &site->rule, sp, fp);
			if (result.end != END_ROOT && site->rule.role &&
			    site->module->runtime->finish_walk(context->sites, space, sample, fp,
							       frames))
				result.end = END_ROOT;
			break;
		}
		if (site->rule.kind == RULE_FRAME_POINTER && !result.without_tables &&
		    !site->module->holds_generated_code)
			result.without_tables = site->module;
		result.end = END_BAD_RULE;
	}
	/* A walk can go astray before it fails, as while an exception rewrites the stack. */
	for (size_t i = sure_count;
	     (result.end == END_BAD_RULE || result.end == END_NO_RULE) && i < frames->count; i++) {
		if (!sites_follows_call(context->sites, frames->items[i]))
			frames->count = i;
	}
	return result;
}
