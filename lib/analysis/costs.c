#include "lib/analysis/costs.h"

#include "lib/base/diag.h"
#include "lib/names/frame.h"
#include "lib/profile/comm.h"

#define FETCH_AHEAD 16

static bool is_group(uint32_t group)
{
	return group < GROUP_UNSEEN;
}

static uint32_t intern_group(struct costs *costs, struct str key, size_t module_len, uint32_t frame)
{
	uint32_t id = strtab_intern(&costs->keys, key);

	key = strtab_get(&costs->keys, id);
	if (id == costs->groups.count)
		vec_push(&costs->groups,
			 (struct group){ .key = key,
					 .name = str_skip(key, module_len + (module_len > 0)),
					 .module = str_take(key, module_len),
					 .frame = frame });
	return id;
}

/* The key of a frame, which is empty if it has none. */
static struct str key_of(enum grouping grouping, struct str frame, const struct frame_parts *parts)
{
	switch (grouping) {
	case BY_MODULE:
		return parts->module;
	case BY_FILE:
		return parts->file;
	case BY_LINE:
		return parts->file.len ? str_between(parts->file.ptr, str_end(frame)) : STR("");
	case BY_FUNCTION:
		return str_between(frame.ptr, str_end(parts->name));
	case BY_COMM:
		break;
	}
	return frame;
}

/*
 * The kernel's read() is not the program's, so it keeps its mark if both are there. An inlined
 * frame cannot say whose it is, and proves nothing.
 */
static void find_user_functions(const struct costs *costs, const bool *is_used,
				struct strtab *found)
{
	const struct strtab *names = &costs->profile->names;

	for (uint32_t name = 0; name < strtab_count(names); name++) {
		struct str frame = strtab_get(names, name);
		struct frame_parts parts = frame_split(frame);

		if (is_used[name] && parts.mark != MARK_KERNEL && parts.mark != MARK_INLINED &&
		    parts.mark != MARK_WAKER)
			strtab_intern(found, key_of(BY_FUNCTION, frame, &parts));
	}
}

static uint32_t group_of_name(struct costs *costs, uint32_t name,
			      const struct strtab *user_functions)
{
	struct str frame = strtab_get(&costs->profile->names, name);
	struct frame_parts parts = frame_split(frame);
	struct str key = key_of(costs->grouping, frame, &parts);

	if (frame_is_marker(frame) && !frame_is_time_gap(frame))
		return GROUP_UNSEEN;
	if (!key.len)
		return GROUP_NONE;
	if (parts.mark == MARK_KERNEL && strtab_find(user_functions, key) != STRTAB_NONE)
		key.len += strlen("_[k]");
	return intern_group(costs, key, costs->grouping == BY_FUNCTION ? parts.module.len : 0,
			    name);
}

static void group_frames(struct costs *costs)
{
	const struct tree *tree = &costs->profile->tree;
	uint32_t name_count = strtab_count(&costs->profile->names);
	uint32_t *group_of = xcalloc(name_count, sizeof(*group_of));
	bool *is_used = xcalloc(name_count, sizeof(*is_used));
	struct strtab user_functions = { 0 };
	bool has_kernel = false;

	for (uint32_t node = 1; node < tree_count(tree); node++)
		is_used[tree_name(tree, node)] |=
			!costs->is_comm[node] && !weight_is_zero(costs->cost_at[node].total);
	for (uint32_t name = 0; name < name_count && !has_kernel; name++)
		has_kernel =
			frame_split(strtab_get(&costs->profile->names, name)).mark == MARK_KERNEL;
	if (has_kernel && costs->grouping == BY_FUNCTION)
		find_user_functions(costs, is_used, &user_functions);
	for (uint32_t name = 0; name < name_count; name++)
		group_of[name] =
			is_used[name] ? group_of_name(costs, name, &user_functions) : GROUP_NONE;
	for (uint32_t node = 1; node < tree_count(tree); node++)
		costs->group_at[node] =
			costs->is_comm[node] ? GROUP_NONE : group_of[tree_name(tree, node)];
	strtab_deinit(&user_functions);
	free(is_used);
	free(group_of);
}

