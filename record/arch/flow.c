#include "record/arch/flow_run.h"

#define STEPS_MAX 8192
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
		struct value value = flow->path.stores[i].value;

		flow->path.reloaded_regs |= (uint32_t)is_initial(value, value.reg) << value.reg;
		return value;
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

void flow_run_init(struct flow_run *run, const struct arch *arch, const struct code_view *code,
		   size_t start)
{
	*run = (struct flow_run){ .flow = { .arch = arch, .code = code }, .start = start };
	run->flow.path =
		(struct flow_path){ .at = start, .form = code->form, .assumed = FLOW_ALWAYS };
	for (unsigned reg = 0; reg < FLOW_REGS; reg++)
		run->flow.path.regs[reg] = value_of(VALUE_REGISTER, reg, 0);
}

void flow_run_deinit(struct flow_run *run)
{
	vec_deinit(&run->flow.forks);
	vec_deinit(&run->visits);
	intmap_deinit(&run->visited);
}

static bool is_first_visit(struct flow_run *run)
{
	const struct flow_path *path = &run->flow.path;
	const struct arch *arch = run->flow.arch;
	unsigned regs[] = { __builtin_ctzll(arch->frame_regs), arch->fp_reg };
	struct flow_visit now = { path->regs[arch->sp_reg],
				  { path->regs[regs[0]], path->regs[regs[1]] } };
	uint64_t key = (uint64_t)path->at << 4 | path->assumed;
	uint32_t index = intmap_get(&run->visited, key);

	if (index == INTMAP_NONE) {
		intmap_put(&run->visited, key, (uint32_t)run->visits.count);
		vec_push(&run->visits, now);
		return true;
	}

	const struct flow_visit *before = &run->visits.items[index];
	run->varying_regs |= (uint64_t)!is_same(before->sp, now.sp) << arch->sp_reg;
	for (size_t i = 0; i < ARRAY_LEN(regs); i++)
		run->varying_regs |= (uint64_t)!is_same(before->frame_regs[i], now.frame_regs[i])
				     << regs[i];
	return false;
}

void flow_spoil_registers(struct flow *flow)
{
	const struct arch *arch = flow->arch;

	for (unsigned reg = 0; reg < FLOW_REGS; reg++) {
		if (!(arch->callee_saved >> reg & 1) && reg != arch->sp_reg)
			flow->path.regs[reg] = UNKNOWN_VALUE;
	}
	flow->path.regs[arch->ra_reg].kind = VALUE_SPOILT;
}

struct flow_step flow_advance(struct flow_run *run)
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
		flow_spoil_registers(flow);
	path->made_system_call |= result.kind == FLOW_SYSTEM_CALL;
	path->at += (size_t)result.distance;
	return result;
}

bool flow_go_on(struct flow_run *run, struct flow_step last)
{
	struct flow *flow = &run->flow;

	if (last.kind == FLOW_STOP || last.kind >= FLOW_RETURN) {
		if (!flow->forks.count)
			return false;
		flow->path = flow->forks.items[--flow->forks.count];
	}
	return run->steps < STEPS_MAX;
}
