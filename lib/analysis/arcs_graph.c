#include "lib/analysis/arcs_graph.h"

#include <string.h>

#include "lib/base/radix_sort.h"

/* Cancelling cycles can take arcs x functions steps. After this many, closing arcs are dropped. */
#define CANCEL_STEPS_MAX 30000000

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* A signed sum of weights, which recursion can take far past 64 bits. */
struct wide_sum {
	int64_t high;
	uint64_t low;
};

static void wide_add(struct wide_sum *sum, uint64_t weight)
{
	sum->high += __builtin_add_overflow(sum->low, weight, &sum->low);
}

static void wide_subtract(struct wide_sum *sum, uint64_t weight)
{
	sum->high -= __builtin_sub_overflow(sum->low, weight, &sum->low);
}

static uint64_t wide_clamp(struct wide_sum sum)
{
	if (sum.high)
		return sum.high < 0 ? 0 : UINT64_MAX;
	return sum.low;
}

static int by_callee_then_weight(const void *left, const void *right)
{
	const struct arc *a = left, *b = right;

	if (a->callee != b->callee)
		return COMPARE(a->callee, b->callee);
	return a->weight != b->weight ? COMPARE(b->weight, a->weight)
				      : COMPARE(a->caller, b->caller);
}

/* Copies the arcs, one for each pair of functions, sorted by caller. */
static void merge_repeats(struct arcs_graph *graph, const struct arcs *arcs)
{
	size_t count = 0;

	vec_foreach (arc, &arcs->list)
		vec_push(&graph->list, *arc);
	radix_sort(&graph->list, callee);
	radix_sort(&graph->list, caller);
	vec_foreach (arc, &graph->list) {
		struct arc *last = count ? &graph->list.items[count - 1] : NULL;

		if (!last || last->caller != arc->caller || last->callee != arc->callee)
			graph->list.items[count++] = *arc;
		else if (__builtin_add_overflow(last->weight, arc->weight, &last->weight))
			last->weight = UINT64_MAX;
	}
	graph->list.count = count;
}

/* Fills graph->first from a list that is sorted by caller or by callee. */
static void index_list(struct arcs_graph *graph, bool by_caller)
{
	memset(graph->first, 0, ((size_t)graph->function_count + 1) * sizeof(*graph->first));
	vec_foreach (arc, &graph->list)
		graph->first[(by_caller ? arc->caller : arc->callee) + 1]++;
	for (uint32_t f = 0; f < graph->function_count; f++)
		graph->first[f + 1] += graph->first[f];
}

/* Costs are conserved: what enters a function, as a callee or as a root, is what it spends. */
static uint64_t *root_shares_of_costs(const struct arcs_graph *graph, const struct arcs *arcs)
{
	struct wide_sum *excess = xcalloc(graph->function_count, sizeof(*excess));
	uint64_t *shares = xcalloc(graph->function_count, sizeof(*shares));

	vec_foreach (arc, &graph->list) {
		wide_add(&excess[arc->caller], arc->weight);
		wide_subtract(&excess[arc->callee], arc->weight);
	}
	for (uint32_t f = 0; f < graph->function_count; f++) {
		wide_add(&excess[f], arcs->self.items[f]);
		shares[f] = wide_clamp(excess[f]);
	}
	free(excess);
	return shares;
}

static uint64_t *root_shares_of_calls(const struct arcs_graph *graph)
{
	uint64_t *shares = xcalloc(graph->function_count, sizeof(*shares));

	for (uint32_t f = 0; f < graph->function_count; f++)
		shares[f] = 1;
	vec_foreach (arc, &graph->list)
		shares[arc->callee] = 0;
	return shares;
}

#define PLACE_UNSEEN 0
#define PLACE_DONE UINT32_MAX

/* All that a step needs of a function, in little room: long cycles are gone over many times. */
struct visit {
	/* A copy of the arc that is being followed. The weight is 0 if there is none. */
	uint64_t weight;
	uint32_t callee;
	uint32_t place; /* 1 + its index in the path, or one of the above */
};

/* A depth-first walk from callers to callees. */
struct walk {
	struct arcs_graph *graph;
	enum arc_weights kind;
	uint32_t *path, depth;
	/* For each function. */
	struct visit *visits;
	size_t *next_arc;
	uint32_t done_count;
	uint64_t cancel_steps;
};

static struct visit *arc_at(const struct walk *walk, uint32_t index)
{
	return &walk->visits[walk->path[index]];
}

static bool has_arc_left(const struct walk *walk, uint32_t function)
{
	return walk->next_arc[function] < walk->graph->first[function + 1];
}

static void take_arc(struct walk *walk, uint32_t function, size_t index)
{
	struct visit *visit = &walk->visits[function];

	walk->next_arc[function] = index;
	visit->weight = 0;
	if (has_arc_left(walk, function)) {
		visit->weight = walk->graph->list.items[index].weight;
		visit->callee = walk->graph->list.items[index].callee;
	}
}

static void pass_arc(struct walk *walk, uint32_t function)
{
	walk->graph->list.items[walk->next_arc[function]].weight = walk->visits[function].weight;
	take_arc(walk, function, walk->next_arc[function] + 1);
}

/* Goes on for as long as the arcs at hand lead to functions that are not yet on the path. */
static void walk_enter(struct walk *walk, uint32_t function)
{
	struct visit *visits = walk->visits;
	uint32_t *path = walk->path, depth = walk->depth;

	for (;; function = visits[function].callee) {
		path[depth++] = function;
		visits[function].place = depth;
		if (!visits[function].weight ||
		    visits[visits[function].callee].place != PLACE_UNSEEN)
			break;
	}
	walk->depth = depth;
}

