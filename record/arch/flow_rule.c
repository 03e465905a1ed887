/*
 * The stack is never searched for what looks like a return address: it is full of those of calls
 * that have returned. The danger here is a call that never returns, after which comes other code or
 * data. Such a path gives itself away, by saving or returning to a link register that a call
 * spoilt.
 */
#include "record/arch/flow_rule.h"

#include "record/arch/flow_run.h"
#include "record/arch/rule_builder.h"

#define RETURNS_TO_AGREE 4
/* Without symbols: how far back a prologue is searched for, and how many are tried. */
#define SEARCH_BYTES_MAX 16384
#define PROLOGUES_MAX 6
#define LARGE_FRAME_SIZE 4096
#define SIZING_STEPS_MAX 4
#define POPS_MAX 8
/* A function with variable arguments makes room for them just before its prologue. */
#define PROLOGUE_LEAD_BYTES 16
/* How far a prologue's last save may come after it has set the frame pointer. */
#define PROLOGUE_BYTES_MAX 4096

/* Where a frame is, in the registers at the address. */
struct finding {
	bool is_found;
	bool has_saves_to_come;
	struct rule_builder builder;
	struct value cfa, return_addr;
};

static size_t shortest_instruction(const struct code_view *code)
{
	return code->form & CODE_THUMB ? 2 : 4;
}

/* From the address to a return. */

static bool is_popped(struct value value, struct value sp)
{
	return value.kind == VALUE_LOADED && value.reg == sp.reg && value.offset < sp.offset &&
	       (int64_t)sp.offset - value.offset <= INT32_MAX;
}

static void restore_as_returned(struct rule_builder *builder, unsigned reg, struct value value,
				struct value cfa)
{
	if (is_popped(value, cfa))
		rule_builder_saved(builder, reg, value.offset - cfa.offset);
	else if (!is_initial(value, reg))
		rule_builder_moved(builder, reg, is_initial(value, value.reg) ? value.reg : NO_REG);
}

static bool find_by_return(const struct flow *flow, struct finding *ret)
{
	const struct arch *arch = flow->arch;
	const struct value *regs = flow->path.regs;
	struct value cfa = regs[arch->sp_reg], link = regs[arch->ra_reg];

	if (cfa.kind != VALUE_REGISTER || (cfa.reg == arch->sp_reg && cfa.offset < 0) ||
	    !(is_popped(link, cfa) || is_initial(link, link.reg)))
		return false;
	*ret = (struct finding){ .is_found = true,
				 .has_saves_to_come = flow->path.store_count,
				 .cfa = cfa,
				 .return_addr = link };
	restore_as_returned(&ret->builder, arch->pc_reg, link, cfa);
	for (unsigned reg = 0; reg < FLOW_REGS; reg++) {
		if (arch->callee_saved >> reg & 1)
			restore_as_returned(&ret->builder, reg, regs[reg], cfa);
	}
	return true;
}

/* *doubtful is for a jump that may as well be a switch's, since nothing was restored before it. */
static void run_to_returns(const struct arch *arch, const struct code_view *code, struct value sp,
			   struct finding *sure, struct finding *doubtful)
{
	struct flow_step last;
	struct finding found;
	size_t returns = 0;
	bool makes_calls = false;
	struct flow_run run;

	flow_run_init(&run, arch, code, code->at);
	run.flow.path.regs[arch->sp_reg] = sp;
	if (code->is_return_addr)
		flow_spoil_registers(&run.flow);
	do {
		last = flow_advance(&run);
		makes_calls |= last.kind == FLOW_CALL;
		if (last.kind < FLOW_RETURN || !find_by_return(&run.flow, &found))
			continue;
		if (last.kind != FLOW_RETURN && found.return_addr.kind != VALUE_LOADED &&
		    !(run.flow.path.reloaded_regs >> found.return_addr.reg & 1)) {
			if (last.kind == FLOW_TAIL_CALL)
				*doubtful = found;
		} else if (!returns++) {
			*sure = found;
		} else if (!is_same(sure->cfa, found.cfa) ||
			   !is_same(sure->return_addr, found.return_addr)) {
			sure->is_found = false;
			makes_calls = true;
			break;
		}
	} while (returns < RETURNS_TO_AGREE && flow_go_on(&run, last));
	doubtful->is_found &= !makes_calls || (doubtful->cfa.offset && !returns);
	flow_run_deinit(&run);
}

