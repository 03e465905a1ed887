/*
 * The stack is never searched for what looks like a return address: it is full of those of calls
 * that have returned. The danger here is a call that never returns, after which comes other code or
 * data. Such a path gives itself away, by saving or returning to a link register that a call
 * spoilt.
 */
#include "record/unwind/flow.h"

#include "lib/intmap.h"
#include "record/unwind/draft.h"

#define STEPS_MAX 8192
#define RETURNS_TO_AGREE 4
/* Without symbols: how far back a prologue is sought, and how many are tried. */
#define SEARCH_BYTES_MAX 16384
#define PROLOGUES_MAX 6
#define LARGE_FRAME_SIZE 4096
#define SIZING_STEPS_MAX 4
#define POPS_MAX 8
/* A function with variable arguments makes room for them just before its prologue. */
#define PROLOGUE_LEAD_BYTES 16
/* How far a prologue's last save may come after it has set the frame pointer. */
#define PROLOGUE_BYTES_MAX 4096

static struct value value_of(int kind, unsigned reg, int64_t offset)
{
	return offset == (int32_t)offset ? (struct value){ kind, (uint8_t)reg, (int32_t)offset }
					 : UNKNOWN_VALUE;
}

static bool is_same(struct value a, struct value b)
{
	return a.kind == b.kind && a.reg == b.reg && a.offset == b.offset;
}

static bool is_initial(struct value value, unsigned reg)
{
	return is_same(value, value_of(VALUE_REGISTER, reg, 0));
}

static bool is_based_on(struct value value, unsigned reg)
{
	return value.kind == VALUE_REGISTER && value.reg == reg;
}

struct value value_number(int64_t number)
{
	return value_of(VALUE_NUMBER, 0, number);
}

struct value value_plus(struct value value, int64_t addend)
{
	if (value.kind == VALUE_NUMBER || value.kind == VALUE_REGISTER)
		return value_of(value.kind, value.reg, value.offset + addend);
	return addend ? UNKNOWN_VALUE : value;
}

struct value value_sum(struct value a, struct value b, bool subtracts)
{
	if (b.kind == VALUE_NUMBER)
		return value_plus(a, subtracts ? -(int64_t)b.offset : b.offset);
	return a.kind == VALUE_NUMBER && !subtracts ? value_plus(b, a.offset) : UNKNOWN_VALUE;
}

static bool is_on_stack(const struct arch *arch, struct value addr)
{
	return is_based_on(addr, arch->sp_reg) ||
	       (addr.kind == VALUE_REGISTER && (arch->frame_regs >> addr.reg & 1));
}

static bool is_initial_among(struct value value, uint64_t regs)
{
	return is_initial(value, value.reg) && (regs >> value.reg & 1);
}

static bool is_link(const struct arch *arch, struct value value)
{
	return is_initial(value, arch->ra_reg) || is_initial_among(value, arch->other_link_regs);
}

static size_t find_store(const struct flow_path *path, struct value addr)
{
	size_t i = 0;

	while (i < path->store_count && !is_same(path->stores[i].addr, addr))
		i++;
	return i;
}

struct value flow_load(struct flow *flow, struct value addr)
{
	size_t i = find_store(&flow->path, addr);

	if (i < flow->path.store_count) {
		flow->path.reloaded_link |= is_link(flow->arch, flow->path.stores[i].value);
		return flow->path.stores[i].value;
	}
	return is_on_stack(flow->arch, addr) ? value_of(VALUE_LOADED, addr.reg, addr.offset)
					     : UNKNOWN_VALUE;
}

void flow_store(struct flow *flow, struct value addr, struct value value)
{
	const struct arch *arch = flow->arch;
	struct flow_path *path = &flow->path;
	size_t i = find_store(path, addr);
	bool matters = value.kind == VALUE_LOADED || is_link(arch, value) ||
		       is_initial_among(value, arch->callee_saved);

	path->is_lost |= value.kind == VALUE_SPOILT;
	if (!is_on_stack(arch, addr) || (i == path->store_count && !matters))
		return;
	if (i == FLOW_STORES_MAX) {
		path->is_lost = true;
		return;
	}
	path->store_count += i == path->store_count;
	path->stores[i].addr = addr;
	path->stores[i].value = value;
}

void flow_fork(struct flow *flow, int64_t distance)
{
	vec_push(&flow->forks, flow->path);
	vec_last(&flow->forks).at += (size_t)distance;
}

bool flow_assume(struct flow *flow, unsigned condition)
{
	struct flow_path *path = &flow->path;

	if (condition >= FLOW_ALWAYS) {
		path->assumed = FLOW_ALWAYS;
		return true;
	}
	if (path->assumed >> 1 == condition >> 1)
		return path->assumed == condition;
	path->assumed = (uint8_t)(condition ^ 1);
	flow_fork(flow, 0);
	path->assumed = (uint8_t)condition;
	return true;
}

