#include "lib/profile/reshape.h"

#include "lib/names/frame.h"
#include "lib/profile/comm.h"

int reshape_reverse(struct profile *profile, struct error *err)
{
	const struct tree *old = &profile->tree;
	uint32_t *node_map = xcalloc(tree_count(old), sizeof(*node_map));
	struct tree reversed;

	tree_init(&reversed);
	vec_foreach (stack, &profile->stacks) {
		uint32_t *end = &node_map[stack->node];

		if (*end != TREE_ROOT)
			continue;
		for (uint32_t node = stack->node; node != TREE_ROOT; node = tree_parent(old, node))
			*end = tree_child(&reversed, *end, tree_name(old, node));
	}

	int status = profile_remap(profile, &reversed, node_map, err);
	free(node_map);
	return status;
}

/* Lowers the count of thread frames to the fewest that any stack has kept. */
static void recount_comms(struct profile *profile, const uint32_t *node_map, const uint32_t *kept)
{
	uint32_t least = UINT32_MAX;

	vec_foreach (stack, &profile->stacks) {
		if (node_map[stack->node] != TREE_NONE && kept[stack->node] < least)
			least = kept[stack->node];
	}
	comm_limit_depth(profile, least);
}

int reshape_hide(struct profile *profile, const bool *is_hidden, struct error *err)
{
	const struct tree *old = &profile->tree;
	uint32_t *node_map = xcalloc(tree_count(old), sizeof(*node_map));
	uint32_t *comms_kept = xcalloc(tree_count(old), sizeof(*comms_kept));
	bool *is_comm = comm_find_nodes(profile);
	struct tree shorter;

	tree_init(&shorter);
	comms_kept[TREE_ROOT] = comm_depth(profile);
	for (uint32_t node = 1; node < tree_count(old); node++) {
		uint32_t name = tree_name(old, node), parent = tree_parent(old, node);

		node_map[node] = is_hidden[name] ? node_map[parent]
						 : tree_child(&shorter, node_map[parent], name);
		comms_kept[node] = comms_kept[parent] - (is_comm[node] && is_hidden[name]);
	}
	vec_foreach (stack, &profile->stacks) {
		if (node_map[stack->node] == TREE_ROOT)
			node_map[stack->node] =
				tree_child(&shorter, TREE_ROOT,
					   strtab_intern(&profile->names, STR(MARKER_OTHER)));
	}
	recount_comms(profile, node_map, comms_kept);

	int status = profile_remap(profile, &shorter, node_map, err);
	free(is_comm);
	free(comms_kept);
	free(node_map);
	return status;
}

int reshape_rebase(struct profile *profile, const bool *is_base, enum reshape_base which,
		   struct error *err)
{
	const struct tree *old = &profile->tree;
	uint32_t marker = strtab_find(&profile->names, STR(MARKER_ESTIMATED));
	uint32_t *node_map = xcalloc(tree_count(old), sizeof(*node_map));
	bool *is_estimated = xcalloc(tree_count(old), sizeof(*is_estimated));
	/* The depth of a node, until it becomes the count of thread frames from its base on. */
	uint32_t *comms_kept = tree_depths(old), depth = comm_depth(profile);
	struct tree rebased;

	tree_init(&rebased);
	node_map[TREE_ROOT] = TREE_NONE;
	for (uint32_t node = 1; node < tree_count(old); node++) {
		uint32_t name = tree_name(old, node), parent = tree_parent(old, node);
		uint32_t under = node_map[parent];

		is_estimated[node] = is_estimated[parent] || name == marker;
		if (is_base[name] && (which == BASE_INNERMOST || under == TREE_NONE)) {
			under = is_estimated[parent] ? tree_child(&rebased, TREE_ROOT, marker)
						     : TREE_ROOT;
			comms_kept[node] =
				comms_kept[node] <= depth ? depth + 1 - comms_kept[node] : 0;
		} else {
			comms_kept[node] = comms_kept[parent];
		}
		node_map[node] = under == TREE_NONE ? TREE_NONE : tree_child(&rebased, under, name);
	}
	recount_comms(profile, node_map, comms_kept);

	int status = profile_remap(profile, &rebased, node_map, err);
	free(comms_kept);
	free(is_estimated);
	free(node_map);
	return status;
}
