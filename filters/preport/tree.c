/* The call tree of groups, in which the frames of one function on different lines are one row. */
#include "filters/preport/report.h"
#include "lib/names/frame.h"

#define GAP_NAME "(callers unknown)"

struct builder {
	const struct costs *costs;
	enum sort_key sort;
	/* Its names are groups, and past those, the names of frames that are no group. */
	struct tree tree;
	/* For each of its nodes. Only a differential has the last two. */
	struct cost *cost_at, *before_at;
	struct weight *rank_at; /* the largest change of a total here or below */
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

/* The cost of each of the builder's nodes. The caller frees the array. */
static struct cost *weigh(const struct builder *builder, const struct costs *costs,
			  const uint32_t *node_map)
{
	const struct tree *frames = &costs->profile->tree;
	struct cost *cost_at = xcalloc(tree_count(&builder->tree), sizeof(*cost_at));

	for (uint32_t node = 1; node < tree_count(frames); node++) {
		struct cost *cost = &cost_at[node_map[node]];

		if (node_map[node] != node_map[tree_parent(frames, node)])
			weight_add(&cost->total, costs->cost_at[node].total);
		if (costs->group_at[node] != GROUP_NONE || costs->is_comm[node])
			weight_add(&cost->self, costs->cost_at[node].self);
	}
	return cost_at;
}

/* A caller is still shown when the changes of its callees cancel out. */
static void rank_changes(struct builder *builder)
{
	struct weight *rank_at = xcalloc(tree_count(&builder->tree), sizeof(*rank_at));

	for (uint32_t node = tree_count(&builder->tree) - 1; node > 0; node--) {
		struct weight *above = &rank_at[tree_parent(&builder->tree, node)];
		struct weight own =
			change_size((struct change){ .before = builder->before_at[node].total,
						     .after = builder->cost_at[node].total });

		if (weight_compare(own, rank_at[node]) > 0)
			rank_at[node] = own;
		if (weight_compare(rank_at[node], *above) > 0)
			*above = rank_at[node];
	}
	builder->rank_at = rank_at;
}

static void build(struct builder *builder, const struct report *report)
{
	const struct costs *costs = builder->costs;
	const struct tree *frames = &costs->profile->tree;
	uint32_t *node_map = xcalloc(tree_count(frames), sizeof(*node_map));

	tree_init(&builder->tree);
	for (uint32_t node = 1; node < tree_count(frames); node++) {
		uint32_t under = node_map[tree_parent(frames, node)];

		node_map[node] = weight_is_zero(costs->cost_at[node].total)
					 ? under
					 : place(builder, node, under);
	}
	builder->cost_at = weigh(builder, report->costs, node_map);
	if (report->changes) {
		builder->before_at = weigh(builder, &report->changes->sides[SIDE_BEFORE], node_map);
		rank_changes(builder);
	}
	free(node_map);
}

static struct row named_row(const struct costs *costs, uint32_t id, struct cost cost)
{
	if (id < costs->groups.count)
		return row_of_group(&costs->groups.items[id], cost);

	struct str name = strtab_get(&costs->profile->names, id - (uint32_t)costs->groups.count);
	if (frame_is_marker(name))
		return (struct row){ ROLE_GAP, STR(GAP_NAME), STR(GAP_NAME),
				     STR(""),  .cost = cost,  .rank = cost };
	return (struct row){ ROLE_COMM, name, name, STR(""), .cost = cost, .rank = cost };
}

static struct weight rank_at(const struct builder *builder, uint32_t node)
{
	return builder->rank_at ? builder->rank_at[node] : builder->cost_at[node].total;
}

static struct row row_at(const struct builder *builder, uint32_t node)
{
	struct cost cost = builder->cost_at[node];
	struct row row = named_row(builder->costs, tree_name(&builder->tree, node), cost);

	if (builder->before_at)
		row_set_sides(
			&row,
			(struct cost[]){
				[SIDE_AFTER] = cost, [SIDE_BEFORE] = builder->before_at[node] });
	row.rank.total = rank_at(builder, node);
	return row;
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
			if (weight_compare(rank_at(builder, children.nodes[i]), least) >= 0)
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
	int order = weight_compare(b->rank.total, a->rank.total);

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
	struct builder builder = { .costs = report_shape(report), .sort = choice->sort };

	build(&builder, report);
	add_rows(report, &builder, report_least(report, choice));
	if (report->rows.count > choice->top)
		keep_heaviest(report, choice->top);
	report->left_out = tree_count(&builder.tree) - 1 - report->rows.count;
	tree_deinit(&builder.tree);
	free(builder.cost_at);
	free(builder.before_at);
	free(builder.rank_at);
}