/*
 * Takes the cost that only goes round the cycle off each of its arcs. Unlike dropping one arc, this
 * leaves every function's balance alone, so each way into the cycle keeps its true cost.
 */
static void cancel_costs(struct walk *walk, uint32_t start)
{
	uint32_t lightest = start, depth = walk->depth;
	uint64_t round_trip = UINT64_MAX;

	for (uint32_t i = start; i < depth; i++) {
		if (arc_at(walk, i)->weight < round_trip) {
			lightest = i;
			round_trip = arc_at(walk, i)->weight;
		}
	}
	for (uint32_t i = start; i < depth; i++) {
		arc_at(walk, i)->weight -= round_trip;
		if (i > lightest)
			arc_at(walk, i)->place = PLACE_UNSEEN;
	}
	walk->depth = lightest + 1;
}

/* Calls are not conserved, so an arc on the way in may be its callee's only one, and must stay. */
static void cancel_calls(struct walk *walk, uint32_t start)
{
	struct visit *closing = arc_at(walk, walk->depth - 1);

	for (uint32_t i = start; i + 1 < walk->depth; i++) {
		struct visit *arc = arc_at(walk, i);

		arc->weight = arc->weight > closing->weight ? arc->weight - closing->weight : 1;
	}
	closing->weight = 0;
}

/* Brings an arc to 0 in the cycle that runs from path[start] to the path's end and back. */
static void break_cycle(struct walk *walk, uint32_t start)
{
	walk->cancel_steps += walk->depth - start;
	if (walk->cancel_steps > CANCEL_STEPS_MAX)
		arc_at(walk, walk->depth - 1)->weight = 0;
	else if (walk->kind == ARCS_HOLD_COSTS)
		cancel_costs(walk, start);
	else
		cancel_calls(walk, start);
}

static void walk_from(struct walk *walk, uint32_t start)
{
	if (walk->visits[start].place == PLACE_UNSEEN)
		walk_enter(walk, start);
	while (walk->depth) {
		uint32_t function = walk->path[walk->depth - 1];
		struct visit *visit = &walk->visits[function];
		uint32_t callee_place = walk->visits[visit->callee].place;

		if (!has_arc_left(walk, function)) {
			visit->place = PLACE_DONE;
			walk->graph->order[walk->done_count++] = function;
			walk->depth--;
		} else if (!visit->weight || callee_place == PLACE_DONE) {
			pass_arc(walk, function);
		} else if (callee_place == PLACE_UNSEEN) {
			walk_enter(walk, visit->callee);
		} else {
			break_cycle(walk, callee_place - 1);
		}
	}
}

/* Also fills graph->order. Roots go first, so that cycles are entered as the program did. */
static void remove_cycles(struct arcs_graph *graph, enum arc_weights kind,
			  const uint64_t *root_shares)
{
	uint32_t count = graph->function_count;
	struct walk walk = {
		.graph = graph,
		.kind = kind,
		.path = xcalloc(count, sizeof(*walk.path)),
		.visits = xcalloc(count, sizeof(*walk.visits)),
		.next_arc = xcalloc(count, sizeof(*walk.next_arc)),
	};

	index_list(graph, true);
	for (uint32_t f = 0; f < count; f++)
		take_arc(&walk, f, graph->first[f]);
	for (uint32_t f = 0; f < count; f++) {
		if (root_shares[f])
			walk_from(&walk, f);
	}
	for (uint32_t f = 0; f < count; f++)
		walk_from(&walk, f);
	free(walk.path);
	free(walk.visits);
	free(walk.next_arc);
}

/* Drops the cancelled arcs, and adds those from ARCS_ROOT. */
static void attach_roots(struct arcs_graph *graph, const uint64_t *root_shares)
{
	bool *has_caller = xcalloc(graph->function_count, sizeof(*has_caller));
	size_t count = 0;

	vec_foreach (arc, &graph->list) {
		if (arc->weight) {
			has_caller[arc->callee] = true;
			graph->list.items[count++] = *arc;
		}
	}
	graph->list.count = count;
	for (uint32_t f = 0; f < graph->function_count; f++) {
		uint64_t share = has_caller[f] ? root_shares[f] : 1;

		if (share)
			vec_push(&graph->list, (struct arc){ ARCS_ROOT, f, share });
	}
	free(has_caller);
}

/* Only the proportions of a function's arcs matter from here on. */
static void scale_to_fit(struct arc *list, size_t count)
{
	struct wide_sum sum = { 0 };

	for (size_t i = 0; i < count; i++)
		wide_add(&sum, list[i].weight);
	for (size_t i = 0; sum.high && i < count; i++)
		list[i].weight = list[i].weight / (2 * ((uint64_t)sum.high + 1)) + 1;
}

void arcs_graph_init(struct arcs_graph *graph, const struct arcs *arcs, enum arc_weights kind)
{
	*graph = (struct arcs_graph){
		.function_count = (uint32_t)arcs->self.count,
		.order = xcalloc(arcs->self.count, sizeof(*graph->order)),
		.first = xcalloc(arcs->self.count + 1, sizeof(*graph->first)),
	};
	merge_repeats(graph, arcs);

	uint64_t *root_shares = kind == ARCS_HOLD_COSTS ? root_shares_of_costs(graph, arcs)
							: root_shares_of_calls(graph);
	remove_cycles(graph, kind, root_shares);
	attach_roots(graph, root_shares);
	free(root_shares);

	vec_sort(&graph->list, by_callee_then_weight);
	index_list(graph, false);
	for (uint32_t f = 0; f < graph->function_count; f++)
		scale_to_fit(&graph->list.items[graph->first[f]],
			     graph->first[f + 1] - graph->first[f]);
}

void arcs_graph_deinit(struct arcs_graph *graph)
{
	free(graph->order);
	free(graph->first);
	vec_deinit(&graph->list);
}
