/* Compares the new side with the base, function by function. */
#pragma once

#include "filters/pgate/allowance.h"
#include "filters/pgate/verdict.h"

struct rule {
	const struct runs *runs;
	bool is_absolute;
	double min_change; /* as a share */
	/* The evidence that is needed. */
	double one_test;
	double threshold;       /* corrected for the number of tests */
	double chief_threshold; /* for the share, or with --absolute for the weight */
	double median_growth;   /* of the functions; 1 with --absolute */
};

/* In shares of each side's total, or with --absolute, of the base's. */
double rule_rise(const struct rule *rule, double base_weight, double new_weight);

static inline double rule_amount_rise(const struct rule *rule, const struct amount *amount)
{
	return rule_rise(rule, amount->weight[BASE].mean, amount->weight[NEW].mean);
}

/* How a rise was judged: the first reason that it does not fail, or none. */
enum judgement {
	RISE_IS_SMALL,
	RISE_IS_IN_SAMPLING_ERROR,
	RISE_IS_ONLY_IN_SHARE,
	RISE_IS_IN_DRIFT,
	RISE_IS_IN_SPREAD,
	RISE_FAILS,
};

enum judgement rule_judge(const struct rule *rule, const struct amount *amount);

/* The weakest of the evidence that rule_judge() looks at, by sampling error alone. */
double rule_evidence(const struct rule *rule, const struct amount *amount);

/*
 * Adds the functions that are to blame to the verdict. If the total rose far and no share shows
 * why, it compares weights alone.
 */
void compare(struct verdict *verdict, double min_change, bool total_rose_far);