/* Where a frame is, in the registers at the address. */
struct finding {
	bool is_found;
	bool has_saves_to_come;
	struct draft draft;
	struct value cfa, return_addr;
};

struct visit {
	struct value sp, frame_regs[2];
};

struct run {
	struct flow flow;
	size_t start;
	struct intmap visited;
	VEC(struct visit) visits;
	uint64_t varying_regs; /* which differ between two paths to one place */
	bool loses_stack_pointer;
	int32_t pops; /* of its caller's stack, as only mcount does */
	size_t steps;
};

static void start_run(struct run *run, const struct arch *arch, const struct code_view *code,
		      size_t start)
{
	*run = (struct run){ .flow = { .arch = arch, .code = code }, .start = start };
	run->flow.path =
		(struct flow_path){ .at = start, .form = code->form, .assumed = FLOW_ALWAYS };
	for (unsigned reg = 0; reg < FLOW_REGS; reg++)
		run->flow.path.regs[reg] = value_of(VALUE_REGISTER, reg, 0);
}

static void end_run(struct run *run)
{
	vec_deinit(&run->flow.forks);
	vec_deinit(&run->visits);
	intmap_deinit(&run->visited);
}

static bool is_first_visit(struct run *run)
{
	const struct flow_path *path = &run->flow.path;
	const struct arch *arch = run->flow.arch;
	unsigned regs[] = { __builtin_ctzll(arch->frame_regs), arch->fp_reg };
	struct visit now = { path->regs[arch->sp_reg],
			     { path->regs[regs[0]], path->regs[regs[1]] } };
	uint64_t key = (uint64_t)path->at << 4 | path->assumed;
	uint32_t index = intmap_get(&run->visited, key);

	if (index == INTMAP_NONE) {
		intmap_put(&run->visited, key, (uint32_t)run->visits.count);
		vec_push(&run->visits, now);
		return true;
	}

	const struct visit *before = &run->visits.items[index];
	run->varying_regs |= (uint64_t)!is_same(before->sp, now.sp) << arch->sp_reg;
	for (size_t i = 0; i < ARRAY_LEN(regs); i++)
		run->varying_regs |= (uint64_t)!is_same(before->frame_regs[i], now.frame_regs[i])
				     << regs[i];
	return false;
}

static void spoil_registers(struct flow *flow)
{
	const struct arch *arch = flow->arch;

	for (unsigned reg = 0; reg < FLOW_REGS; reg++) {
		if (!(arch->callee_saved >> reg & 1) && reg != arch->sp_reg)
			flow->path.regs[reg] = UNKNOWN_VALUE;
	}
	flow->path.regs[arch->ra_reg].kind = VALUE_SPOILT;
}

/* Runs the path's next instruction, if it has one that no other path has run. */
static struct flow_step step(struct run *run)
{
	struct flow *flow = &run->flow;
	struct flow_path *path = &flow->path;

	if (path->at >= flow->code->around.len || !is_first_visit(run))
		return (struct flow_step){ FLOW_STOP, 0 };
	run->steps++;

	struct flow_step result = flow->arch->execute(flow, str_skip(flow->code->around, path->at));
	if (path->is_lost)
		result.kind = FLOW_STOP;
	if (result.kind == FLOW_CALL)
		spoil_registers(flow);
	path->made_system_call |= result.kind == FLOW_SYSTEM_CALL;
	path->at += (size_t)result.distance;
	return result;
}

/* False when no path is left. */
static bool go_on(struct run *run, struct flow_step last)
{
	struct flow *flow = &run->flow;

	if (last.kind == FLOW_STOP || last.kind >= FLOW_RETURN) {
		if (!flow->forks.count)
			return false;
		flow->path = flow->forks.items[--flow->forks.count];
	}
	return run->steps < STEPS_MAX;
}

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

