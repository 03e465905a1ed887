#include "collapse/arc_groups.h"

#include "lib/names/frame.h"

struct arc_group {
	struct sample sample;
	struct arcs arcs;
	VEC(uint32_t) functions; /* the reader's number for each of the arcs' */
};

void arc_groups_deinit(struct arc_groups *groups)
{
	vec_foreach (group, &groups->list) {
		arcs_deinit(&group->arcs);
		vec_deinit(&group->functions);
	}
	vec_deinit(&groups->list);
	strtab_deinit(&groups->keys);
	strtab_deinit(&groups->texts);
	intmap_deinit(&groups->members);
}

uint32_t arc_groups_find(struct arc_groups *groups, const struct sample *sample)
{
	uint32_t comm = strtab_intern(&groups->texts, sample->comm);
	uint32_t event = strtab_intern(&groups->texts, sample->event);
	const uint32_t key[] = {
		sample->fields, comm, event, sample->pid, sample->tid, sample->cpu
	};
	uint32_t id = strtab_intern(&groups->keys, (struct str){ (const char *)key, sizeof(key) });

	if (id == groups->list.count) {
		struct arc_group group = { .sample = *sample };

		group.sample.comm = strtab_get(&groups->texts, comm);
		group.sample.event = strtab_get(&groups->texts, event);
		vec_push(&groups->list, group);
	}
	return id;
}

const struct sample *arc_groups_sample(const struct arc_groups *groups, uint32_t group)
{
	return &groups->list.items[group].sample;
}

/* Numbering each group's functions apart keeps many small threads from costing as much as all. */
static uint32_t member(struct arc_groups *groups, uint32_t group, uint32_t function)
{
	uint64_t key = (uint64_t)group << 32 | function;
	uint32_t id = intmap_get(&groups->members, key);

	if (id == INTMAP_NONE) {
		id = (uint32_t)groups->list.items[group].functions.count;
		vec_push(&groups->list.items[group].functions, function);
		intmap_put(&groups->members, key, id);
	}
	return id;
}

void arc_groups_add_self(struct arc_groups *groups, uint32_t group, uint32_t function,
			 uint64_t weight)
{
	arcs_add_self(&groups->list.items[group].arcs, member(groups, group, function), weight);
}

void arc_groups_add_arc(struct arc_groups *groups, uint32_t group, uint32_t caller, uint32_t callee,
			uint64_t cost)
{
	caller = member(groups, group, caller);
	arcs_add(&groups->list.items[group].arcs, caller, member(groups, group, callee), cost);
}

void mark_stack(struct sink *sink, bool estimated, bool truncated)
{
	estimated &= sink->frames.count > 1;
	if (truncated)
		import_folded_frame(sink, STR(MARKER_TRUNCATED), &sink->frames);
	if (estimated)
		import_folded_frame(sink, STR(MARKER_ESTIMATED), &sink->frames);
}

int put_stack(struct sink *sink, struct sample sample, uint64_t weight, struct error *err)
{
	sample.fields |= SAMPLE_SUM;
	sample.sum.weight = weight_of(weight);
	if (!sample.sum.unit) {
		sample.sum.unit = "samples";
		sample.sum.samples = weight;
	}
	return import_sample(sink, &sample, err);
}

struct flush {
	const struct arc_group *group;
	struct sink *sink;
	stack_namer *name_stack;
	void *context;
	VEC(uint32_t) functions;
};

static int flush_stack(void *context, const struct arc_stack *stack, struct error *err)
{
	struct flush *flush = context;
	struct arc_stack renumbered = *stack;

	flush->functions.count = 0;
	for (size_t i = 0; i < stack->depth; i++)
		vec_push(&flush->functions, flush->group->functions.items[stack->functions[i]]);
	renumbered.functions = flush->functions.items;
	flush->sink->frames.count = 0;
	if (flush->name_stack(flush->context, &renumbered, err) < 0)
		return -1;
	return put_stack(flush->sink, flush->group->sample, stack->weight, err);
}

int arc_groups_flush(const struct arc_groups *groups, uint32_t group, struct sink *sink,
		     stack_namer *name_stack, void *context, struct error *err)
{
	struct flush flush = { &groups->list.items[group], sink, name_stack, context, { 0 } };
	int status =
		arcs_build_stacks(&flush.group->arcs, ARCS_HOLD_COSTS, flush_stack, &flush, err);

	vec_deinit(&flush.functions);
	return status;
}