/* The stack pointer in terms of a frame pointer, if straight code leads here from where that is
 * set. */
static struct value stack_pointer_by(const struct arch *arch, const struct code_view *code,
				     unsigned frame_reg)
{
	size_t stride = shortest_instruction(code);
	struct flow_run run;
	const struct flow_path *path = &run.flow.path;
	const struct value *sp = &path->regs[arch->sp_reg], *fp = &path->regs[frame_reg];

	for (size_t back = stride; back <= PROLOGUE_BYTES_MAX && back <= code->at; back += stride) {
		flow_run_init(&run, arch, code, code->at - back);

		bool is_set =
			flow_advance(&run).kind == FLOW_NEXT && is_based_on(*fp, arch->sp_reg);
		bool goes_on = is_set;
		while (goes_on && path->at < code->at)
			goes_on = flow_advance(&run).kind == FLOW_NEXT;
		flow_run_deinit(&run);
		if (!is_set)
			continue;
		if (!goes_on || path->at != code->at || !is_based_on(*sp, arch->sp_reg) ||
		    !is_based_on(*fp, arch->sp_reg))
			break;
		return value_of(VALUE_REGISTER, frame_reg, (int64_t)sp->offset - fp->offset);
	}
	return UNKNOWN_VALUE;
}

/*
 * A prologue may set the frame pointer and then save registers through the stack pointer, while the
 * epilogue finds them through the former. Unless it is known that these are the same slots, they
 * seem to be filled already, and what they hold is left over from an earlier call.
 */
static void look_ahead(const struct arch *arch, const struct code_view *code, struct finding *sure,
		       struct finding *doubtful)
{
	run_to_returns(arch, code, value_of(VALUE_REGISTER, arch->sp_reg, 0), sure, doubtful);
	if (!sure->is_found || !sure->has_saves_to_come || code->is_return_addr ||
	    !(arch->frame_regs >> sure->cfa.reg & 1))
		return;

	struct value sp = stack_pointer_by(arch, code, sure->cfa.reg);
	if (sp.kind == VALUE_UNKNOWN)
		return;
	sure->is_found = false;
	run_to_returns(arch, code, sp, sure, doubtful);
}

/* From the function's start to the address. */

/* The slot that holds what the register had at the start, unless it has been popped. */
static bool find_slot(const struct arch *arch, const struct flow_path *path, unsigned reg,
		      int32_t *ret)
{
	struct value sp = path->regs[arch->sp_reg];

	for (size_t i = 0; i < path->store_count; i++) {
		*ret = path->stores[i].addr.offset;
		if (is_initial(path->stores[i].value, reg) && *ret >= INT32_MIN + POPS_MAX &&
		    is_based_on(path->stores[i].addr, arch->sp_reg) &&
		    (!is_based_on(sp, arch->sp_reg) || *ret >= sp.offset))
			return true;
	}
	return false;
}

/* What lost the stack pointer may be the next function, after a call that never returns. */
static unsigned choose_base(const struct flow_run *run, const struct flow_path *path)
{
	const struct arch *arch = run->flow.arch;
	unsigned regs[] = { arch->sp_reg, __builtin_ctzll(arch->frame_regs), arch->fp_reg,
			    arch->sp_reg };

	for (size_t i = run->loses_stack_pointer; i < ARRAY_LEN(regs); i++) {
		struct value value = path->regs[regs[i]];

		if (!(run->varying_regs >> regs[i] & 1) && is_based_on(value, arch->sp_reg) &&
		    value.offset <= 0 && value.offset > INT32_MIN)
			return regs[i];
	}
	return NO_REG;
}