static void restore_as_returned(struct draft *draft, unsigned reg, struct value value,
				struct value cfa)
{
	if (is_popped(value, cfa))
		draft_saved(draft, reg, value.offset - cfa.offset);
	else if (!is_initial(value, reg))
		draft_moved(draft, reg, is_initial(value, value.reg) ? value.reg : NO_REG);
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
	restore_as_returned(&ret->draft, arch->pc_reg, link, cfa);
	for (unsigned reg = 0; reg < FLOW_REGS; reg++) {
		if (arch->callee_saved >> reg & 1)
			restore_as_returned(&ret->draft, reg, regs[reg], cfa);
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
	struct run run;

	start_run(&run, arch, code, code->at);
	run.flow.path.regs[arch->sp_reg] = sp;
	if (code->is_return_addr)
		spoil_registers(&run.flow);
	do {
		last = step(&run);
		makes_calls |= last.kind == FLOW_CALL;
		if (last.kind < FLOW_RETURN || !find_by_return(&run.flow, &found))
			continue;
		if (last.kind != FLOW_RETURN && found.return_addr.kind != VALUE_LOADED &&
		    !run.flow.path.reloaded_link) {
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
	} while (returns < RETURNS_TO_AGREE && go_on(&run, last));
	doubtful->is_found &= !makes_calls || (doubtful->cfa.offset && !returns);
	end_run(&run);
}

/* The stack pointer in terms of a frame pointer, if straight code leads here from where that is
 * set. */
static struct value stack_pointer_by(const struct arch *arch, const struct code_view *code,
				     unsigned frame_reg)
{
	size_t stride = shortest_instruction(code);
	struct run run;
	const struct flow_path *path = &run.flow.path;
	const struct value *sp = &path->regs[arch->sp_reg], *fp = &path->regs[frame_reg];

	for (size_t back = stride; back <= PROLOGUE_BYTES_MAX && back <= code->at; back += stride) {
		start_run(&run, arch, code, code->at - back);

		bool is_set = step(&run).kind == FLOW_NEXT && is_based_on(*fp, arch->sp_reg);
		bool goes_on = is_set;
		while (goes_on && path->at < code->at)
			goes_on = step(&run).kind == FLOW_NEXT;
		end_run(&run);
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

/* The code that lost the stack pointer may be another function's, after a call that never returns.
 */
static unsigned choose_base(const struct run *run, const struct flow_path *path)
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

static void find_by_arrival(const struct run *run, const struct flow_path *path,
			    struct finding *ret)
{
	const struct arch *arch = run->flow.arch;
	const struct code_view *code = run->flow.code;
	unsigned base = choose_base(run, path);
	int32_t slot;

	*ret = (struct finding){ 0 };
	if (find_slot(arch, path, arch->ra_reg, &slot)) {
		ret->return_addr.kind = VALUE_LOADED;
		draft_saved(&ret->draft, arch->pc_reg, slot - run->pops);
	} else if (path->made_system_call && code->is_return_addr) {
		/* What starts a thread in clone() has no return address to keep. */
		ret->is_found = true;
		ret->draft.rule.kind = RULE_ROOT;
		return;
	} else if (is_initial(path->regs[arch->ra_reg], arch->ra_reg)) {
		draft_moved(&ret->draft, arch->pc_reg, arch->ra_reg);
	} else {
		return;
	}
	if (base == NO_REG)
		return;
	ret->is_found = true;
	ret->cfa = value_of(VALUE_REGISTER, base, (int64_t)run->pops - path->regs[base].offset);
	for (unsigned reg = 0; reg < FLOW_REGS; reg++) {
		if ((arch->callee_saved >> reg & 1) && find_slot(arch, path, reg, &slot))
			draft_saved(&ret->draft, reg, slot - run->pops);
	}
}

/* With its frame given up, a jump out of the code that leads to the address is a tail call. */
static bool has_left(const struct run *run, struct flow_step last)
{
	const struct flow_path *path = &run->flow.path;
	unsigned sp = run->flow.arch->sp_reg;

	return is_initial(path->regs[sp], sp) && last.kind == FLOW_JUMP &&
	       (path->at < run->start || path->at > run->flow.code->at);
}

static void note_stack_pointer(struct run *run, struct flow_step last)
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
	struct run run;

	start_run(&run, arch, code, start);

	struct flow_path *path = &run.flow.path, arrival = *path;
	do {
		last = step(&run);
		/* Then the sample is in a prologue, and the path came by a call that never returns. */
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
	} while (go_on(&run, last));
	ret->is_found = false;
	if ((has_arrived && !has_strayed) || has_switch)
		find_by_arrival(&run, &arrival, ret);
	end_run(&run);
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
	struct run run;
	const struct flow_path *path = &run.flow.path;
	const struct value *sp = &path->regs[arch->sp_reg];
	bool is_plain = true;

	start_run(&run, arch, code, at);
	for (int i = 0;
	     i < SIZING_STEPS_MAX && is_plain && !sp->offset && (!i || holds_number(path)); i++)
		is_plain = step(&run).kind == FLOW_NEXT;
	end_run(&run);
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
				       (tries == 1 && found.draft.rule.kind == RULE_ROOT))) {
			*ret = found;
			limit = back + PROLOGUE_LEAD_BYTES;
		}
	}
}

bool flow_starts_program(const struct arch *arch, const struct code_view *code, size_t entry)
{
	struct run run;
	struct flow_path *path = &run.flow.path;
	bool goes_on = true;

	start_run(&run, arch, code, entry);
	while (goes_on && path->at < code->at) {
		struct flow_step last = step(&run);

		goes_on = last.kind != FLOW_STOP && last.kind < FLOW_RETURN && last.distance > 0;
	}
	end_run(&run);
	/* A function after it gives itself away before its first call, by saving the link register.
	 */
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
	if (!found.is_found || found.draft.rule.kind == RULE_ROOT)
		return (struct rule){ .kind = found.is_found ? RULE_ROOT : RULE_NONE };
	found.draft.rule.kind = RULE_READ_CODE;
	found.draft.rule.cfa_reg = found.cfa.reg;
	found.draft.rule.cfa_offset = found.cfa.offset;
	return draft_finish(&found.draft, code->arena);
}
