#include "lib/tree.h"

void tree_init(struct tree *tree)
{
	*tree = (struct tree){ 0 };
	vec_push(&tree->nodes, (struct tree_node){ TREE_NONE, TREE_NONE });
}

void tree_deinit(struct tree *tree)
{
	vec_deinit(&tree->nodes);
	intmap_deinit(&tree->branches);
}

uint32_t tree_branch(struct tree *tree, uint32_t parent, uint32_t name)
{
	uint32_t node = tree_count(tree);

	if (node == INT32_MAX)
		out_of_memory();
	if (node != parent + 1) {
		uint64_t key = (uint64_t)parent << 32 | name;
		uint32_t found = intmap_get(&tree->branches, key);

		if (found != INTMAP_NONE)
			return found;
		intmap_put(&tree->branches, key, node);
	}
	vec_push(&tree->nodes, (struct tree_node){ parent, name });
	return node;
}

uint32_t *tree_depths(const struct tree *tree)
{
	uint32_t *depths = xcalloc(tree_count(tree), sizeof(*depths));

	for (uint32_t node = 1; node < tree_count(tree); node++)
		depths[node] = depths[tree_parent(tree, node)] + 1;
	return depths;
}

void tree_children_init(struct tree_children *children, const struct tree *tree)
{
	uint32_t count = tree_count(tree);
	uint32_t *first = xcalloc((size_t)count + 1, sizeof(*first));

	/* A counting sort by parent: first[] holds each range's end until it is filled backwards.
	 */
	for (uint32_t node = 1; node < count; node++)
		first[tree_parent(tree, node)]++;
	for (uint32_t node = 1; node <= count; node++)
		first[node] += first[node - 1];
	children->nodes = xcalloc(count, sizeof(*children->nodes));
	for (uint32_t node = count - 1; node > 0; node--)
		children->nodes[--first[tree_parent(tree, node)]] = node;
	children->first = first;
}

void tree_children_deinit(struct tree_children *children)
{
	free(children->first);
	free(children->nodes);
}
