#include "lib/analysis/calls.h"

#include "lib/names/frame.h"

/* The nearest kept frame at or above a node. */
struct origin {
	uint32_t group;
	bool is_indirect;
};

static uint32_t intern_call(call_list *calls, struct intmap *ids, uint32_t caller, uint32_t callee)
{
	uint64_t key = (uint64_t)caller << 32 | callee;
	uint32_t id = intmap_get(ids, key);

	if (id != INTMAP_NONE)
		return id;
	id = (uint32_t)calls->count;
	intmap_put(ids, key, id);
	vec_push(calls, (struct call){ .caller = caller, .callee = callee });
	return id;
}

/* Sets call_at for each node that is called, and indirect_at too if the call is not direct. */
static void find_at_nodes(call_list *calls, const struct costs *costs, const bool *is_kept,
			  uint32_t *call_at, uint32_t *indirect_at)
{
	const struct tree *tree = &costs->profile->tree;
	uint32_t truncated = strtab_find(&costs->profile->names, STR(MARKER_TRUNCATED));
	struct origin *origins = xcalloc(tree_count(tree), sizeof(*origins));
	struct intmap ids = { 0 };

	origins[TREE_ROOT].group = GROUP_NONE;
	for (uint32_t node = 1; node < tree_count(tree); node++) {
		struct origin origin = origins[tree_parent(tree, node)];
		uint32_t group = costs->group_at[node];

		call_at[node] = indirect_at[node] = GROUP_NONE;
		if (group == GROUP_UNSEEN) {
			if (tree_name(tree, node) == truncated)
				origin.group = GROUP_NONE;
		} else if (group == GROUP_NONE || (is_kept && !is_kept[group])) {
			origin.is_indirect = true;
		} else {
			if (origin.group != GROUP_NONE &&
			    !weight_is_zero(costs->cost_at[node].total))
				call_at[node] = intern_call(calls, &ids, origin.group, group);
			if (origin.is_indirect)
				indirect_at[node] = call_at[node];
			origin = (struct origin){ group, false };
		}
		origins[node] = origin;
	}
	intmap_deinit(&ids);
	free(origins);
}

void calls_find(call_list *calls, const struct costs *costs, const bool *is_kept)
{
	uint32_t count = tree_count(&costs->profile->tree);
	uint32_t *call_at = xcalloc(count, sizeof(*call_at));
	uint32_t *indirect_at = xcalloc(count, sizeof(*indirect_at));

	find_at_nodes(calls, costs, is_kept, call_at, indirect_at);

	struct cost *sums = costs_sum_by(costs, call_at, calls->count);
	struct cost *indirect_sums = costs_sum_by(costs, indirect_at, calls->count);
	for (size_t i = 0; i < calls->count; i++) {
		calls->items[i].cost = sums[i];
		calls->items[i].indirect = indirect_sums[i].total;
	}
	free(indirect_sums);
	free(sums);
	free(indirect_at);
	free(call_at);
}
