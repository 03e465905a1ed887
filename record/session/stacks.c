#include "record/session/stacks.h"

#include <linux/perf_event.h>

#include "lib/base/cursor.h"
#include "record/perf/perf_format.h"
#include "record/unwind/precise.h"
#include "record/unwind/runtime.h"

enum address_kind {
	ADDRESS_LEAF,
	ADDRESS_RETURN,
	ADDRESS_CALL, /* of the call instruction itself */
};

static const struct site *kernel_site(const struct stack_builder *builder, uint64_t addr,
				      bool is_return_addr)
{
	struct sites *sites = builder->unwind->sites;
	const struct site *site =
		sites_in_space(sites, builder->kernel_modules, addr, is_return_addr);

	return site ? site : sites_get(sites, builder->modules->kernel, addr, is_return_addr);
}

/* An address with no code is worth showing only as the leaf, where it cannot be a wrong guess. */
static bool add_address(const struct stack_builder *builder, uint64_t addr, bool in_kernel,
			enum address_kind kind)
{
	struct sites *sites = builder->unwind->sites;
	bool is_return_addr = kind == ADDRESS_RETURN;
	const struct site *site =
		in_kernel ? kernel_site(builder, addr, is_return_addr)
			  : sites_in_space(sites, &builder->process->space, addr, is_return_addr);

	if (!site && kind == ADDRESS_LEAF && !builder->process->in_exec)
		site = sites_get(sites, builder->modules->unmapped, addr, false);
	if (site)
		vec_push(builder->frames, site);
	return site != NULL;
}

/* Adds the frames that the kernel found by frame pointers: its own, and the first few of user code.
 */
static enum stack_end add_chain(const struct stack_builder *builder,
				const struct sample_event *sample, uint32_t user_frames)
{
	struct cursor cur = { .rest = sample->chain, .swap = sample->swap };
	enum address_kind kind = ADDRESS_LEAF;
	bool in_kernel = sample->in_kernel;
	uint32_t depth = 0, depth_max = sample->type->chain_depth;

	while (cur.rest.len) {
		uint64_t addr = cursor_u64(&cur);

		if (addr == CONTEXT_USER_DEFERRED) {
			if (!cur.rest.len)
				return END_NOT_DELIVERED;
			depth_max = depth + DEFERRED_CHAIN_DEPTH;
		}
		if (addr >= (uint64_t)PERF_CONTEXT_MAX) {
			in_kernel = addr == (uint64_t)PERF_CONTEXT_KERNEL;
			kind = ADDRESS_LEAF;
			continue;
		}
		/* Past the last real frame, the kernel follows whatever the register holds. */
		if ((!in_kernel && !user_frames--) || !add_address(builder, addr, in_kernel, kind))
			return END_ROOT;
		kind = ADDRESS_RETURN;
		depth++;
	}
	return depth >= depth_max ? END_CHAIN_LIMIT : END_ROOT;
}

/* The CPU's own record of the calls that have not returned: from, to and flags, innermost first. */
static enum stack_end add_branches(const struct stack_builder *builder,
				   const struct sample_event *sample)
{
	struct cursor cur = { .rest = sample->branches, .swap = sample->swap };
	uint32_t depth = 0;

	for (; cur.rest.len; depth++) {
		uint64_t from = cursor_u64(&cur);

		cursor_items(&cur, 2, sizeof(uint64_t));
		if (!add_address(builder, from, false, ADDRESS_CALL))
			return END_BAD_RULE;
	}
	return depth >= sample->type->branch_depth ? END_BRANCH_LIMIT : END_ROOT;
}