/* Where no comm is known, the root is the nearest thing to one. */
static void group_comms(struct costs *costs)
{
	const struct profile *profile = costs->profile;

	for (uint32_t node = 1; node < tree_count(&profile->tree); node++) {
		uint32_t parent = tree_parent(&profile->tree, node);
		struct str name = profile_name(profile, node);

		costs->group_at[node] = GROUP_UNSEEN;
		if (costs->is_comm[node] && parent != TREE_ROOT)
			costs->group_at[parent] = GROUP_UNSEEN;
		if ((costs->is_comm[node] || parent == TREE_ROOT) && !frame_is_marker(name))
			costs->group_at[node] =
				intern_group(costs, name, 0, tree_name(&profile->tree, node));
	}
}

/* No sum here or below can overflow, because each is a part of the profile's. */
static void find_selves(struct costs *costs)
{
	const struct tree *tree = &costs->profile->tree;

	vec_foreach (stack, &costs->profile->stacks)
		weight_add(&costs->cost_at[stack->node].self, stack->weight);
	for (uint32_t node = tree_count(tree) - 1; node > 0; node--) {
		struct weight *self = &costs->cost_at[node].self;

		if (costs->group_at[node] == GROUP_UNSEEN) {
			weight_add(&costs->cost_at[tree_parent(tree, node)].self, *self);
			*self = weight_of(0);
		} else if (costs->group_at[node] == GROUP_NONE) {
			weight_add(&costs->ungrouped, *self);
		}
	}
	weight_add(&costs->ungrouped, costs->cost_at[TREE_ROOT].self);
}

struct cost *costs_sum_by(const struct costs *costs, const uint32_t *key_at, size_t key_count)
{
	uint32_t count = tree_count(&costs->profile->tree);
	struct cost *sums = xcalloc(key_count, sizeof(*sums));
	/* For each key, the end of the visits that its total holds already. */
	uint32_t *counted_to = xcalloc(key_count, sizeof(*counted_to));

	for (uint32_t i = 1; i < count; i++) {
		uint32_t node = costs->visits[i].node, key = key_at[node];

		if (i + FETCH_AHEAD < count) {
			fetch_memory(&key_at[costs->visits[i + FETCH_AHEAD].node]);
			fetch_memory(&costs->cost_at[costs->visits[i + FETCH_AHEAD].node]);
		}
		if (!is_group(key))
			continue;
		weight_add(&sums[key].self, costs->cost_at[node].self);
		if (i >= counted_to[key]) {
			weight_add(&sums[key].total, costs->cost_at[node].total);
			counted_to[key] = costs->visits[i].end;
		}
	}
	free(counted_to);
	return sums;
}

/* Several functions can share a line, and the one to blame is the one with the cost. */
static void choose_costliest_frames(struct costs *costs)
{
	const struct tree *tree = &costs->profile->tree;
	const struct strtab *names = &costs->profile->names;
	uint32_t *name_at = xcalloc(tree_count(tree), sizeof(*name_at));

	for (uint32_t node = 1; node < tree_count(tree); node++)
		name_at[node] =
			is_group(costs->group_at[node]) ? tree_name(tree, node) : GROUP_NONE;

	struct cost *sums = costs_sum_by(costs, name_at, strtab_count(names));
	for (uint32_t node = 1; node < tree_count(tree); node++) {
		uint32_t name = name_at[node];

		if (!is_group(name))
			continue;

		uint32_t *frame = &costs->groups.items[costs->group_at[node]].frame;
		int order = cost_compare_self(sums[name], sums[*frame]);
		if (order < 0 ||
		    (order == 0 && name != *frame &&
		     str_compare(strtab_get(names, name), strtab_get(names, *frame)) < 0))
			*frame = name;
	}
	free(sums);
	free(name_at);
}

int costs_init(struct costs *costs, const struct profile *profile, enum grouping grouping,
	       struct error *err)
{
	uint32_t count = tree_count(&profile->tree);
	struct weight *totals = profile_totals(profile, SIDE_AFTER, err);

	*costs = (struct costs){ .profile = profile, .grouping = grouping };
	if (!totals)
		return -1;
	overview_init(&costs->overview, profile, totals[TREE_ROOT], NULL);
	costs->is_comm = comm_find_nodes(profile);
	costs->cost_at = xcalloc(count, sizeof(*costs->cost_at));
	for (uint32_t node = 0; node < count; node++)
		costs->cost_at[node].total = totals[node];
	free(totals);
	if (weight_is_zero(costs->overview.sum))
		return error_set(err, "every stack's weight%s is 0, so nothing has a cost",
				 profile->differential ? " AFTER" : "");

