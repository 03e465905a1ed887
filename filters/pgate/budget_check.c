#include "filters/pgate/budget.h"

#include "lib/analysis/stable_names.h"

/* The key of the stacks that a limit covers, for runs_sum_stacks(). */
#define COVERED 0
#define NOT_COVERED 1
/* With more stacks truncated, a total is too far below the truth to pass a limit. */
#define TRUNCATED_MAX 0.25

static bool matches(const struct limit *limit, struct str name, const struct runs *runs,
		    uint32_t function)
{
	const struct group *group = &runs->costs.groups.items[function];
	struct str frame = strtab_get(&runs->joint.names, group->frame);

	if (limit->pattern)
		return pattern_matches_frame(limit->pattern, frame);
	return str_equal(group->key, name) || str_equal(group->name, name);
}

/*
 * For each node, the frame through which the limit covers a stack that ends there, or TREE_ROOT.
 * The caller frees the array.
 */
static uint32_t *find_entries(const struct limit *limit, const struct runs *runs)
{
	const struct tree *tree = &runs->joint.tree;
	bool *is_match = xcalloc(runs_function_count(runs), sizeof(*is_match));
	uint32_t *entry_at = xcalloc(tree_count(tree), sizeof(*entry_at));
	struct buf name = { 0 };

	/* The name may be as preport shows it, "parse.isra.0", and the runs have "parse". */
	stable_names_add_frame(&name, str_from(limit->name));
	for (uint32_t function = 0; function < runs_function_count(runs); function++)
		is_match[function] = matches(limit, buf_str(&name), runs, function);
	for (uint32_t node = 1; node < tree_count(tree); node++) {
		uint32_t frame = runs->frame_at[node], function = runs->function_at[frame];

		if (limit->metric == METRIC_TOTAL)
			entry_at[node] = entry_at[tree_parent(tree, node)];
		if (entry_at[node] == TREE_ROOT && function != NO_FUNCTION && is_match[function])
			entry_at[node] = frame;
	}
	buf_deinit(&name);
	free(is_match);
	return entry_at;
}

/* The node is the heaviest entry, or TREE_ROOT if no function on the new side matches. */
static struct finding measure(const struct limit *limit, const struct runs *runs,
			      struct amount *ret)
{
	uint32_t count = tree_count(&runs->joint.tree);
	uint32_t *entry_at = find_entries(limit, runs), *key_at = xcalloc(count, sizeof(*key_at));
	double *weights = runs_mean_weights(runs, NEW), *entered = xcalloc(count, sizeof(*entered));
	struct finding finding = { .name = str_from(limit->name),
				   .metric = limit->metric,
				   .is_over_budget = true,
				   .limit = limit->most };

	for (uint32_t node = 0; node < count; node++) {
		key_at[node] = entry_at[node] == TREE_ROOT ? NOT_COVERED : COVERED;
		entered[entry_at[node]] += weights[node];
	}
	for (uint32_t node = 1; node < count; node++) {
		if (entry_at[node] == node &&
		    (finding.node == TREE_ROOT || entered[node] > entered[finding.node]))
			finding.node = node;
	}

	struct amount *amounts = runs_sum_stacks(runs, key_at, 1);
	*ret = amounts[COVERED];
	finding_set_amount(&finding, runs, ret);
	finding.excess = finding.share[NEW] - limit->most;
	finding.path_part = entered[finding.node] / finding.weight[NEW];
	free(amounts);
	free(entered);
	free(weights);
	free(key_at);
	free(entry_at);
	return finding;
}

/* The heaviest function whose name holds the text, as __libc_malloc does "malloc", or NULL. */
static const struct group *find_similar(const struct runs *runs, struct str text)
{
	const struct group *best = NULL;

	vec_foreach (group, &runs->costs.groups) {
		if (str_find(group->key, text) &&
		    (!best || cost_compare_total(group->cost, best->cost) < 0))
			best = group;
	}
	return best;
}

static void note_no_match(struct runs *runs, const struct limit *limit)
{
	const struct group *similar =
		limit->pattern ? NULL : find_similar(runs, str_from(limit->name));

	buf_printf(&runs->notes, "the budget's %s limit for \"", metric_words[limit->metric]);
	verdict_add_name(&runs->notes, str_from(limit->name));
	buf_add(&runs->notes, STR("\" matches no function; "));
	if (similar) {
		buf_add(&runs->notes, STR("is \""));
		verdict_add_name(&runs->notes, similar->key);
		buf_add(&runs->notes, STR("\" meant?\n"));
	} else {
		buf_add(&runs->notes,
			STR("it was never sampled, or is misspelt; preport lists them\n"));
	}
}

static void note_near_miss(const struct verdict *verdict, const struct finding *finding)
{
	struct buf *notes = &verdict->runs->notes;

	verdict_add_name(notes, finding->name);
	buf_add(notes, STR(": "));
	verdict_add_change(notes, verdict, finding);
	buf_add(notes, STR(", but within noise; more samples would tell\n"));
}

static void doubt_total(struct runs *runs, const struct finding *finding)
{
	double truncated = runs_truncated_share(runs, NEW);

	if (finding->metric != METRIC_TOTAL || truncated <= TRUNCATED_MAX ||
	    finding->excess + truncated <= 0)
		return;
	units_add_share(&runs->problems, truncated);
	buf_add(&runs->problems, STR(" of stacks are truncated, so the total of \""));
	verdict_add_name(&runs->problems, finding->name);
	buf_add(&runs->problems,
		STR("\" may be over its limit unseen; record with prec --deep, or use max_self\n"));
}

void budget_check(const struct budget *budget, struct verdict *verdict)
{
	struct runs *runs = verdict->runs;
	double threshold = stats_threshold(budget->limits.count);

	verdict->limits = budget->limits.count;
	vec_foreach (limit, &budget->limits) {
		struct amount amount;
		struct finding finding = measure(limit, runs, &amount);

		if (finding.node == TREE_ROOT)
			note_no_match(runs, limit);
		else if (stats_share_above(runs->sampling, &amount, limit->most) >= threshold)
			vec_push(&verdict->findings, finding);
		else if (finding.excess > SHARE_ROUNDING)
			note_near_miss(verdict, &finding);
		doubt_total(runs, &finding);
	}
	/* What failed on the stacks that show it would fail on whole ones too. */
	if (verdict_has_failure(verdict))
		runs->problems.len = 0;
}
