/*
 * Every self or total that fails is a suspect, and each stack is held by its deepest suspect. A
 * suspect whose own stacks show no real rise is let go, and they pass to the next one up.
 */
#include "filters/pgate/blame.h"

#include <math.h>

#define NO_SUSPECT UINT32_MAX
/* A caller stays a suspect if this much of its rise is in no deeper one. */
#define OWN_PART_MIN 0.25
/* Up to this many weak suspects go one at a time; of more, so that time stays near linear, a part.
 */
#define FEW_WEAK 16

struct suspect {
	uint32_t slot;
	bool is_cleared;
	double evidence;

	/* Of those that remain. */
	uint32_t node;  /* where most of its rise is */
	uint32_t outer; /* the suspect above that node, of another function */
	double rise_at_node, rise_under_outer;
};

struct inquiry {
	const struct rule *rule;
	const struct runs *runs;
	const struct amount *amounts;
	const double *allowances;
	VEC(struct suspect) suspects;
	uint32_t *suspect_of; /* for each slot */

	/* For each node. */
	uint32_t *through; /* the deepest suspect by total, at or above it */
	uint32_t *holder;  /* of the stack that ends there */

	struct amount *held; /* for each suspect */
};

static uint32_t suspect_at(const struct inquiry *inquiry, uint32_t node, enum metric metric)
{
	uint32_t function = inquiry->runs->function_at[node];
	uint32_t suspect = function == NO_FUNCTION ? NO_SUSPECT
						   : inquiry->suspect_of[slot_of(function, metric)];

	return suspect == NO_SUSPECT || inquiry->suspects.items[suspect].is_cleared ? NO_SUSPECT
										    : suspect;
}

/* The part of a suspect's new weight that the base had, under whatever name. */
static double old_part(const struct inquiry *inquiry, uint32_t id)
{
	uint32_t slot = inquiry->suspects.items[id].slot;
	const struct spread *weight = inquiry->amounts[slot].weight;

	return fmin(1, (weight[BASE].mean + inquiry->allowances[slot]) / weight[NEW].mean);
}

/*
 * For each suspect, what the base is likely to have had of the stacks on it that deeper ones hold.
 * The caller frees the array.
 */
static double *sum_old_and_deeper(const struct inquiry *inquiry)
{
	const struct tree *tree = &inquiry->runs->joint.tree;
	double *deeper = xcalloc(inquiry->suspects.count, sizeof(*deeper));
	double *old = runs_mean_weights(inquiry->runs, NEW);

	for (uint32_t node = 1; node < tree_count(tree); node++) {
		uint32_t holder = inquiry->holder[node];

		if (holder == NO_SUSPECT)
			continue;
		old[node] *= old_part(inquiry, holder);
		if (holder == inquiry->through[node])
			deeper[holder] -= old[node];
	}
	for (uint32_t node = tree_count(tree) - 1; node > 0; node--) {
		uint32_t parent = tree_parent(tree, node);

		old[parent] += old[node];
		if (inquiry->through[node] != inquiry->through[parent])
			deeper[inquiry->through[node]] += old[node];
	}
	free(old);
	return deeper;
}

/* Or a caller that was merely renamed would be blamed for all that it calls. */
static void credit_allowances(struct inquiry *inquiry)
{
	double *deeper = sum_old_and_deeper(inquiry);

	for (size_t id = 0; id < inquiry->suspects.count; id++) {
		uint32_t slot = inquiry->suspects.items[id].slot;
		struct spread *held = inquiry->held[id].weight;
		bool is_new = inquiry->amounts[slot].weight[BASE].mean <= 0;
		double credit = inquiry->allowances[slot] - (is_new ? deeper[id] : 0);

		held[BASE].mean += fmax(0, fmin(credit, held[NEW].mean - held[BASE].mean));
	}
	free(deeper);
}