	costs->group_at = xcalloc(count, sizeof(*costs->group_at));
	costs->group_at[TREE_ROOT] = GROUP_NONE;
	if (grouping == BY_COMM)
		group_comms(costs);
	else
		group_frames(costs);
	find_selves(costs);
	costs->visits = tree_depth_first(&profile->tree);

	struct cost *sums = costs_sum_by(costs, costs->group_at, costs->groups.count);
	for (size_t i = 0; i < costs->groups.count; i++)
		costs->groups.items[i].cost = sums[i];
	free(sums);
	if (grouping == BY_LINE)
		choose_costliest_frames(costs);
	return 0;
}

void costs_deinit(struct costs *costs)
{
	overview_deinit(&costs->overview);
	vec_deinit(&costs->groups);
	free(costs->group_at);
	free(costs->cost_at);
	free(costs->is_comm);
	free(costs->visits);
	strtab_deinit(&costs->keys);
}

struct costs costs_of_part(const struct costs *whole, const struct overview *part)
{
	const struct tree *tree = &whole->profile->tree;
	struct costs costs = *whole;

	costs.profile = part->profile;
	costs.overview = *part;
	costs.ungrouped = weight_of(0);
	costs.cost_at = xcalloc(tree_count(tree), sizeof(*costs.cost_at));
	vec_foreach (stack, &part->profile->stacks)
		weight_add(&costs.cost_at[stack->node].total, stack->weight);
	for (uint32_t node = tree_count(tree) - 1; node > 0; node--)
		weight_add(&costs.cost_at[tree_parent(tree, node)].total,
			   costs.cost_at[node].total);
	find_selves(&costs);
	return costs;
}

int cost_compare_self(struct cost a, struct cost b)
{
	int order = weight_compare(b.self, a.self);

	return order ? order : weight_compare(b.total, a.total);
}

int cost_compare_total(struct cost a, struct cost b)
{
	int order = weight_compare(b.total, a.total);

	return order ? order : weight_compare(b.self, a.self);
}

bool *costs_select(const struct costs *costs, const struct pattern_set *set, const char *option)
{
	const struct profile *profile = costs->profile;
	bool *is_selected = xcalloc(costs->groups.count, sizeof(*is_selected));

	vec_foreach (pattern, &set->patterns) {
		bool *is_tried = xcalloc(strtab_count(&profile->names), sizeof(*is_tried));
		bool any = false;

		for (uint32_t node = 1; node < tree_count(&profile->tree); node++) {
			uint32_t name = tree_name(&profile->tree, node),
				 group = costs->group_at[node];

			if (!is_group(group) || is_tried[name])
				continue;
			is_tried[name] = true;
			if (pattern_matches_frame(*pattern, profile_name(profile, node)))
				any = is_selected[group] = true;
		}
		if (!any)
			diag_warn("%s '%s' matches no function; preport lists them", option,
				  (*pattern)->text);
		free(is_tried);
	}
	return is_selected;
}

static void note_share(struct buf *lines, double share, const char *what)
{
	if (share <= 0)
		return;
	units_add_share(lines, share);
	buf_printf(lines, " of the weight %s\n", what);
}

void costs_add_remarks(struct buf *lines, const struct costs *costs)
{
	static const char *const ungrouped[] = {
		[BY_FUNCTION] = "is in no known function",
		[BY_MODULE] = "ends in frames with no module",
		[BY_FILE] = "ends in frames with no source position",
		[BY_LINE] = "ends in frames with no source position",
		[BY_COMM] = "has no comm",
	};
	const struct overview *overview = &costs->overview;

	note_share(lines, overview_marked_share(overview, STR(MARKER_OFF_CPU)),
		   "is off-CPU, and counts as the self of what waited");
	note_share(lines, overview_share(overview, costs->ungrouped), ungrouped[costs->grouping]);
}

void costs_add_notes(struct buf *lines, const struct costs *costs)
{
	if (costs->profile->differential)
		buf_add(lines, STR("only the AFTER weights of a differential are counted\n"));
	overview_add_caveats(lines, &costs->overview);
	costs_add_remarks(lines, costs);
}
