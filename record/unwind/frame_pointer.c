/*
 * Searching the stack for something like a frame would find those of calls that have returned, and
 * give stacks that look right. The distance that the code fixes is all that is used here.
 */
#include "record/unwind/frame_pointer.h"

#include "record/cfi/cfi.h"

#define DEPTH_UNKNOWN (INTMAP_NONE - 1)

struct code_segment {
	const struct module *module;
	uint64_t addr;
	struct arena rules;
};

bool frame_pointer_is_missing(const struct unwind_frame *frame)
{
	const struct rule *rule = &frame->site->rule;
	unsigned fp = frame->arch->fp_reg;

	/* If it was saved beyond the end of the copy, the stack is cut for that reason. */
	return !registers_has(&frame->regs, fp) && !frame->stack.missed_addr &&
	       (rule->cfa_expression || rule->cfa_reg == fp);
}

static bool has_frame_at(void *context, size_t at)
{
	struct code_segment *segment = context;
	const struct module *module = segment->module;
	struct rule rule = cfi_rule(module->cfi, segment->addr + at, &segment->rules);

	return rule.kind != RULE_NONE && !rule.cfa_expression &&
	       rule.cfa_reg == module->arch->fp_reg;
}

static int64_t find_depth(const struct unwind_frame *frame)
{
	const struct site *site = frame->site;
	Elf *elf = frame->arch->frame_depth ? site->module->elf : NULL;
	size_t at = 0;
	struct str code = elf ? elf_file_bytes_around(elf, site->addr, &at) : STR("");

	if (!code.len)
		return -1;

	struct code_segment segment = { .module = site->module, .addr = site->addr - at };
	struct frame_query query = {
		.code = code,
		.at = at + frame->pc_is_return_addr,
		.has_frame_at = rule_is_guess(&site->rule) ? NULL : has_frame_at,
		.context = &segment,
	};
	int64_t depth = frame->arch->frame_depth(&query);

	arena_deinit(&segment.rules);
	return depth;
}

bool frame_pointer_recover(struct sites *sites, struct unwind_frame *frame)
{
	const struct arch *arch = frame->arch;
	uint32_t depth = intmap_get(&sites->frame_depths, frame->site->index);

	if (depth == INTMAP_NONE) {
		int64_t found = find_depth(frame);

		depth = found < 0 ? DEPTH_UNKNOWN : (uint32_t)found;
		intmap_put(&sites->frame_depths, frame->site->index, depth);
	}
	if (depth == DEPTH_UNKNOWN)
		return false;
	registers_set(&frame->regs, arch->fp_reg, frame->regs.values[arch->sp_reg] + depth);
	return true;
}