static void share_out_stacks(struct inquiry *inquiry)
{
	const struct runs *runs = inquiry->runs;
	const struct tree *tree = &runs->joint.tree;

	inquiry->through[TREE_ROOT] = inquiry->holder[TREE_ROOT] = NO_SUSPECT;
	for (uint32_t node = 1; node < tree_count(tree); node++) {
		uint32_t total = suspect_at(inquiry, node, METRIC_TOTAL);
		uint32_t self = suspect_at(inquiry, runs->frame_at[node], METRIC_SELF);

		inquiry->through[node] =
			total != NO_SUSPECT ? total : inquiry->through[tree_parent(tree, node)];
		inquiry->holder[node] = self != NO_SUSPECT ? self : inquiry->through[node];
	}
	free(inquiry->held);
	inquiry->held = runs_sum_stacks(runs, inquiry->holder, inquiry->suspects.count);
	credit_allowances(inquiry);
}

/* The suspect has failed already, so the evidence that its own part needs is that of one test. */
static bool is_convincing(const struct inquiry *inquiry, const struct suspect *suspect,
			  const struct amount *held)
{
	const struct rule *rule = inquiry->rule;
	const struct spread *weight = inquiry->amounts[suspect->slot].weight;
	double whole = rule_rise(rule, weight[BASE].mean + inquiry->allowances[suspect->slot],
				 weight[NEW].mean);

	return rule_judge(rule, held) == RISE_FAILS ||
	       (suspect->evidence >= rule->one_test &&
		rule_amount_rise(rule, held) >= OWN_PART_MIN * whole);
}

static int compare_weakness(const void *left, const void *right)
{
	const struct suspect *a = *(struct suspect *const *)left;
	const struct suspect *b = *(struct suspect *const *)right;
	int order = (a->evidence > b->evidence) - (a->evidence < b->evidence);

	return order ? order : (a->slot > b->slot) - (a->slot < b->slot);
}

/* Returns whether there was any to let go. */
static bool clear_weakest(struct inquiry *inquiry)
{
	VEC(struct suspect *) weak = { 0 };

	for (size_t i = 0; i < inquiry->suspects.count; i++) {
		struct suspect *suspect = &inquiry->suspects.items[i];

		if (suspect->is_cleared)
			continue;
		suspect->evidence = rule_evidence(inquiry->rule, &inquiry->held[i]);
		if (!is_convincing(inquiry, suspect, &inquiry->held[i]))
			vec_push(&weak, suspect);
	}
	vec_sort(&weak, compare_weakness);

	size_t count = weak.count > FEW_WEAK ? weak.count / 2 : weak.count > 0;
	for (size_t i = 0; i < count; i++)
		weak.items[i]->is_cleared = true;
	vec_deinit(&weak);
	return count > 0;
}

/*
 * For each node, the rise in the stacks that are held there. A suspect holds them where it takes
 * over from another, so a recursion counts at its first call. The caller frees the array.
 */
static double *gather_rises(const struct inquiry *inquiry, enum metric metric)
{
	const struct runs *runs = inquiry->runs;
	const struct tree *tree = &runs->joint.tree;
	const uint32_t *owner = metric == METRIC_SELF ? inquiry->holder : inquiry->through;
	double *base = runs_mean_weights(runs, BASE), *rises = runs_mean_weights(runs, NEW);

	for (uint32_t node = 0; node < tree_count(tree); node++) {
		bool is_self = inquiry->holder[node] != inquiry->through[node];

		rises[node] = is_self == (metric == METRIC_SELF)
				      ? rule_rise(inquiry->rule, base[node], rises[node])
				      : 0;
	}
	for (uint32_t node = tree_count(tree) - 1; node > 0; node--) {
		if (owner[node] == owner[tree_parent(tree, node)]) {
			rises[tree_parent(tree, node)] += rises[node];
			rises[node] = 0;
		}
	}
	free(base);
	return rises;
}

static void find_places(struct inquiry *inquiry, enum metric metric)
{
	const struct tree *tree = &inquiry->runs->joint.tree;
	double *rises = gather_rises(inquiry, metric);

	for (uint32_t node = 1; node < tree_count(tree); node++) {
		uint32_t id = suspect_at(inquiry, node, metric);
		struct suspect *suspect = id == NO_SUSPECT ? NULL : &inquiry->suspects.items[id];

		if (suspect &&
		    (suspect->node == TREE_ROOT || rises[node] > suspect->rise_at_node)) {
			suspect->node = node;
			suspect->rise_at_node = rises[node];
			suspect->outer = inquiry->through[tree_parent(tree, node)];
		}
	}
	for (uint32_t node = 1; node < tree_count(tree); node++) {
		uint32_t id = suspect_at(inquiry, node, metric);

		if (id != NO_SUSPECT &&
		    inquiry->suspects.items[id].outer == inquiry->through[tree_parent(tree, node)])
			inquiry->suspects.items[id].rise_under_outer += rises[node];
	}
	free(rises);
}

