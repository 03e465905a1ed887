#include <math.h>

#include "filters/pcallgraph/graph.h"
#include "lib/profile/percent.h"

/* What a function's own weight counts for, against weight that only passes through it. */
#define SELF_WORTH 4
#define PASSING_WORTH 0.01
/* A light edge is dropped once there are this many for each node, unless its callee needs it. */
#define EDGES_PER_NODE 1.4
#define EDGES_ALWAYS_DRAWN 40

struct ranking {
	const struct group *groups;
	double *scores;
};

static int compare_groups(const struct group *a, const struct group *b)
{
	int order = cost_compare_total(a->cost, b->cost);

	return order ? order : str_compare(a->key, b->key);
}

static int compare_by_cost(const void *a, const void *b, void *context)
{
	const struct group *groups = context;

	return compare_groups(&groups[*(const uint32_t *)a], &groups[*(const uint32_t *)b]);
}

static int compare_by_score(const void *left, const void *right, void *context)
{
	const struct ranking *ranking = context;
	double a = ranking->scores[*(const uint32_t *)left],
	       b = ranking->scores[*(const uint32_t *)right];

	if (a != b)
		return a > b ? -1 : 1;
	return compare_by_cost(left, right, (void *)ranking->groups);
}

/*
 * A function says most where time is spent, or where paths part or meet. A link in a chain says
 * little however heavy it is, so weight counts as far as it avoids the heaviest call in and out.
 */
static double *score_groups(const struct costs *costs)
{
	size_t count = costs->groups.count;
	double *scores = xcalloc(count, sizeof(*scores));
	double *most_in = xcalloc(count, sizeof(*most_in)),
	       *most_out = xcalloc(count, sizeof(*most_out));
	call_list calls = { 0 };

	calls_find(&calls, costs, NULL);
	vec_foreach (call, &calls) {
		double weight =
			call->caller == call->callee ? 0 : weight_to_double(call->cost.total);

		most_in[call->callee] = fmax(most_in[call->callee], weight);
		most_out[call->caller] = fmax(most_out[call->caller], weight);
	}
	for (size_t i = 0; i < count; i++) {
		double self = weight_to_double(costs->groups.items[i].cost.self);
		double total = weight_to_double(costs->groups.items[i].cost.total);
		double parting = fmax(total - self - most_out[i], 0), meeting = total - most_in[i];

		scores[i] = SELF_WORTH * self + parting + meeting / 2 + PASSING_WORTH * total;
	}
	vec_deinit(&calls);
	free(most_in);
	free(most_out);
	return scores;
}

static void choose_nodes(struct graph *graph, const struct limits *limits)
{
	const struct costs *costs = graph->costs;
	struct weight least = percent_of(costs->overview.sum, limits->node_threshold);

	vec_reserve(&graph->nodes, costs->groups.count + 1);
	for (uint32_t i = 0; i < costs->groups.count; i++) {
		if (weight_compare(costs->groups.items[i].cost.total, least) >= 0)
			vec_push(&graph->nodes, i);
	}
	if (graph->nodes.count > limits->max_nodes) {
		struct ranking ranking = { costs->groups.items, score_groups(costs) };

		qsort_r(graph->nodes.items, graph->nodes.count, sizeof(uint32_t), compare_by_score,
			&ranking);
		graph->nodes.count = limits->max_nodes;
		free(ranking.scores);
	}
	qsort_r(graph->nodes.items, graph->nodes.count, sizeof(uint32_t), compare_by_cost,
		costs->groups.items);
}

static int compare_edges(const void *left, const void *right, void *context)
{
	const struct call *a = left, *b = right;
	const uint32_t *place_of = context;
	int order = weight_compare(b->cost.total, a->cost.total);

	if (order)
		return order;
	if (a->caller != b->caller)
		return place_of[a->caller] < place_of[b->caller] ? -1 : 1;
	return place_of[a->callee] < place_of[b->callee] ? -1 : 1;
}

/* Marks each node's heaviest edge from another, without which it would float. Returns how many. */
static size_t mark_needed(const struct graph *graph, bool *is_needed)
{
	bool *is_reached = xcalloc(graph->costs->groups.count, sizeof(*is_reached));
	size_t count = 0;

	vec_foreach (edge, &graph->edges) {
		if (edge->caller == edge->callee || is_reached[edge->callee])
			continue;
		is_needed[edge - graph->edges.items] = is_reached[edge->callee] = true;
		count++;
	}
	free(is_reached);
	return count;
}

static void drop_light_edges(struct graph *graph, const struct limits *limits)
{
	struct weight least = percent_of(graph->costs->overview.sum, limits->edge_threshold);
	size_t count = graph->edges.count;
	bool *is_needed = xcalloc(count, sizeof(*is_needed));
	size_t room = SIZE_MAX, needed = mark_needed(graph, is_needed);

	if (limits->caps_edges)
		room = (size_t)fmax(EDGES_PER_NODE * (double)graph->nodes.count,
				    EDGES_ALWAYS_DRAWN) -
		       needed;
	graph->edges.count = 0;
	for (size_t i = 0; i < count; i++) {
		struct call edge = graph->edges.items[i];
		bool is_heavy = weight_compare(edge.cost.total, least) >= 0;

		/* Recursion through functions that are not drawn would put a loop on most boxes. */
		if (edge.caller == edge.callee && !weight_is_zero(edge.indirect))
			continue;
		if ((is_needed[i] && (is_heavy || limits->caps_edges)) || (is_heavy && room)) {
			room -= !is_needed[i];
			graph->edges.items[graph->edges.count++] = edge;
		} else {
			graph->edges_left_out++;
		}
	}
	free(is_needed);
}

void graph_init(struct graph *graph, const struct costs *costs, const struct limits *limits)
{
	bool *is_kept = xcalloc(costs->groups.count, sizeof(*is_kept));

	*graph = (struct graph){ .costs = costs };
	graph->place_of = xcalloc(costs->groups.count, sizeof(*graph->place_of));
	choose_nodes(graph, limits);
	for (uint32_t place = 0; place < graph->nodes.count; place++) {
		graph->place_of[graph->nodes.items[place]] = place;
		is_kept[graph->nodes.items[place]] = true;
	}
	calls_find(&graph->edges, costs, is_kept);
	if (graph->edges.count)
		qsort_r(graph->edges.items, graph->edges.count, sizeof(struct call), compare_edges,
			graph->place_of);
	drop_light_edges(graph, limits);
	free(is_kept);
}

void graph_deinit(struct graph *graph)
{
	vec_deinit(&graph->nodes);
	vec_deinit(&graph->edges);
	free(graph->place_of);
}
