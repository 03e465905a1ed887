/*
 * A walk down a large tree would wait for memory at every step. So the nodes are visited by id: a
 * backward pass counts the lines below each, and a forward pass shares a node's range of lines
 * among its children. What either will read is known well ahead, and can be fetched.
 */
#include "lib/profile/stack_order.h"

#include "lib/base/radix_sort.h"

#define FETCH_AHEAD 8
/* Only a few nodes are far from their parents. */
#define FETCH_PARENT_AHEAD 128
#define INSERTION_SORT_MAX 12

/* A node that does not directly follow its parent. */
struct branch {
	uint32_t parent, node, name;
};

/*
 * A child adds two things to its parent's lines: its own line, whose text ends with its name, and
 * the lines below it, where a ';' follows. They sort apart: "f", "f.cold", "f;g".
 */
struct entry {
	struct str name;
	uint32_t node;
	bool is_subtree;
};

struct sorter {
	const struct profile *profile;
	/* For each node, how many lines are below it; then, where they start. */
	uint32_t *below;
	VEC(struct branch) branches;
	VEC(struct entry) entries;
	uint32_t *order;
};

static void count_lines(struct sorter *sorter)
{
	const struct tree *tree = &sorter->profile->tree;

	for (uint32_t node = tree_count(tree) - 1; node > 0; node--) {
		uint32_t parent = tree_parent(tree, node);

		if (node > FETCH_PARENT_AHEAD)
			fetch_memory(&sorter->below[tree_parent(tree, node - FETCH_PARENT_AHEAD)]);
		sorter->below[parent] +=
			sorter->below[node] + (profile_stack_at(sorter->profile, node) != NULL);
		if (parent + 1 != node)
			vec_push(&sorter->branches,
				 (struct branch){ parent, node, tree_name(tree, node) });
	}
}

/* The byte of an entry's text at an index no further than the end of its name; -1 past the text. */
static int byte_at(const struct entry *entry, size_t index)
{
	if (index < entry->name.len)
		return (unsigned char)entry->name.ptr[index];
	return entry->is_subtree ? ';' : -1;
}

static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;
	size_t len = a->name.len < b->name.len ? a->name.len : b->name.len;
	int order = memcmp(a->name.ptr, b->name.ptr, len);

	return order ? order : byte_at(a, len) - byte_at(b, len);
}

static void sort_entries(struct entry *entries, size_t count)
{
	if (count > INSERTION_SORT_MAX) {
		qsort(entries, count, sizeof(*entries), compare_entries);
		return;
	}
	for (size_t i = 1; i < count; i++) {
		struct entry entry = entries[i];
		size_t at = i;

		for (; at && compare_entries(&entry, &entries[at - 1]) < 0; at--)
			entries[at] = entries[at - 1];
		entries[at] = entry;
	}
}

static void add_entries(struct sorter *sorter, uint32_t node, uint32_t name)
{
	struct str text = strtab_get(&sorter->profile->names, name);

	if (profile_stack_at(sorter->profile, node))
		vec_push(&sorter->entries, (struct entry){ text, node, false });
	if (sorter->below[node])
		vec_push(&sorter->entries, (struct entry){ text, node, true });
}

/* These two take the next line's place, and return the one after theirs. */
static inline uint32_t place_own_line(struct sorter *sorter, uint32_t node, uint32_t place)
{
	const struct stack *stack = profile_stack_at(sorter->profile, node);

	if (stack)
		sorter->order[place++] = (uint32_t)(stack - sorter->profile->stacks.items);
	return place;
}

static inline uint32_t place_subtree(struct sorter *sorter, uint32_t node, uint32_t place)
{
	uint32_t count = sorter->below[node];

	sorter->below[node] = place;
	return place + count;
}

/* A name is two reads away, and so is fetched in two steps. */
static void fetch_ahead(const struct sorter *sorter, size_t index)
{
	const struct profile *profile = sorter->profile;

	if (index + 2 * FETCH_AHEAD >= sorter->branches.count)
		return;

	const struct branch *near = &sorter->branches.items[index + FETCH_AHEAD];
	const struct branch *far = near + FETCH_AHEAD;

	fetch_memory(&sorter->below[far->node]);
	profile_fetch_stack_at(profile, far->node);
	strtab_fetch_place(&profile->names, far->name);
	strtab_fetch_place(&profile->names, tree_name(&profile->tree, far->parent + 1));
	fetch_memory(strtab_get(&profile->names, near->name).ptr);
	fetch_memory(profile_name(profile, near->parent + 1).ptr);
}

/* For a parent whose branches start at that index. Returns the index after them. */
static size_t place_children(struct sorter *sorter, uint32_t parent, size_t index)
{
	const struct tree *tree = &sorter->profile->tree;
	const struct branch *branches = sorter->branches.items;
	uint32_t place = sorter->below[parent];

	sorter->entries.count = 0;
	if (tree_parent(tree, parent + 1) == parent)
		add_entries(sorter, parent + 1, tree_name(tree, parent + 1));
	for (; index < sorter->branches.count && branches[index].parent == parent; index++) {
		fetch_ahead(sorter, index);
		add_entries(sorter, branches[index].node, branches[index].name);
	}
	sort_entries(sorter->entries.items, sorter->entries.count);
	vec_foreach (entry, &sorter->entries)
		place = entry->is_subtree ? place_subtree(sorter, entry->node, place)
					  : place_own_line(sorter, entry->node, place);
	return index;
}

static void place_lines(struct sorter *sorter)
{
	const struct tree *tree = &sorter->profile->tree;
	size_t index = 0;

	sorter->below[TREE_ROOT] = 0;
	for (uint32_t node = 0; node + 1 < tree_count(tree); node++) {
		if (index < sorter->branches.count && sorter->branches.items[index].parent == node)
			index = place_children(sorter, node, index);
		else if (tree_parent(tree, node + 1) == node)
			place_subtree(sorter, node + 1,
				      place_own_line(sorter, node + 1, sorter->below[node]));
	}
}

uint32_t *stack_order(const struct profile *profile)
{
	struct sorter sorter = {
		.profile = profile,
		.below = xcalloc(tree_count(&profile->tree), sizeof(*sorter.below)),
		.order = xcalloc(profile->stacks.count, sizeof(*sorter.order)),
	};

	count_lines(&sorter);
	radix_sort(&sorter.branches, parent);
	place_lines(&sorter);
	free(sorter.below);
	vec_deinit(&sorter.branches);
	vec_deinit(&sorter.entries);
	return sorter.order;
}
