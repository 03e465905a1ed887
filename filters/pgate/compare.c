#include "filters/pgate/compare.h"

#include <math.h>

#include "filters/pgate/blame.h"

/* Real shares vary a little more than sampling explains, so they get this part of the rate. */
#define SHARE_MARGIN 4
/* A busy machine slows some code more than the rest: by up to this power of the same factor. */
#define DRIFT_POWER 1.5
/* Beside a function with more than this share, the rest is too brief to measure the machine by. */
#define WHOLE_PROGRAM 0.85
/* How much slower the machine may be than the rest shows, where that is no good measure. */
#define HIDDEN_DRIFT_MAX 1.3
/* The least rise in background work that fails, as a share. */
#define BACKGROUND_CHANGE_MIN 0.2
#define NOTABLE_BACKGROUND 0.05

double rule_rise(const struct rule *rule, double base_weight, double new_weight)
{
	const struct sampling *sides = rule->runs->sampling;

	return new_weight / sides[rule->is_absolute ? BASE : NEW].total -
	       base_weight / sides[BASE].total;
}

/*
 * The amount with its base as this machine would have run it. The machine slowed no more than the
 * median function did, nor than the rest of the profile, unless that is brief or was made faster.
 */
static struct amount drifted(const struct rule *rule, struct amount amount)
{
	const struct sampling *sides = rule->runs->sampling;
	double base = amount.weight[BASE].mean;
	double rest =
		fmax(1, (sides[NEW].total - amount.weight[NEW].mean) / (sides[BASE].total - base));

	if (base > WHOLE_PROGRAM * sides[BASE].total || sides[NEW].total < sides[BASE].total)
		rest *= HIDDEN_DRIFT_MAX;
	amount.weight[BASE].mean *= pow(fmax(1, fmin(rule->median_growth, rest)), DRIFT_POWER);
	return amount;
}

static bool weight_rose(const struct rule *rule, const struct amount *amount)
{
	const struct sampling *sides = rule->runs->sampling;

	return stats_weight_rise(sides, amount).by_sampling >= rule->threshold &&
	       amount->weight[NEW].mean - amount->weight[BASE].mean >=
		       (rule->min_change - SHARE_ROUNDING) * sides[BASE].total;
}

enum judgement rule_judge(const struct rule *rule, const struct amount *amount)
{
	const struct sampling *sides = rule->runs->sampling;

	if (rule_amount_rise(rule, amount) < rule->min_change - SHARE_ROUNDING)
		return RISE_IS_SMALL;

	struct amount own = drifted(rule, *amount);
	struct evidence weight = stats_weight_rise(sides, &own);
	struct evidence chief = rule->is_absolute ? weight : stats_share_rise(sides, amount);
	if (chief.by_sampling < rule->chief_threshold)
		return RISE_IS_IN_SAMPLING_ERROR;
	if (!weight_rose(rule, amount))
		return RISE_IS_ONLY_IN_SHARE;
	if (!weight_rose(rule, &own))
		return RISE_IS_IN_DRIFT;
	/* What spreads all weights at once is the machine's speed: one cause, so one test. */
	if (chief.by_runs < rule->chief_threshold || weight.by_runs < rule->one_test)
		return RISE_IS_IN_SPREAD;
	return RISE_FAILS;
}

double rule_evidence(const struct rule *rule, const struct amount *amount)
{
	const struct sampling *sides = rule->runs->sampling;
	double weight = stats_weight_rise(sides, amount).by_sampling;

	return rule->is_absolute ? weight
				 : fmin(weight, stats_share_rise(sides, amount).by_sampling);
}

/*
 * An amount is no test if it could not rise by the minimum even with all its samples on the new
 * side. Leaving those out looks only at the sum of the sides, so it biases nothing (Tarone).
 */
static bool could_fail(const struct rule *rule, const struct amount *amount)
{
	const struct sampling *sides = rule->runs->sampling;
	double samples = amount->weight[BASE].mean / sides[BASE].grain +
			 amount->weight[NEW].mean / sides[NEW].grain;

	return samples > 0 &&
	       rule_rise(rule, 0, samples * sides[NEW].grain) >= rule->min_change - SHARE_ROUNDING;
}

