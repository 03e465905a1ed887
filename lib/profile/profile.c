#include "lib/profile/profile.h"

#include "lib/profile/frame_kinds.h"

void profile_init(struct profile *profile)
{
	*profile = (struct profile){ 0 };
	tree_init(&profile->tree);
}

void profile_deinit(struct profile *profile)
{
	strtab_deinit(&profile->names);
	tree_deinit(&profile->tree);
	vec_deinit(&profile->stacks);
	vec_deinit(&profile->stack_at);
	meta_deinit(&profile->meta);
	timeline_deinit(&profile->timeline);
}

static struct stack *find_equal(struct profile *profile, uint32_t node)
{
	if (!profile->time_order)
		return (struct stack *)profile_stack_at(profile, node);
	if (profile->stacks.count && vec_last(&profile->stacks).node == node)
		return &vec_last(&profile->stacks);
	return NULL;
}

int profile_add(struct profile *profile, struct stack stack, struct error *err)
{
	struct stack *equal = find_equal(profile, stack.node);

	if (equal) {
		if (!weight_add(&equal->weight, stack.weight) ||
		    !weight_add(&equal->before, stack.before))
			return error_set(err, WEIGHT_OVERFLOW_TEXT);
		return 0;
	}
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it takes count + 1 to wrap to 0 */
	vec_push(&profile->stacks, stack);
	if (!profile->time_order) {
		vec_extend(&profile->stack_at, (size_t)stack.node + 1);
		profile->stack_at.items[stack.node] = (uint32_t)profile->stacks.count;
	}
	return 0;
}

/* Adds the stacks again, in place: the list that is written never overtakes the one read. */
static int add_again(struct profile *profile, const uint32_t *node_map, struct error *err)
{
	size_t count = profile->stacks.count;

	profile->stacks.count = 0;
	profile->stack_at.count = 0;
	for (size_t i = 0; i < count; i++) {
		struct stack stack = profile->stacks.items[i];

		if (node_map)
			stack.node = node_map[stack.node];
		if (stack.node != TREE_NONE && profile_add(profile, stack, err) < 0)
			return -1;
	}
	return 0;
}

int profile_remap(struct profile *profile, struct tree *new_tree, const uint32_t *node_map,
		  struct error *err)
{
	if (new_tree) {
		tree_deinit(&profile->tree);
		profile->tree = *new_tree;
	}
	timeline_remap(&profile->timeline, node_map);
	return add_again(profile, node_map, err);
}

int profile_rename(struct profile *profile, const uint32_t *name_map, struct error *err)
{
	const struct tree *old = &profile->tree;
	uint32_t *node_map = xcalloc(tree_count(old), sizeof(*node_map));
	struct tree renamed;

	frame_kinds_rename(profile, name_map);
	tree_init_like(&renamed, old);
	for (uint32_t node = 1; node < tree_count(old); node++)
		node_map[node] = tree_child(&renamed, node_map[tree_parent(old, node)],
					    name_map[tree_name(old, node)]);

	int status = profile_remap(profile, &renamed, node_map, err);
	free(node_map);
	return status;
}

uint32_t *profile_graft(struct profile *into, const struct profile *from)
{
	uint32_t *name_map = xcalloc(strtab_count(&from->names), sizeof(*name_map));
	uint32_t *node_map = xcalloc(tree_count(&from->tree), sizeof(*node_map));

	for (uint32_t name = 0; name < strtab_count(&from->names); name++)
		name_map[name] = strtab_intern(&into->names, strtab_get(&from->names, name));
	for (uint32_t node = 1; node < tree_count(&from->tree); node++)
		node_map[node] = tree_child(&into->tree, node_map[tree_parent(&from->tree, node)],
					    name_map[tree_name(&from->tree, node)]);
	free(name_map);
	return node_map;
}

bool *profile_used_names(const struct profile *profile)
{
	const struct tree *tree = &profile->tree;
	bool *is_live = xcalloc(tree_count(tree), sizeof(*is_live));
	bool *is_used = xcalloc(strtab_count(&profile->names), sizeof(*is_used));

	vec_foreach (stack, &profile->stacks)
		is_live[stack->node] = true;
	for (uint32_t node = tree_count(tree) - 1; node > 0; node--) {
		is_live[tree_parent(tree, node)] |= is_live[node];
		is_used[tree_name(tree, node)] |= is_live[node];
	}
	free(is_live);
	return is_used;
}

int profile_forget_order(struct profile *profile, struct error *err)
{
	meta_remove(&profile->meta, "order");
	if (!profile->time_order)
		return 0;
	profile->time_order = false;
	return add_again(profile, NULL, err);
}

int profile_add_in_order(struct profile *profile, const struct timeline *timeline,
			 struct error *err)
{
	timed_list samples = { 0 };
	int status = 0;

	vec_foreach (track, &timeline->tracks) {
		track_read(track, TIES_BY_ARRIVAL, &samples);
		for (size_t i = 0; i < samples.count && status == 0; i++)
			status = profile_add(
				profile,
				(struct stack){ .node = samples.items[i].node,
						.weight = weight_of(samples.items[i].weight) },
				err);
	}
	vec_deinit(&samples);
	return status;
}

static int restack(struct profile *profile, struct error *err)
{
	profile->stacks.count = profile->stack_at.count = 0;
	timeline_sort_tracks(&profile->timeline);
	return profile_add_in_order(profile, &profile->timeline, err);
}

int profile_order_by_time(struct profile *profile, struct error *err)
{
	profile->time_order = true;
	if (meta_exists(&profile->meta))
		meta_set_text(&profile->meta, "order", STR("time"));
	return restack(profile, err);
}

int profile_filter_samples(struct profile *profile, timed_filter *keep, const void *context,
			   struct error *err)
{
	timeline_filter(&profile->timeline, keep, context);
	return restack(profile, err);
}

struct weight *profile_totals(const struct profile *profile, enum profile_side side,
			      struct error *err)
{
	const struct tree *tree = &profile->tree;
	struct weight *totals = xcalloc(tree_count(tree), sizeof(*totals));
	bool fits = true;

	vec_foreach (stack, &profile->stacks)
		fits &= weight_add(&totals[stack->node],
				   side == SIDE_BEFORE ? stack->before : stack->weight);
	for (uint32_t node = tree_count(tree) - 1; node > 0; node--)
		fits &= weight_add(&totals[tree_parent(tree, node)], totals[node]);
	if (fits)
		return totals;
	free(totals);
	error_format(err, WEIGHT_OVERFLOW_TEXT);
	return NULL;
}
