#include "lib/profile/tree.h"

/* About as many reads as a processor can have under way. */
#define WALKS_AT_ONCE 16

void tree_init(struct tree *tree)
{
	*tree = (struct tree){ 0 };
	vec_push(&tree->nodes, (struct tree_node){ TREE_NONE, TREE_NONE });
}

void tree_init_like(struct tree *tree, const struct tree *model)
{
	tree_init(tree);
	vec_reserve(&tree->nodes, tree_count(model));
	intmap_reserve(&tree->branches, model->branches.count);
}

void tree_deinit(struct tree *tree)
{
	vec_deinit(&tree->nodes);
	intmap_deinit(&tree->branches);
}

static uint64_t branch_key(uint32_t parent, uint32_t name)
{
	return (uint64_t)parent << 32 | name;
}

uint32_t tree_branch(struct tree *tree, uint32_t parent, uint32_t name)
{
	uint32_t node = tree_count(tree);

	if (node == INT32_MAX)
		out_of_memory();
	if (node != parent + 1) {
		uint64_t key = branch_key(parent, name);
		uint32_t found = intmap_get(&tree->branches, key);

		if (found != INTMAP_NONE)
			return found;
		intmap_put(&tree->branches, key, node);
	}
	vec_push(&tree->nodes, (struct tree_node){ parent, name });
	return node;
}

/* Takes a step along nodes that exist, if it can, and fetches what the next step will read. */
static inline bool step(const struct tree *tree, struct tree_walk *walk)
{
	const struct intmap *branches = &tree->branches;
	uint32_t child = tree_child_follows(tree, walk->node, *walk->names)
				 ? walk->node + 1
				 : intmap_get(branches, branch_key(walk->node, *walk->names));

	if (child == INTMAP_NONE)
		return false;
	*walk = (struct tree_walk){ child, walk->count - 1, walk->names + 1 };
	if (!walk->count)
		return false;
	fetch_memory(&tree->nodes.items[child + 1]);
	intmap_fetch(branches, branch_key(child, *walk->names));
	return true;
}

/* The walks take steps in turn, so that each one's wait for memory is spent on the others. */
static void follow_together(const struct tree *tree, struct tree_walk *walks, size_t count)
{
	struct tree_walk *moving[WALKS_AT_ONCE];
	size_t left = 0;

	for (size_t i = 0; i < count; i++) {
		if (walks[i].count)
			moving[left++] = &walks[i];
	}
	while (left) {
		count = left;
		left = 0;
		for (size_t i = 0; i < count; i++) {
			if (step(tree, moving[i]))
				moving[left++] = moving[i];
		}
	}
}

void tree_walk_all(struct tree *tree, struct tree_walk *walks, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct tree_walk *walk = &walks[i];

		if (i % WALKS_AT_ONCE == 0)
			follow_together(tree, walk,
					count - i < WALKS_AT_ONCE ? count - i : WALKS_AT_ONCE);
		for (; walk->count; walk->count--)
			walk->node = tree_child(tree, walk->node, *walk->names++);
	}
}

uint32_t *tree_depths(const struct tree *tree)
{
	uint32_t *depths = xcalloc(tree_count(tree), sizeof(*depths));

	for (uint32_t node = 1; node < tree_count(tree); node++)
		depths[node] = depths[tree_parent(tree, node)] + 1;
	return depths;
}

struct tree_visit *tree_depth_first(const struct tree *tree)
{
	uint32_t count = tree_count(tree);
	struct tree_visit *visits = xcalloc(count, sizeof(*visits));
	/* For each node, how many are below it; then, where its next child goes. */
	uint32_t *below = xcalloc(count, sizeof(*below));

	for (uint32_t node = count - 1; node > 0; node--)
		below[tree_parent(tree, node)] += below[node] + 1;
	visits[0] = (struct tree_visit){ TREE_ROOT, count };
	below[TREE_ROOT] = 1;
	for (uint32_t node = 1; node < count; node++) {
		uint32_t *next = &below[tree_parent(tree, node)], place = *next;

		*next += below[node] + 1;
		visits[place] = (struct tree_visit){ node, *next };
		below[node] = place + 1;
	}
	free(below);
	return visits;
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
