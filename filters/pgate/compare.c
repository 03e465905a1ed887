#include "filters/pgate/compare.h"

#include <math.h>

#include "filters/pgate/blame.h"

/* Real shares vary a little more than sampling explains, so they get this part of the rate. */
#define SHARE_MARGIN 4
/* The most of the machine's drift that is taken off a function's own weight. */
#define DRIFT_MAX 1.3
/* Where the rest slowed by a factor, a function may have slowed by this power of it more. */
#define DRIFT_UNEVENNESS 0.5
/* Beside a total above this share, what is left is too brief to measure the machine by. */
#define WHOLE_PROGRAM 0.85
/* The most that a busy machine slows such a total by, beyond what is left. */
#define WHOLE_DRIFT_MAX 1.8
/* A total that rose by this much gets a note, if nothing fails. */
#define NOTABLE_TOTAL_RISE 0.1

double rule_rise(const struct rule *rule, double base_weight, double new_weight)
{
	const struct sampling *sides = rule->runs->sampling;

	return new_weight / sides[rule->is_absolute ? BASE : NEW].total -
	       base_weight / sides[BASE].total;
}

/*
 * Once a part is faster, every other share has risen, and only the weights keep the rest from
 * failing. A machine that is a little slower than last time must not take that away.
 */
static struct amount drifted(const struct rule *rule, struct amount amount)
{
	const struct sampling *sides = rule->runs->sampling;

	if (sides[NEW].total < sides[BASE].total)
		amount.weight[BASE].mean *= fmax(1, fmin(rule->drift.factor, DRIFT_MAX));
	return amount;
}

/*
 * A busy machine does not slow all code alike: what waits for memory or shares a core suffers more.
 * So where the rest of the profile slowed too, a share may have gained by part of that factor.
 */
static bool outlasts_drift(const struct rule *rule, struct amount amount)
{
	const struct sampling *sides = rule->runs->sampling;
	double base = amount.weight[BASE].mean, base_rest = sides[BASE].total - base;
	double new_rest = sides[NEW].total - amount.weight[NEW].mean;

	if (!rule->drift.is_broad || base_rest <= 0 || new_rest <= base_rest)
		return true;
	base *= pow(fmin(rule->drift.factor, new_rest / base_rest), DRIFT_UNEVENNESS);
	amount.weight[BASE].mean = sides[BASE].total * base / (base + base_rest);
	return rule_amount_rise(rule, &amount) >= rule->min_change &&
	       stats_share_rise(sides, &amount).by_sampling >= rule->chief_threshold;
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
	if (!weight_rose(rule, &own) || !outlasts_drift(rule, *amount))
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

/* Whether a total that is nearly the whole program may have grown by the machine's doing. */
static bool is_whole_and_drifted(const struct rule *rule, const struct amount *amount)
{
	const struct sampling *sides = rule->runs->sampling;
	double base = amount->weight[BASE].mean, new = amount->weight[NEW].mean;

	if (!rule->drift.is_broad || base <= WHOLE_PROGRAM * sides[BASE].total)
		return false;

	double rest_growth = (sides[NEW].total - new) / (sides[BASE].total - base);
	return new / base <= WHOLE_DRIFT_MAX *fmax(1, rest_growth) &&
	       pow(new / base, DRIFT_UNEVENNESS) <= rule->drift.factor;
}

static enum judgement judge_slot(const struct rule *rule, uint32_t slot,
				 const struct amount *amount)
{
	enum judgement judgement = rule_judge(rule, amount);

	if (judgement == RISE_FAILS && slot % METRICS == METRIC_TOTAL &&
	    is_whole_and_drifted(rule, amount))
		return RISE_IS_IN_DRIFT;
	return judgement;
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

/* For each slot, whether it fails. The caller frees the array. */
static bool *find_failures(struct runs *runs, const struct rule *rule, const struct amount *amounts,
			   const double *allowances)
{
	size_t slots = runs_function_count(runs) * METRICS;
	struct near_miss misses[RISE_FAILS + 1] = { 0 }, excused = { 0 };
	bool *fails = xcalloc(slots, sizeof(*fails)), any = false;

	for (uint32_t slot = 0; slot < slots; slot++) {
		struct amount allowed = amounts[slot];
		enum judgement judgement = judge_slot(rule, slot, &allowed);
		struct near_miss miss = { slot, rule_amount_rise(rule, &allowed) };
		struct near_miss *largest = judgement == RISE_FAILS ? &excused : &misses[judgement];

		allowed.weight[BASE].mean = fmin(allowed.weight[BASE].mean + allowances[slot],
						 runs->sampling[BASE].total);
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
	return fails;
}

static void judge_total(struct verdict *verdict)
{
	struct runs *runs = verdict->runs;
	const struct side *base = &runs->sides[BASE], *new = &runs->sides[NEW];
	const struct spread totals[SIDES] = { base->total, new->total };

	if (!verdict->has_max_total && !verdict->is_absolute && !verdict->findings.count &&
	    verdict_total_change(verdict) >= NOTABLE_TOTAL_RISE)
		buf_add(&runs->notes,
			STR("the total rose, which alone may be a slower machine; --max-total fails on it\n"));
	if (!verdict->has_max_total ||
	    verdict_total_change(verdict) <= verdict->max_total + SHARE_ROUNDING)
		return;
	verdict->total_is_over = stats_total_rose(runs->sampling, totals,
						  base->total_variance + new->total_variance);
	if (!verdict->total_is_over)
		buf_printf(
			&runs->notes,
			"the total rose by more than %g%%, but within its noise; more runs would tell\n",
			100 * verdict->max_total);
}

void compare(struct verdict *verdict, double min_change)
{
	struct amount *amounts = runs_sum_functions(verdict->runs);
	struct rule rule = {
		.runs = verdict->runs,
		.is_absolute = verdict->is_absolute,
		.min_change = min_change,
		.one_test = stats_threshold(1),
		.drift = verdict->is_absolute ? (struct drift){ .factor = 1 }
					      : allowance_find_drift(verdict->runs, amounts),
	};

	verdict->tests = count_tests(&rule, amounts);
	rule.threshold = stats_threshold(verdict->tests);
	rule.chief_threshold =
		stats_threshold(verdict->tests * (rule.is_absolute ? 1 : SHARE_MARGIN));
	verdict->least_rise = find_least_rise(&rule);

	double *allowances = allowance_find(verdict->runs, amounts, min_change);
	bool *fails = find_failures(verdict->runs, &rule, amounts, allowances);
	blame(verdict, &rule, amounts, allowances, fails);
	judge_total(verdict);
	free(fails);
	free(allowances);
	free(amounts);
}
