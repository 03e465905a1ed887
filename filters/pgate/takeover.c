/*
 * An anchor is a function that both sides have. A route leads from an anchor to the next one, or to
 * the end of a stack: directly, or through newcomers, which only the new side has.
 *
 * What is split off a function, or wrapped around a call, takes the weight that the direct route
 * lost. What is renamed takes the weight of the anchor's vanished callees, and so does the anchor's
 * self if they were inlined.
 */
#include "filters/pgate/takeover.h"

#include <math.h>

/* In standard deviations. A smaller loss may be chance, and would hide a new function. */
#define CLEAR_LOSS 3
/* A JIT compiler inlines anew in each run, so a function whose total changed by this factor may be
 * gone from some stacks, or new in them. */
#define REINLINED_GROWTH 2
#define STACK_END NO_FUNCTION

struct route {
	uint32_t anchor, target;
	double direct[SIDES];
	double detoured; /* through newcomers */
	double vanished; /* through functions that are gone, if it leads to an anchor */
	double moved;    /* the part of the detoured weight that the route's own losses explain */
};

struct anchor {
	double vanished; /* the base's weight in callees that are gone, less what routes kept */
	double claimed;  /* by newcomers and by its self */
};

struct place {
	uint32_t anchor; /* at or above the node; the number of functions if there is none */
	bool is_detour;  /* whether a function of one side lies between, or is the node's own */
};

struct survey {
	const struct runs *runs;
	const struct amount *amounts;
	VEC(struct route) routes; /* those with a detour; nothing is taken over from the rest */
	struct intmap route_of;
	/* For each function. */
	struct anchor *anchors;
	uint8_t *sides; /* a bit for each side that has it */
	/* For each node. */
	struct place *places;
	double *ending[SIDES], *passing[SIDES];
};

static void find_sides(struct survey *survey)
{
	for (uint32_t function = 0; function < runs_function_count(survey->runs); function++) {
		const struct amount *total = &survey->amounts[slot_of(function, METRIC_TOTAL)];

		for (int side = BASE; side < SIDES; side++) {
			double least = survey->runs->runtime.has_jit
					       ? total->weight[!side].mean / REINLINED_GROWTH
					       : 0;

			survey->sides[function] |= (total->weight[side].mean > least) << side;
		}
	}
}

static bool is_only_in(const struct survey *survey, uint32_t node, int side)
{
	uint32_t function = survey->runs->function_at[node];

	return function != NO_FUNCTION && !(survey->sides[function] & 1 << !side);
}

static bool is_anchor(const struct survey *survey, uint32_t node)
{
	return survey->runs->function_at[node] != NO_FUNCTION && !is_only_in(survey, node, BASE) &&
	       !is_only_in(survey, node, NEW);
}

static void find_places(struct survey *survey)
{
	const struct runs *runs = survey->runs;
	const struct tree *tree = &runs->joint.tree;

	survey->places[TREE_ROOT].anchor = (uint32_t)runs_function_count(runs);
	for (uint32_t node = 1; node < tree_count(tree); node++) {
		struct place place = survey->places[tree_parent(tree, node)];

		if (is_anchor(survey, node))
			place = (struct place){ runs->function_at[node], false };
		else if (runs->function_at[node] != NO_FUNCTION)
			place.is_detour = true;
		survey->places[node] = place;
	}
}

static void weigh_nodes(struct survey *survey, int side)
{
	const struct tree *tree = &survey->runs->joint.tree;
	double *passing = runs_mean_weights(survey->runs, side);

	for (uint32_t node = tree_count(tree) - 1; node > 0; node--)
		passing[tree_parent(tree, node)] += passing[node];
	survey->ending[side] = runs_mean_weights(survey->runs, side);
	survey->passing[side] = passing;
}

static uint64_t route_key(const struct survey *survey, uint32_t from, uint32_t target)
{
	return (uint64_t)survey->places[from].anchor << 32 | target;
}

/* NULL if there is none. It may move when another is added. */
static struct route *route_from(const struct survey *survey, uint32_t from, uint32_t target)
{
	uint32_t id = intmap_get(&survey->route_of, route_key(survey, from, target));

	return id == INTMAP_NONE ? NULL : &survey->routes.items[id];
}

typedef void way_adder(struct survey *survey, uint32_t from, uint32_t target, double base,
		       double new);

static void add_detour(struct survey *survey, uint32_t from, uint32_t target, double base,
		       double new)
{
	if (!survey->places[from].is_detour)
		return;

	struct route *route = route_from(survey, from, target);
	if (!route) {
		intmap_put(&survey->route_of, route_key(survey, from, target),
			   (uint32_t)survey->routes.count);
		vec_push(&survey->routes,
			 (struct route){ .anchor = survey->places[from].anchor, .target = target });
		route = &vec_last(&survey->routes);
	}
	survey->anchors[route->anchor].vanished += base;
	route->vanished += target == STACK_END ? 0 : base;
	route->detoured += new;
}

static void add_direct(struct survey *survey, uint32_t from, uint32_t target, double base,
		       double new)
{
	struct route *route =
		survey->places[from].is_detour ? NULL : route_from(survey, from, target);

	if (route) {
		route->direct[BASE] += base;
		route->direct[NEW] += new;
	}
}

