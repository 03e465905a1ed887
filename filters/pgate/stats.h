/*
 * Whether a rise is more than noise. Evidence is a z-score: how many standard deviations a normal
 * variable would have to be above its mean to be as unlikely. It is 0 where nothing rose.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The chance of a false alarm that one comparison may have. */
#define FALSE_ALARM_RATE 0.01

/* Indexes of the arrays below. */
enum {
	BASE,
	NEW,
	SIDES,
};

/* How a side was sampled. Its weights are means over its runs. */
struct sampling {
	size_t runs;
	double total;
	/* What a sample adds to a mean. A weight w has a sampling variance of w times this. */
	double grain;
	/* The most that any one sample can have added. */
	double heaviest;
};

/* One quantity over the runs of a side. Starts zeroed. */
struct spread {
	double mean, squares; /* of the deviations from the mean */
};

/* Adds the value in run number `run`. Every run is added, in order from 0. */
void spread_add(struct spread *spread, size_t run, double value);

/* Some set of stacks, on both sides. Starts zeroed. */
struct amount {
	struct spread weight[SIDES], share[SIDES];
};

struct evidence {
	double by_sampling; /* allowing for sampling error alone */
	double by_runs;     /* and for the spread between runs, so never more */
};

struct evidence stats_share_rise(const struct sampling *sides, const struct amount *amount);
struct evidence stats_weight_rise(const struct sampling *sides, const struct amount *amount);

/* For the sides' totals, whose difference has the given sampling variance, which may be 0. */
double stats_total_rise(const struct sampling *sides, const struct spread *totals, double variance);

/* That the new side's share is above a fixed one. */
double stats_share_above(const struct sampling *sides, const struct amount *amount, double limit);

/* That one amount grew by a larger factor than another, whose stacks are different ones. */
double stats_grew_faster(const struct sampling *sides, const struct amount *amount,
			 const struct amount *other);

/* The evidence that each of so many tests needs, for FALSE_ALARM_RATE to hold for all together. */
double stats_threshold(size_t tests);
