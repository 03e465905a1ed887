/*
 * The call tree: one node per distinct path of names. A node's id is above its parent's, so a loop
 * over the ids visits parents first, a backward loop visits children first, and nothing recurses.
 */
#pragma once

#include <stdbool.h>

#include "lib/base/intmap.h"
#include "lib/base/vec.h"

/* The empty path, which has no name and no parent. */
#define TREE_ROOT 0
#define TREE_NONE UINT32_MAX

struct tree_node {
	uint32_t parent;
	uint32_t name;
};

struct tree {
	VEC(struct tree_node) nodes;
	/* Private: (parent, name) to node, for each node that does not directly follow its parent.
	 */
	struct intmap branches;
};

void tree_init(struct tree *tree);
/* Empty too, but with room to grow as large as the model. */
void tree_init_like(struct tree *tree, const struct tree *model);
void tree_deinit(struct tree *tree);

static inline uint32_t tree_count(const struct tree *tree)
{
	return (uint32_t)tree->nodes.count;
}

static inline uint32_t tree_parent(const struct tree *tree, uint32_t node)
{
	return tree->nodes.items[node].parent;
}

static inline uint32_t tree_name(const struct tree *tree, uint32_t node)
{
	return tree->nodes.items[node].name;
}

/* For tree_child(). */
uint32_t tree_branch(struct tree *tree, uint32_t parent, uint32_t name);

/* Most nodes were added right after their parent, and so need no hash table. */
static inline bool tree_child_follows(const struct tree *tree, uint32_t parent, uint32_t name)
{
	uint32_t next = parent + 1;

	return next < tree_count(tree) && tree_parent(tree, next) == parent &&
	       tree_name(tree, next) == name;
}

/* Finds or adds the child with that name. */
static inline uint32_t tree_child(struct tree *tree, uint32_t parent, uint32_t name)
{
	return tree_child_follows(tree, parent, name) ? parent + 1
						      : tree_branch(tree, parent, name);
}

/* A way down from a node. */
struct tree_walk {
	uint32_t node;
	uint32_t count;
	const uint32_t *names;
};

/*
 * Follows each walk to its end, adding what is missing, and leaves that node in it. In a tree that
 * outgrows the CPU's cache, this is several times as fast as one walk after another.
 */
void tree_walk_all(struct tree *tree, struct tree_walk *walks, size_t count);

/* Each node's number of frames, which is 0 for the root. The caller frees the array. */
uint32_t *tree_depths(const struct tree *tree);

struct tree_visit {
	uint32_t node;
	uint32_t end; /* the index of the first later visit that is not below this node */
};

/* Every node, depth first, from the root. The caller frees the array. */
struct tree_visit *tree_depth_first(const struct tree *tree);

/* The children of node n are nodes[first[n]] up to, but not including, nodes[first[n + 1]]. */
struct tree_children {
	uint32_t *first, *nodes;
};

/* Children come in order of id. The caller may sort each node's range. */
void tree_children_init(struct tree_children *children, const struct tree *tree);
void tree_children_deinit(struct tree_children *children);