static size_t count_tests(const struct rule *rule, const struct amount *amounts)
{
	size_t tests = 0;

	for (uint32_t function = 0; function < runs_function_count(rule->runs); function++) {
		const struct amount *self = &amounts[slot_of(function, METRIC_SELF)];
		const struct amount *total = &amounts[slot_of(function, METRIC_TOTAL)];
		bool has_callees = total->weight[BASE].mean > self->weight[BASE].mean ||
				   total->weight[NEW].mean > self->weight[NEW].mean;

		tests += could_fail(rule, self) + (has_callees && could_fail(rule, total));
	}
	return tests;
}

/* Tries the rule on a function that grows while the rest stays as it is. */
static double find_least_rise(const struct rule *rule)
{
	struct runs imagined = *rule->runs;
	struct rule trial = *rule;
	double total = imagined.sampling[BASE].total;
	struct amount amount = { .weight[BASE].mean = TYPICAL_SHARE * total };

	trial.runs = &imagined;
	for (int step = 1; step < 900; step++) {
		double share = TYPICAL_SHARE + step / 1000.0;

		imagined.sampling[NEW].total = total * (1 - TYPICAL_SHARE) / (1 - share);
		amount.weight[NEW].mean = share * imagined.sampling[NEW].total;
		if (rule_judge(&trial, &amount) == RISE_FAILS)
			return share - TYPICAL_SHARE;
	}
	return 0;
}

/* The largest rise that was let through for one reason. */
struct near_miss {
	uint32_t slot;
	double rise;
};

static void note_near_miss(struct runs *runs, struct near_miss miss, const char *reason)
{
	if (miss.rise <= 0)
		return;
	verdict_add_name(&runs->notes, runs->costs.groups.items[miss.slot / METRICS].key);
	buf_printf(&runs->notes, ": %s rose by %.1f points, %s\n",
		   metric_words[miss.slot % METRICS], 100 * miss.rise, reason);
}

/*
 * For each function, whether it may be a thread's name: no run says which those are, and it is
 * only ever outermost. The caller frees the array.
 */
static bool *find_possible_threads(const struct runs *runs)
{
	const struct tree *tree = &runs->joint.tree;
	bool *may_be = xcalloc(runs_function_count(runs), sizeof(*may_be));

	for (uint32_t function = 0; function < runs_function_count(runs); function++)
		may_be[function] = !runs->knows_threads;
	for (uint32_t node = 1; node < tree_count(tree); node++) {
		if (runs->function_at[node] != NO_FUNCTION && tree_parent(tree, node) != TREE_ROOT)
			may_be[runs->function_at[node]] = false;
	}
	return may_be;
}

/* For each slot, whether it fails. The caller frees the array. */
static bool *find_failures(struct runs *runs, const struct rule *rule, const struct amount *amounts,
			   const double *allowances)
{
	size_t slots = runs_function_count(runs) * METRICS;
	struct near_miss misses[RISE_FAILS + 1] = { 0 }, excused = { 0 };
	bool *fails = xcalloc(slots, sizeof(*fails)), any = false;
	bool *may_be_thread = find_possible_threads(runs);

	for (uint32_t slot = 0; slot < slots; slot++) {
		if (slot % METRICS == METRIC_TOTAL && may_be_thread[slot / METRICS])
			continue;

		struct amount allowed = amounts[slot];
		enum judgement judgement = rule_judge(rule, &allowed);
		struct near_miss miss = { slot, rule_amount_rise(rule, &allowed) };
		struct near_miss *largest = judgement == RISE_FAILS ? &excused : &misses[judgement];

		allowed.weight[BASE].mean = fmin(allowed.weight[BASE].mean + allowances[slot],
						 rule->runs->sampling[BASE].total);
		fails[slot] = judgement == RISE_FAILS && rule_judge(rule, &allowed) == RISE_FAILS;
		any |= fails[slot];
		/* Of equals the later, which is a callee as a rule. */
		if (miss.rise > largest->rise ||
		    (miss.rise == largest->rise && slot / METRICS > largest->slot / METRICS))
			*largest = miss;
	}
	if (!any) {
		note_near_miss(runs, misses[RISE_IS_IN_SAMPLING_ERROR],
			       "which is within sampling error; more samples would tell");
		note_near_miss(runs, misses[RISE_IS_ONLY_IN_SHARE],
			       "but its own weight did not clearly rise");
		note_near_miss(
			runs, misses[RISE_IS_IN_DRIFT],
			"but most functions got heavier, as on a slower machine; --absolute does not allow for that");
		note_near_miss(runs, misses[RISE_IS_IN_SPREAD],
			       "which is within the spread between runs; more runs would tell");
		note_near_miss(
			runs, excused,
			"but the base had that weight under other names, or in truncated stacks");
	}
	free(may_be_thread);
	return fails;
}