/* When a function runs more often, all that it calls grows alike, and no callee is the cause. */
static bool grew_with_its_caller(const struct inquiry *inquiry, size_t id)
{
	const struct rule *rule = inquiry->rule;
	const struct suspect *suspect = &inquiry->suspects.items[id];
	const struct amount *held = &inquiry->held[id];

	if (suspect->outer == NO_SUSPECT)
		return false;

	/* The larger rise takes the blame, so that two who call each other cannot both go free. */
	const struct amount *outer =
		&inquiry->amounts[inquiry->suspects.items[suspect->outer].slot];
	return rule_amount_rise(rule, outer) >
		       rule_amount_rise(rule, &inquiry->amounts[suspect->slot]) &&
	       suspect->rise_under_outer >= (1 - OWN_PART_MIN) * rule_amount_rise(rule, held) &&
	       stats_grew_faster(inquiry->runs->sampling, held, &inquiry->held[suspect->outer]) <
		       rule->one_test;
}

static struct finding finding_of(const struct inquiry *inquiry, size_t id)
{
	const struct suspect *suspect = &inquiry->suspects.items[id];
	const struct amount *amount = &inquiry->amounts[suspect->slot];
	double held_rise = rule_amount_rise(inquiry->rule, &inquiry->held[id]);
	struct finding finding = {
		.name = inquiry->runs->costs.groups.items[suspect->slot / METRICS].key,
		.node = suspect->node,
		.path_part = suspect->rise_at_node / held_rise,
		.metric = suspect->slot % METRICS,
		.excess = rule_amount_rise(inquiry->rule, amount),
	};

	finding_set_amount(&finding, inquiry->runs, amount);
	return finding;
}

static void add_findings(struct verdict *verdict, struct inquiry *inquiry)
{
	struct suspect *suspects = inquiry->suspects.items;

	for (size_t id = 0; id < inquiry->suspects.count; id++)
		suspects[id].is_cleared =
			suspects[id].is_cleared || grew_with_its_caller(inquiry, id);
	for (size_t id = 0; id < inquiry->suspects.count; id++) {
		/* A function's total includes its self, so it is named once. */
		bool is_included =
			suspects[id].slot % METRICS == METRIC_SELF &&
			suspect_at(inquiry, suspects[id].node, METRIC_TOTAL) != NO_SUSPECT;

		if (!suspects[id].is_cleared && !is_included)
			vec_push(&verdict->findings, finding_of(inquiry, id));
	}
}

void blame(struct verdict *verdict, const struct rule *rule, const struct amount *amounts,
	   const double *allowances, const bool *fails)
{
	size_t slots = runs_function_count(rule->runs) * METRICS;
	uint32_t nodes = tree_count(&rule->runs->joint.tree);
	struct inquiry inquiry = {
		.rule = rule,
		.runs = rule->runs,
		.amounts = amounts,
		.allowances = allowances,
		.suspect_of = xcalloc(slots, sizeof(*inquiry.suspect_of)),
		.through = xcalloc(nodes, sizeof(*inquiry.through)),
		.holder = xcalloc(nodes, sizeof(*inquiry.holder)),
	};

	for (uint32_t slot = 0; slot < slots; slot++) {
		inquiry.suspect_of[slot] =
			fails[slot] ? (uint32_t)inquiry.suspects.count : NO_SUSPECT;
		if (fails[slot])
			vec_push(&inquiry.suspects, (struct suspect){ .slot = slot });
	}
	if (inquiry.suspects.count) {
		do
			share_out_stacks(&inquiry);
		while (clear_weakest(&inquiry));
		find_places(&inquiry, METRIC_SELF);
		find_places(&inquiry, METRIC_TOTAL);
		add_findings(verdict, &inquiry);
	}
	vec_deinit(&inquiry.suspects);
	free(inquiry.suspect_of);
	free(inquiry.through);
	free(inquiry.holder);
	free(inquiry.held);
}
