#include "filters/pgate/stats.h"

#include <math.h>

/*
 * With fewer, Student's t is so wide that a second run of one side would hide nearly any change.
 * Three runs a side have this many.
 */
#define FREEDOM_MIN 4

void spread_add(struct spread *spread, size_t run, double value)
{
	double deviation = value - spread->mean;

	spread->mean += deviation / (double)(run + 1);
	spread->squares += deviation * (value - spread->mean);
}

/* A count's part of the likelihood-ratio statistic G, which holds for small counts too. */
static double deviance(double count, double expected)
{
	return count > 0 && expected > 0 ? 2 * count * log(count / expected) : 0;
}

/* G for two Poisson counts, against their having one rate for each unit of exposure. */
static double rates_differ(const double *rate, const double *exposure)
{
	double base = rate[BASE] * exposure[BASE], new = rate[NEW] * exposure[NEW];
	double common = (base + new) / (exposure[BASE] + exposure[NEW]);

	return deviance(base, common * exposure[BASE]) + deviance(new, common * exposure[NEW]);
}

/* Wallace's approximation of the z that is as unlikely as Student's t. */
static double z_of_t(double t, double freedom)
{
	return (8 * freedom + 1) / (8 * freedom + 3) * sqrt(freedom * log1p(t * t / freedom));
}

/*
 * The evidence in a rise whose sampling variance is known, once the runs' own spread is allowed
 * for. The sides pool their spread, so a side with one run borrows the other's. Only what exceeds
 * sampling error is an estimate, so only that costs degrees of freedom (Satterthwaite).
 */
static double allow_for_runs(double z, double rise, double variance, const struct sampling *sides,
			     const struct spread *spreads)
{
	double freedom = 0, squares = 0, scale = 0;

	for (int side = BASE; side < SIDES; side++) {
		if (!sides[side].runs)
			continue;
		freedom += (double)sides[side].runs - 1;
		squares += spreads[side].squares;
		scale += 1 / (double)sides[side].runs;
	}

	double observed = freedom > 0 ? scale * squares / freedom : 0;
	if (z <= 0 || observed <= variance)
		return z;

	double estimated = 1 - variance / observed;
	freedom = fmax(freedom, FREEDOM_MIN) / (estimated * estimated);
	return fmin(z, z_of_t(rise / sqrt(observed), freedom));
}

/* No single sample may decide, so the heaviest is left out: a correction for continuity. */
static double cautious_weight(const struct sampling *sides, const struct amount *amount)
{
	return amount->weight[NEW].mean - sides[NEW].heaviest;
}

struct evidence stats_share_rise(const struct sampling *sides, const struct amount *amount)
{
	double share[SIDES] = { amount->weight[BASE].mean / sides[BASE].total,
				cautious_weight(sides, amount) / sides[NEW].total };
	double rest[SIDES] = { 1 - share[BASE], 1 - share[NEW] };
	double samples[SIDES] = { sides[BASE].total / sides[BASE].grain,
				  sides[NEW].total / sides[NEW].grain };

	if (share[NEW] <= share[BASE])
		return (struct evidence){ 0 };

	double z = sqrt(fmax(0, rates_differ(share, samples) + rates_differ(rest, samples)));
	double variance =
		share[BASE] * rest[BASE] / samples[BASE] + share[NEW] * rest[NEW] / samples[NEW];
	return (struct evidence){ z, allow_for_runs(z, share[NEW] - share[BASE], variance, sides,
						    amount->share) };
}

struct evidence stats_weight_rise(const struct sampling *sides, const struct amount *amount)
{
	double weight[SIDES] = { amount->weight[BASE].mean, cautious_weight(sides, amount) };
	double exposure[SIDES] = { 1 / sides[BASE].grain, 1 / sides[NEW].grain };

	if (weight[NEW] <= weight[BASE])
		return (struct evidence){ 0 };

	double z = sqrt(fmax(0, rates_differ(weight, exposure)));
	double variance = weight[BASE] * sides[BASE].grain + weight[NEW] * sides[NEW].grain;
	return (struct evidence){ z, allow_for_runs(z, weight[NEW] - weight[BASE], variance, sides,
						    amount->weight) };
}

double stats_total_rise(const struct sampling *sides, const struct spread *totals, double variance)
{
	double rise = totals[NEW].mean - totals[BASE].mean;
	double z = variance > 0 ? rise / sqrt(variance) : INFINITY;

	return rise > 0 ? allow_for_runs(z, rise, variance, sides, totals) : 0;
}

double stats_share_above(const struct sampling *sides, const struct amount *amount, double limit)
{
	const struct sampling alone[SIDES] = { [NEW] = sides[NEW] };
	double share = cautious_weight(sides, amount) / sides[NEW].total;
	double samples = sides[NEW].total / sides[NEW].grain;

	/* One sample is enough to show that a share is not 0. */
	if (limit <= 0)
		return amount->weight[NEW].mean > 0 ? INFINITY : 0;
	if (share <= limit)
		return 0;

	double z =
		sqrt(fmax(0, samples * (deviance(share, limit) + deviance(1 - share, 1 - limit))));
	return allow_for_runs(z, share - limit, share * (1 - share) / samples, alone,
			      amount->share);
}

/* By the logarithm of the odds ratio. Half a sample in each cell lets a count be 0. */
double stats_grew_faster(const struct sampling *sides, const struct amount *amount,
			 const struct amount *other)
{
	double ratio = 0, variance = 0;

	for (int side = BASE; side < SIDES; side++) {
		double own = amount->weight[side].mean / sides[side].grain + 0.5;
		double others = other->weight[side].mean / sides[side].grain + 0.5;

		ratio += (side == NEW ? 1 : -1) * log(own / others);
		variance += 1 / own + 1 / others;
	}
	return fmax(0, ratio / sqrt(variance));
}

/* Bonferroni's correction, which holds however the tests depend on each other. */
double stats_threshold(size_t tests)
{
	double chance = FALSE_ALARM_RATE / fmax(1, (double)tests), low = 0, high = 10;

	while (high - low > 1e-6) {
		double z = (low + high) / 2;

		*(erfc(z / M_SQRT2) / 2 > chance ? &low : &high) = z;
	}
	return high;
}
