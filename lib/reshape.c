#include "lib/reshape.h"

#include "lib/frame.h"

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

int reshape_rebase(struct profile *profile, const bool *is_base, enum reshape_base which,
		   struct error *err)
{
	const struct tree *old = &profile->tree;
	uint32_t marker = strtab_find(&profile->names, STR(MARKER_ESTIMATED));
	uint32_t *node_map = xcalloc(tree_count(old), sizeof(*node_map));
	bool *is_estimated = xcalloc(tree_count(old), sizeof(*is_estimated));
	struct tree rebased;

	tree_init(&rebased);
	node_map[TREE_ROOT] = TREE_NONE;
	for (uint32_t node = 1; node < tree_count(old); node++) {
		uint32_t name = tree_name(old, node), parent = tree_parent(old, node);
		uint32_t under = node_map[parent];

		is_estimated[node] = is_estimated[parent] || name == marker;
		if (is_base[name] && (which == BASE_INNERMOST || under == TREE_NONE))
			under = is_estimated[parent] ? tree_child(&rebased, TREE_ROOT, marker)
						     : TREE_ROOT;
		node_map[node] = under == TREE_NONE ? TREE_NONE : tree_child(&rebased, under, name);
	}

	int status = profile_remap(profile, &rebased, node_map, err);
	free(is_estimated);
	free(node_map);
	return status;
}