static void find_by_arrival(const struct flow_run *run, const struct flow_path *path,
			    struct finding *ret)
{
	const struct arch *arch = run->flow.arch;
	const struct code_view *code = run->flow.code;
	unsigned base = choose_base(run, path);
	int32_t slot;

	*ret = (struct finding){ 0 };
	if (find_slot(arch, path, arch->ra_reg, &slot)) {
		ret->return_addr.kind = VALUE_LOADED;
		rule_builder_saved(&ret->builder, arch->pc_reg, slot - run->pops);
	} else if (path->made_system_call && code->is_return_addr) {
		/* What starts a thread in clone() has no return address to keep. */
		ret->is_found = true;
		ret->builder.rule.kind = RULE_ROOT;
		return;
	} else if (is_initial(path->regs[arch->ra_reg], arch->ra_reg)) {
		rule_builder_moved(&ret->builder, arch->pc_reg, arch->ra_reg);
	} else {
		return;
	}
	if (base == NO_REG)
		return;
	ret->is_found = true;
	ret->cfa = value_of(VALUE_REGISTER, base, (int64_t)run->pops - path->regs[base].offset);
	for (unsigned reg = 0; reg < FLOW_REGS; reg++) {
		if ((arch->callee_saved >> reg & 1) && find_slot(arch, path, reg, &slot))
			rule_builder_saved(&ret->builder, reg, slot - run->pops);
	}
}

/* With its frame given up, a jump out of the code that leads to the address is a tail call. */
static bool has_left(const struct flow_run *run, struct flow_step last)
{
	const struct flow_path *path = &run->flow.path;
	unsigned sp = run->flow.arch->sp_reg;

	return is_initial(path->regs[sp], sp) && last.kind == FLOW_JUMP &&
	       (path->at < run->start || path->at > run->flow.code->at);
}

static void note_stack_pointer(struct flow_run *run, struct flow_step last)
{
	const struct arch *arch = run->flow.arch;
	const struct value *regs = run->flow.path.regs, sp = regs[arch->sp_reg];

	if (!is_based_on(sp, arch->sp_reg))
		run->loses_stack_pointer = true;
	else if (last.kind == FLOW_RETURN && is_initial(regs[arch->ra_reg], arch->ra_reg) &&
		 sp.offset > 0 && sp.offset <= POPS_MAX && run->flow.code->start_is_known)
		run->pops = sp.offset;
}

/* It goes through the whole function, to learn whether alloca() moves the stack pointer. */
static void run_from(const struct arch *arch, const struct code_view *code, size_t start,
		     struct finding *ret)
{
	bool has_arrived = start == code->at, has_switch = false, has_strayed = false;
	struct flow_step last;
	struct flow_run run;

	flow_run_init(&run, arch, code, start);

	struct flow_path *path = &run.flow.path, arrival = *path;
	do {
		last = flow_advance(&run);
		/* The sample is in a prologue, which a call that never returns led to. */
		has_strayed |= path->is_past_sample && path->is_lost;
		path->is_past_sample &= last.kind != FLOW_CALL;
		if (has_left(&run, last))
			last.kind = FLOW_STOP;
		if (last.kind != FLOW_STOP)
			note_stack_pointer(&run, last);
		if (has_arrived || last.kind == FLOW_STOP || last.kind == FLOW_RETURN)
			continue;
		has_arrived = last.kind < FLOW_RETURN && path->at == code->at &&
			      (!code->is_return_addr || last.kind == FLOW_CALL);
		path->is_past_sample = has_arrived && !code->is_return_addr;
		/* The cases of a switch, which no path leads to, have the frame of its jump. */
		if (has_arrived ||
		    (last.kind == FLOW_TABLE_JUMP && code->start_is_known && code->is_return_addr &&
		     find_slot(arch, path, arch->ra_reg, &(int32_t){ 0 }))) {
			arrival = *path;
			has_switch |= !has_arrived;
		}
	} while (flow_go_on(&run, last));
	ret->is_found = false;
	if ((has_arrived && !has_strayed) || has_switch)
		find_by_arrival(&run, &arrival, ret);
	flow_run_deinit(&run);
}

