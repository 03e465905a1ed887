/* The call tree of groups, in which the frames of one function on different lines are one row. */
#include "filters/preport/report.h"
#include "lib/frame.h"
#include "lib/percent.h"

#define GAP_NAME "(callers unknown)"

struct builder {
	const struct costs *costs;
	enum sort_key sort;
	/* Its names are groups, and past those, the names of frames that are no group. */
	struct tree tree;
	VEC(struct cost) cost_at;
};

/* The node for one of the profile's, given the node for its parent. */
static uint32_t place(struct builder *builder, uint32_t node, uint32_t under)
{
	const struct costs *costs = builder->costs;
	uint32_t group = costs->group_at[node];

	if (group < GROUP_UNSEEN) {
		/* A call within one module or file is not a step down. */
		bool stays =
			costs->grouping != BY_FUNCTION && tree_name(&builder->tree, under) == group;

		return stays ? under : tree_child(&builder->tree, under, group);
	}
	if (costs->is_comm[node] ||
	    (costs->grouping != BY_COMM &&
	     str_equal(profile_name(costs->profile, node), STR(MARKER_TRUNCATED))))
		return tree_child(&builder->tree, under,
				  (uint32_t)costs->groups.count +
					  tree_name(&costs->profile->tree, node));
	return under;
}

static void build(struct builder *builder)
{
	const struct costs *costs = builder->costs;
	const struct tree *frames = &costs->profile->tree;
	uint32_t *node_map = xcalloc(tree_count(frames), sizeof(*node_map));

	tree_init(&builder->tree);
	vec_push(&builder->cost_at, (struct cost){ 0 });
	for (uint32_t node = 1; node < tree_count(frames); node++) {
		uint32_t under = node_map[tree_parent(frames, node)];

		node_map[node] = weight_is_zero(costs->cost_at[node].total)
					 ? under
					 : place(builder, node, under);
		vec_extend(&builder->cost_at, tree_count(&builder->tree));

		struct cost *cost = &builder->cost_at.items[node_map[node]];
		if (node_map[node] != under)
			weight_add(&cost->total, costs->cost_at[node].total);
		if (costs->group_at[node] != GROUP_NONE || costs->is_comm[node])
			weight_add(&cost->self, costs->cost_at[node].self);
	}
	free(node_map);
}

static struct row row_at(const struct builder *builder, uint32_t node)
{
	const struct costs *costs = builder->costs;
	uint32_t id = tree_name(&builder->tree, node);
	struct cost cost = builder->cost_at.items[node];

	if (id < costs->groups.count)
		return row_of_group(&costs->groups.items[id], cost);

	struct str name = strtab_get(&costs->profile->names, id - (uint32_t)costs->groups.count);
	if (frame_is_marker(name))
		return (struct row){ ROLE_GAP, STR(GAP_NAME), STR(GAP_NAME), STR(""),
				     .cost = cost };
	return (struct row){ ROLE_COMM, name, name, STR(""), .cost = cost };
}

static int compare_backwards(const void *left, const void *right, void *context)
{
	const struct builder *builder = context;
	struct row a = row_at(builder, *(const uint32_t *)left),
		   b = row_at(builder, *(const uint32_t *)right);
	int order = row_compare(&b, &a, builder->sort);

	return order ? order : (int)b.role - (int)a.role;
}

/* Lists, depth first, the nodes that reach the least total. */
static void add_rows(struct report *report, struct builder *builder, struct weight least)
{
	uint32_t *depths = tree_depths(&builder->tree);
	struct tree_children children;
	VEC(uint32_t) pending = { 0 };

	tree_children_init(&children, &builder->tree);
	vec_push(&pending, TREE_ROOT);
	while (pending.count) {
		uint32_t node = pending.items[--pending.count];
		size_t start = pending.count;

		if (node != TREE_ROOT) {
			vec_push(&report->rows, row_at(builder, node));
			vec_last(&report->rows).depth = depths[node] - 1;
		}
		for (uint32_t i = children.first[node]; i < children.first[node + 1]; i++) {
			if (weight_compare(builder->cost_at.items[children.nodes[i]].total,
					   least) >= 0)
				vec_push(&pending, children.nodes[i]);
		}
		qsort_r(pending.items + start, pending.count - start, sizeof(uint32_t),
			compare_backwards, builder);
	}
	vec_deinit(&pending);
	tree_children_deinit(&children);
	free(depths);
}

/* Heavier first, and of equals the shallower, so that no row precedes its parent. */
static int compare_places(const void *left, const void *right, void *rows)
{
	size_t a_place = *(const size_t *)left, b_place = *(const size_t *)right;
	const struct row *a = (const struct row *)rows + a_place,
			 *b = (const struct row *)rows + b_place;
	int order = weight_compare(b->cost.total, a->cost.total);

	if (!order && a->depth != b->depth)
		order = a->depth < b->depth ? -1 : 1;
	return order ? order : (a_place > b_place) - (a_place < b_place);
}

static void keep_heaviest(struct report *report, size_t top)
{
	size_t count = report->rows.count;
	size_t *places = xcalloc(count, sizeof(*places));
	bool *is_kept = xcalloc(count, sizeof(*is_kept));

	for (size_t i = 0; i < count; i++)
		places[i] = i;
	qsort_r(places, count, sizeof(*places), compare_places, report->rows.items);
	for (size_t i = 0; i < top; i++)
		is_kept[places[i]] = true;
	report->rows.count = 0;
	for (size_t i = 0; i < count; i++) {
		if (is_kept[i])
			report->rows.items[report->rows.count++] = report->rows.items[i];
	}
	free(is_kept);
	free(places);
}

void report_add_tree(struct report *report, const struct choice *choice)
{
	struct builder builder = { .costs = report->costs, .sort = choice->sort };

	build(&builder);
	add_rows(report, &builder, percent_of(report->costs->overview.sum, choice->threshold));
	if (report->rows.count > choice->top)
		keep_heaviest(report, choice->top);
	report->left_out = tree_count(&builder.tree) - 1 - report->rows.count;
	tree_deinit(&builder.tree);
	vec_deinit(&builder.cost_at);
}
