#include "lib/profile/outline.h"

struct builder {
	struct outline *outline;
	const struct profile *profile;
	const struct weight *totals;
	uint32_t *name_places; /* for each of the profile's names, 1 + its index in ours, or 0 */
	uint32_t depth;        /* of the last step's stack */
	uint32_t added;        /* frames since that step */
};

/* Either a node to enter, or the stack that ends there. */
struct visit {
	uint32_t node : 31;
	uint32_t is_stack : 1;
	uint32_t depth;
};

typedef VEC(struct visit) visit_list;

static inline void add_frame(struct builder *builder, uint32_t node)
{
	struct outline *outline = builder->outline;
	uint32_t *place = &builder->name_places[tree_name(&builder->profile->tree, node)];

	if (!*place) {
		vec_push(&outline->names, profile_name(builder->profile, node));
		*place = (uint32_t)outline->names.count;
	}
	vec_push(&outline->frames, *place - 1);
	builder->added++;
}

static void add_step(struct builder *builder, const struct stack *stack, uint32_t depth)
{
	uint32_t kept = depth - builder->added;

	vec_push(&builder->outline->steps,
		 (struct outline_step){ builder->depth - kept, builder->added, stack });
	builder->depth = depth;
	builder->added = 0;
}

static void walk_in_time_order(struct builder *builder)
{
	const struct tree *tree = &builder->profile->tree;
	uint32_t *depths = tree_depths(tree);
	VEC(uint32_t) fresh = { 0 };
	uint32_t previous = TREE_ROOT;

	vec_foreach (stack, &builder->profile->stacks) {
		/* Of two nodes, the one with the higher id cannot be the other's ancestor. */
		for (uint32_t node = stack->node; node != previous;) {
			if (node > previous) {
				vec_push(&fresh, node);
				node = tree_parent(tree, node);
			} else {
				previous = tree_parent(tree, previous);
			}
		}
		for (; fresh.count; fresh.count--)
			add_frame(builder, vec_last(&fresh));
		add_step(builder, stack, depths[stack->node]);
		previous = stack->node;
	}
	vec_deinit(&fresh);
	free(depths);
}

static bool *find_used_nodes(const struct profile *profile)
{
	bool *used = xcalloc(tree_count(&profile->tree), sizeof(*used));

	vec_foreach (stack, &profile->stacks)
		used[stack->node] = true;
	for (uint32_t node = tree_count(&profile->tree) - 1; node > 0; node--)
		used[tree_parent(&profile->tree, node)] |= used[node];
	return used;
}

static int compare_last_first(const void *left, const void *right, void *context)
{
	const struct builder *builder = context;
	uint32_t a = ((const struct visit *)left)->node, b = ((const struct visit *)right)->node;
	int order = builder->totals ? weight_compare(builder->totals[a], builder->totals[b]) : 0;

	if (order)
		return order;
	return str_compare(profile_name(builder->profile, b), profile_name(builder->profile, a));
}

/* Sorted input, as filters write it, brings most siblings in order. */
static void sort_last_first(struct builder *builder, struct visit *visits, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		if (compare_last_first(&visits[i - 1], &visits[i], builder) > 0) {
			qsort_r(visits, count, sizeof(*visits), compare_last_first, builder);
			return;
		}
	}
}

static void push_children(struct builder *builder, const struct tree_children *children,
			  const bool *used, struct visit parent, visit_list *pending)
{
	size_t start = pending->count;

	for (uint32_t i = children->first[parent.node + 1]; i-- > children->first[parent.node];) {
		if (used[children->nodes[i]])
			vec_push(pending,
				 (struct visit){ children->nodes[i], false, parent.depth + 1 });
	}
	if (pending->count > start + 1)
		sort_last_first(builder, pending->items + start, pending->count - start);
}

/* Most nodes have one child and no stack. Adds the frames down to the first that is not such. */
static struct visit add_chain(struct builder *builder, const struct tree_children *children,
			      struct visit visit)
{
	uint32_t node = visit.node, depth = visit.depth;

	add_frame(builder, node);
	for (; children->first[node + 1] - children->first[node] == 1 &&
	       !profile_stack_at(builder->profile, node);
	     depth++) {
		node = children->nodes[children->first[node]];
		add_frame(builder, node);
	}
	return (struct visit){ node, false, depth };
}

static void walk_depth_first(struct builder *builder)
{
	const struct profile *profile = builder->profile;
	bool *used = find_used_nodes(profile);
	struct tree_children children;
	visit_list pending = { 0 }; /* the next one last */

	vec_reserve(&builder->outline->frames, tree_count(&profile->tree));
	tree_children_init(&children, &profile->tree);
	push_children(builder, &children, used, (struct visit){ .node = TREE_ROOT }, &pending);
	while (pending.count) {
		struct visit visit = pending.items[--pending.count];

		if (visit.is_stack) {
			add_step(builder, profile_stack_at(profile, visit.node), visit.depth);
			continue;
		}
		visit = add_chain(builder, &children, visit);
		if (profile_stack_at(profile, visit.node))
			vec_push(&pending, (struct visit){ visit.node, true, visit.depth });
		push_children(builder, &children, used, visit, &pending);
	}
	tree_children_deinit(&children);
	vec_deinit(&pending);
	free(used);
}

void outline_init(struct outline *outline, const struct profile *profile,
		  const struct weight *totals)
{
	struct builder builder = {
		.outline = outline,
		.profile = profile,
		.totals = totals,
		.name_places = xcalloc(strtab_count(&profile->names), sizeof(uint32_t)),
	};

	*outline = (struct outline){ 0 };
	vec_reserve(&outline->steps, profile->stacks.count);
	if (profile->time_order)
		walk_in_time_order(&builder);
	else
		walk_depth_first(&builder);
	free(builder.name_places);
}

void outline_deinit(struct outline *outline)
{
	vec_deinit(&outline->steps);
	vec_deinit(&outline->frames);
	vec_deinit(&outline->names);
}