static struct unwind_result unwind(const struct stack_builder *builder,
				   const struct sample_event *sample)
{
	struct sites *sites = builder->unwind->sites;
	size_t before = builder->frames->count;

	if (!sites->arch) {
		if (!sample->in_kernel)
			add_address(builder, sample->ip, false, ADDRESS_LEAF);
		return (struct unwind_result){ .end = sample->window ? END_FOREIGN_CODE
								     : END_ROOT };
	}

	const struct arch *arch = sites->arch = arch_of_width(sites->arch, sample->is_32_bit);
	/* While the kernel sets a process up or tears it down, there is no user stack to find. */
	if (!registers_has(&sample->regs, arch->pc_reg) ||
	    (builder->process->in_exec && !sample->stack.len))
		return (struct unwind_result){ .end = END_ROOT };

	struct unwind_result result =
		unwind_stack(builder->unwind, &builder->process->space, sample, builder->frames);
	if (builder->frames->count == before &&
	    !add_address(builder, sample->regs.values[arch->pc_reg], false, ADDRESS_LEAF))
		result.end = END_ROOT;
	return result;
}

/* The instruction after a system call may be the first of another inlined function. */
static void name_by_system_call(const struct stack_builder *builder,
				const struct sample_event *sample, size_t leaf)
{
	struct sites *sites = builder->unwind->sites;
	const struct site *call = sites_in_space(sites, &builder->process->space, sample->ip, true);

	if (call && leaf < builder->frames->count &&
	    registers_has(&sample->regs, sites->arch->system_call_regs[0]))
		builder->frames->items[leaf] = call;
}

static struct unwind_result unwind_blocked(const struct stack_builder *builder,
					   const struct sample_event *sample)
{
	size_t leaf = builder->frames->count;
	struct unwind_result result = unwind(builder, sample);

	if (sample->regs.known)
		name_by_system_call(builder, sample, leaf);
	if (!sample->stack.len)
		result.end = END_NOT_COPIED;
	return result;
}

static struct unwind_result unwind_precise(const struct stack_builder *builder,
					   const struct sample_event *sample)
{
	struct sites *sites = builder->unwind->sites;
	const struct site *site =
		sites_in_space(sites, &builder->process->space, sample->ip, false);
	const struct arch *arch =
		sites->arch ? arch_of_width(sites->arch, sample->is_32_bit) : NULL;
	struct sample_event aligned = *sample;
	size_t leaf = builder->frames->count;

	/* Registers that have an address of their own agree with it. */
	if (!site || !arch || sample->regs.values[arch->pc_reg] != sample->ip)
		return unwind(builder, sample);
	if (!precise_align_registers(arch, site, &aligned)) {
		vec_push(builder->frames, site);
		return (struct unwind_result){ .end = END_AT_RETURN };
	}

	struct unwind_result result = unwind(builder, &aligned);
	if (leaf < builder->frames->count)
		builder->frames->items[leaf] = site;
	return result;
}

/* The runtime of the innermost frame that has one may know better than the frame pointers. */
static enum stack_end follow_frame_pointers(const struct stack_builder *builder,
					    const struct sample_event *sample)
{
	size_t first = builder->frames->count;
	enum stack_end end = add_chain(builder, sample, UINT32_MAX);

	for (size_t i = first; i < builder->frames->count; i++) {
		const struct site *site = builder->frames->items[i];

		if (site->rule.role)
			return site->module->runtime->correct_chain(builder->unwind->sites,
								    builder->frames, i, end);
	}
	return end;
}

struct unwind_result stacks_add_frames(const struct stack_builder *builder,
				       const struct sample_event *sample)
{
	enum call_graph method = sample->type->call_graph;
	struct unwind_result result = { .end = END_ROOT };
	size_t before = builder->frames->count;

	if (method == CALL_GRAPH_FP)
		result.end = follow_frame_pointers(builder, sample);
	else if (method != CALL_GRAPH_NONE)
		add_chain(builder, sample, method == CALL_GRAPH_LBR);
	if (method == CALL_GRAPH_DWARF)
		result = sample->type->is_off_cpu ? unwind_blocked(builder, sample)
			 : sample->is_exact       ? unwind_precise(builder, sample)
						  : unwind(builder, sample);
	if (builder->frames->count == before && sample->ip)
		add_address(builder, sample->ip, sample->in_kernel, ADDRESS_LEAF);
	if (method == CALL_GRAPH_LBR)
		result.end = add_branches(builder, sample);
	return result;
}