/* Sets the finding's path to the start of the background work that gained most. */
static void find_background_path(const struct runs *runs, struct finding *finding)
{
	uint32_t count = tree_count(&runs->joint.tree);
	struct amount *entries = runs_sum_stacks(runs, runs->runtime.entry_at, count);
	double most = 0;

	for (uint32_t node = 1; node < count; node++) {
		double rise = entries[node].weight[NEW].mean - entries[node].weight[BASE].mean;

		if (rise > most) {
			most = rise;
			finding->node = node;
		}
	}
	finding->path_part = most / (finding->weight[NEW] - finding->weight[BASE]);
	free(entries);
}

/* All background work is one function, which must rise much further to fail. */
static void compare_background(struct verdict *verdict, struct rule rule)
{
	struct runs *runs = verdict->runs;
	uint32_t count = tree_count(&runs->joint.tree);
	uint32_t *key_at = xcalloc(count, sizeof(*key_at));
	struct finding finding = { .name = STR(BACKGROUND_NAME), .metric = METRIC_TOTAL };

	for (uint32_t node = 0; node < count; node++)
		key_at[node] = runs->runtime.entry_at[node] == TREE_ROOT;

	struct amount *amount = runs_sum_stacks(runs, key_at, 1);
	rule.runs = runs;
	rule.min_change = fmax(rule.min_change, BACKGROUND_CHANGE_MIN);
	finding_set_amount(&finding, runs, amount);
	finding.excess = rule_amount_rise(&rule, amount);
	if (rule_judge(&rule, amount) == RISE_FAILS) {
		find_background_path(runs, &finding);
		vec_push(&verdict->findings, finding);
	}
	if (fmax(finding.share[BASE], finding.share[NEW]) >= NOTABLE_BACKGROUND)
		buf_printf(
			&runs->notes,
			"functions' shares leave out garbage collection, JIT compilation and interrupts: %.1f%% of the base, and %.1f%% of the new side\n",
			100 * finding.share[BASE], 100 * finding.share[NEW]);
	free(amount);
	free(key_at);
}

static void compare_functions(struct verdict *verdict, const struct runs *program,
			      double min_change)
{
	struct amount *amounts = runs_sum_functions(program);
	struct rule rule = {
		.runs = program,
		.is_absolute = verdict->is_absolute,
		.min_change = min_change,
		.one_test = stats_threshold(1),
		.median_growth =
			verdict->is_absolute ? 1 : allowance_median_growth(program, amounts),
	};

	verdict->tests = count_tests(&rule, amounts);
	rule.threshold = stats_threshold(verdict->tests);
	rule.chief_threshold =
		stats_threshold(verdict->tests * (rule.is_absolute ? 1 : SHARE_MARGIN));
	verdict->least_rise = find_least_rise(&rule);

	double *allowances = allowance_find(program, amounts, min_change);
	bool *fails = find_failures(verdict->runs, &rule, amounts, allowances);
	blame(verdict, &rule, amounts, allowances, fails);
	compare_background(verdict, rule);
	free(fails);
	free(allowances);
	free(amounts);
}

void compare(struct verdict *verdict, double min_change, bool total_rose_far)
{
	struct runs program = runs_of_program(verdict->runs);
	size_t notes_len = verdict->runs->notes.len;

	compare_functions(verdict, &program, min_change);
	if (total_rose_far && !verdict->findings.count) {
		verdict->runs->notes.len = notes_len;
		verdict->is_absolute = true;
		compare_functions(verdict, &program, min_change);
	}
	runs_deinit_program(&program);
}
