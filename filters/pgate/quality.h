/* How far a recording can be trusted. Problems and notes are added as lines of text. */
#pragma once

#include "filters/pgate/stats.h"
#include "lib/analysis/overview.h"

/* The first three are 0 if the number of samples is unknown, but a heap has a period. */
struct quality {
	double samples;        /* after any filter */
	double period;         /* of equal samples that would be as noisy */
	double heaviest;       /* a bound on the weight of any one sample */
	double kept;           /* the share of the recorded weight that filters left */
	double total_variance; /* from sampling */
	double truncated;      /* the share of the stacks that lack their root */
};

/* Whether the weights include waiting time. */
bool quality_has_waits(const struct meta *meta);

/* has_spread says that there are several runs, to show how much a long wait varies. */
struct quality quality_of(const struct overview *overview, const char *name, bool has_spread,
			  struct buf *problems, struct buf *notes);

/* Whether two profiles of the same thing had different events or samplers. */
bool quality_ways_differ(const struct meta *one, const struct meta *other);

/* Fails unless a profile measures the same thing as the first, which may have no metadata. */
int quality_check_alike(const struct meta *first, const struct meta *meta, const char *name,
			struct buf *notes, struct error *err);

/* Adds a problem if all the runs of a side have too few samples between them. */
void quality_check_enough(const struct sampling *sampling, double samples, const char *name,
			  struct buf *problems);

/* Adds a problem if the sides' shares of truncated stacks are far apart. */
void quality_check_truncated_alike(double base, double new, struct buf *problems);