static bool holds_number(const struct flow_path *path)
{
	/* On MIPS, register 0 always does. */
	for (unsigned reg = 1; reg < FLOW_REGS; reg++) {
		if (path->regs[reg].kind == VALUE_NUMBER &&
		    path->regs[reg].offset >= LARGE_FRAME_SIZE)
			return true;
	}
	return false;
}

/* The size of a large frame is put in a register first. */
static bool lowers_stack(const struct arch *arch, const struct code_view *code, size_t at)
{
	struct flow_run run;
	const struct flow_path *path = &run.flow.path;
	const struct value *sp = &path->regs[arch->sp_reg];
	bool is_plain = true;

	flow_run_init(&run, arch, code, at);
	for (int i = 0;
	     i < SIZING_STEPS_MAX && is_plain && !sp->offset && (!i || holds_number(path)); i++)
		is_plain = flow_advance(&run).kind == FLOW_NEXT;
	flow_run_deinit(&run);
	return is_plain && is_based_on(*sp, arch->sp_reg) && sp->offset < 0;
}

/* A prologue counts only if it saves the return address, and a path leads from it to here. */
static void run_from_nearest_prologue(const struct arch *arch, const struct code_view *code,
				      struct finding *ret)
{
	size_t stride = shortest_instruction(code), limit = SEARCH_BYTES_MAX, tries = 0;
	struct finding found;

	for (size_t back = stride; back <= limit && back <= code->at && tries < PROLOGUES_MAX;
	     back += stride) {
		if (!lowers_stack(arch, code, code->at - back))
			continue;
		tries++;
		run_from(arch, code, code->at - back, &found);
		if (found.is_found && (found.return_addr.kind == VALUE_LOADED ||
				       (tries == 1 && found.builder.rule.kind == RULE_ROOT))) {
			*ret = found;
			limit = back + PROLOGUE_LEAD_BYTES;
		}
	}
}

bool flow_starts_program(const struct arch *arch, const struct code_view *code, size_t entry)
{
	struct flow_run run;
	struct flow_path *path = &run.flow.path;
	bool goes_on = true;

	flow_run_init(&run, arch, code, entry);
	while (goes_on && path->at < code->at) {
		struct flow_step last = flow_advance(&run);

		goes_on = last.kind != FLOW_STOP && last.kind < FLOW_RETURN && last.distance > 0;
	}
	flow_run_deinit(&run);
	/* A function after it would have saved the link register before its first call. */
	return goes_on && path->at == code->at &&
	       (code->is_return_addr ||
		(code->start_is_known && code->at - code->before.len == entry));
}

struct rule flow_rule(const struct arch *arch, const struct code_view *code)
{
	struct finding found = { 0 }, doubtful = { 0 };
	size_t start = code->at - code->before.len;
	/* After a call that never returns there is nothing to follow; a sampled address did run. */
	bool starts_first = code->start_is_known && code->is_return_addr;

	if (!code->around.len || (code->form & CODE_UNREADABLE))
		return (struct rule){ .kind = RULE_NONE };
	if (starts_first)
		run_from(arch, code, start, &found);
	if (!found.is_found)
		look_ahead(arch, code, &found, &doubtful);
	if (!found.is_found && code->start_is_known && !starts_first)
		run_from(arch, code, start, &found);
	if (!found.is_found && doubtful.is_found)
		found = doubtful;
	if (!found.is_found && !code->start_is_known && !code->in_plt)
		run_from_nearest_prologue(arch, code, &found);
	if (!found.is_found || found.builder.rule.kind == RULE_ROOT)
		return (struct rule){ .kind = found.is_found ? RULE_ROOT : RULE_NONE };
	found.builder.rule.kind = RULE_READ_CODE;
	found.builder.rule.cfa_reg = found.cfa.reg;
	found.builder.rule.cfa_offset = found.cfa.offset;
	return rule_builder_finish(&found.builder, code->arena);
}