static void add_ways(struct survey *survey, way_adder *add)
{
	const struct tree *tree = &survey->runs->joint.tree;

	for (uint32_t node = 1; node < tree_count(tree); node++) {
		add(survey, node, STACK_END, survey->ending[BASE][node], survey->ending[NEW][node]);
		if (is_anchor(survey, node))
			add(survey, tree_parent(tree, node), survey->places[node].anchor,
			    survey->passing[BASE][node], survey->passing[NEW][node]);
	}
}

static double self_rise(const struct survey *survey, uint32_t function)
{
	const struct spread *weight = survey->amounts[slot_of(function, METRIC_SELF)].weight;

	return fmax(0, weight[NEW].mean - weight[BASE].mean);
}

static void gather_claims(struct survey *survey)
{
	const struct sampling *sides = survey->runs->sampling;

	vec_foreach (route, &survey->routes) {
		double loss = route->direct[BASE] - route->direct[NEW];
		double variance = route->direct[BASE] * sides[BASE].grain +
				  route->direct[NEW] * sides[NEW].grain;
		double kept = fmin(route->vanished, route->detoured);

		/* A caller that was interpreted or inlined regains many callees, each too light to
		 * tell. */
		bool may_regain = survey->runs->runtime.has_jit && route->target != STACK_END;

		if (loss <= (may_regain ? 0 : CLEAR_LOSS * sqrt(variance)))
			loss = 0;
		if (route->detoured > 0)
			route->moved = fmin(1, (kept + loss) / route->detoured);
		survey->anchors[route->anchor].vanished -= kept;
		survey->anchors[route->anchor].claimed += route->detoured * (1 - route->moved);
	}
	for (uint32_t function = 0; function < runs_function_count(survey->runs); function++)
		survey->anchors[function].claimed += self_rise(survey, function);
}

/* The part of each claim that the vanished weight covers. */
static double granted(const struct anchor *anchor)
{
	return anchor->claimed > 0 ? fmin(1, fmax(0, anchor->vanished) / anchor->claimed) : 0;
}

/* The part of the weight that goes from a node to the target which its newcomers took over. */
static double taken_part(struct survey *survey, uint32_t from, uint32_t target)
{
	if (!survey->places[from].is_detour)
		return 0;

	const struct route *route = route_from(survey, from, target);
	return route->moved + (1 - route->moved) * granted(&survey->anchors[route->anchor]);
}

static void allow_newcomers(struct survey *survey, double *allowances)
{
	const struct runs *runs = survey->runs;
	const struct tree *tree = &runs->joint.tree;
	uint32_t *newcomer_at = xcalloc(tree_count(tree), sizeof(*newcomer_at));
	struct costs taken = runs->costs;

	taken.cost_at = xcalloc(tree_count(tree), sizeof(*taken.cost_at));
	newcomer_at[TREE_ROOT] = NO_FUNCTION;
	for (uint32_t node = tree_count(tree) - 1; node > 0; node--) {
		uint32_t parent = tree_parent(tree, node);
		struct weight self = weight_from_double(survey->ending[NEW][node] *
							taken_part(survey, node, STACK_END));

		weight_add(&taken.cost_at[runs->frame_at[node]].self, self);
		weight_add(&taken.cost_at[node].total, self);

		struct weight total = taken.cost_at[node].total;
		if (is_anchor(survey, node))
			total = weight_from_double(
				survey->passing[NEW][node] *
				taken_part(survey, parent, survey->places[node].anchor));
		weight_add(&taken.cost_at[parent].total, total);
		newcomer_at[node] =
			is_only_in(survey, node, NEW) ? runs->function_at[node] : NO_FUNCTION;
	}

	struct cost *sums = costs_sum_by(&taken, newcomer_at, runs_function_count(runs));
	for (uint32_t function = 0; function < runs_function_count(runs); function++) {
		const double taken_over[METRICS] = {
			[METRIC_SELF] = weight_to_double(sums[function].self),
			[METRIC_TOTAL] = weight_to_double(sums[function].total)
		};

		/* Under a JIT compiler, some of that was the newcomer's own. */
		for (enum metric metric = 0; metric < METRICS; metric++) {
			uint32_t slot = slot_of(function, metric);

			allowances[slot] += fmax(
				0, taken_over[metric] - survey->amounts[slot].weight[BASE].mean);
		}
	}
	free(sums);
	free(taken.cost_at);
	free(newcomer_at);
}

void takeover_allow(const struct runs *runs, const struct amount *amounts, double *allowances)
{
	struct survey survey = {
		.runs = runs,
		.amounts = amounts,
		.anchors = xcalloc(runs_function_count(runs) + 1, sizeof(*survey.anchors)),
		.sides = xcalloc(runs_function_count(runs), sizeof(*survey.sides)),
		.places = xcalloc(tree_count(&runs->joint.tree), sizeof(*survey.places)),
	};

	find_sides(&survey);
	find_places(&survey);
	for (int side = BASE; side < SIDES; side++)
		weigh_nodes(&survey, side);
	add_ways(&survey, add_detour);
	add_ways(&survey, add_direct);
	gather_claims(&survey);
	allow_newcomers(&survey, allowances);
	for (uint32_t function = 0; function < runs_function_count(runs); function++)
		allowances[slot_of(function, METRIC_SELF)] +=
			self_rise(&survey, function) * granted(&survey.anchors[function]);

	for (int side = BASE; side < SIDES; side++) {
		free(survey.ending[side]);
		free(survey.passing[side]);
	}
	vec_deinit(&survey.routes);
	intmap_deinit(&survey.route_of);
	free(survey.anchors);
	free(survey.sides);
	free(survey.places);
}
