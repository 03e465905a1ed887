/* The recordings of both sides, laid over one call tree so that their functions can be compared. */
#pragma once

#include "filters/pgate/runtime.h"
#include "filters/pgate/stats.h"
#include "lib/analysis/costs.h"
#include "lib/cli/options.h"

#define NO_FUNCTION GROUP_NONE

enum metric {
	METRIC_SELF,
	METRIC_TOTAL,
	METRICS,
};

extern const char *const metric_words[METRICS];

/* What is measured of a run as a whole. */
enum total {
	TOTAL_WEIGHT,
	TOTAL_CPU,
	TOTAL_WALL,
	TOTALS,
};

extern const char *const total_keys[TOTALS];

struct run {
	VEC(struct stack) stacks; /* in the joint tree */
	double total;
};

struct side {
	VEC(struct run) runs;
	struct spread totals[TOTALS];
	struct spread runnable; /* in ns: waiting for a CPU, added over the threads */
	bool lacks[TOTALS];     /* whether some run does not give it */
	double samples;         /* in all runs, after any filter; 0 if unknown */
	double total_variance;  /* from sampling. Only a heap or a filter gives a total any. */
	double truncated;       /* the mean weight of the stacks that lack their root */
	struct meta meta;       /* of the first run */
};

struct runs {
	struct side sides[SIDES]; /* the base may have no runs */
	struct sampling sampling[SIDES];
	/* Lines of text: why there can be no verdict, and what its reader should know. */
	struct buf problems, notes;
	bool is_heap;       /* the weights are a heap's, and the metadata has their error */
	bool has_spread;    /* a side has several runs */
	bool knows_threads; /* some run counts its thread frames */
	bool is_only_brief; /* the only problem is too few samples */

	struct profile joint;
	struct costs costs; /* of the joint profile. Its groups are the functions. */
	struct runtime runtime;
	/* For each node. */
	uint32_t *function_at; /* NO_FUNCTION for a marker, a thread's name or an interpreter */
	uint32_t *frame_at;    /* the node itself, or for a marker the nearest frame above */

	/* Private: nodes that some run takes for a thread's name. */
	VEC(uint32_t) comms;
};

/*
 * Reads each side's files, with names made stable from build to build. A recording that can be
 * read but not trusted is a problem, not a failure. Call runs_deinit() even after a failure.
 */
int runs_read(struct runs *runs, const string_list *paths, struct error *err);
void runs_deinit(struct runs *runs);

/*
 * The runs without their background work, except where a run has nothing else. All but the stacks
 * is borrowed; release those with runs_deinit_program().
 */
struct runs runs_of_program(const struct runs *runs);
void runs_deinit_program(struct runs *program);

static inline bool runs_have_base(const struct runs *runs)
{
	return runs->sides[BASE].runs.count > 0;
}

static inline bool runs_give(const struct runs *runs, enum total which)
{
	return !runs->sides[BASE].lacks[which] && !runs->sides[NEW].lacks[which];
}

static inline size_t runs_function_count(const struct runs *runs)
{
	return runs->costs.groups.count;
}

/* Where a function's amount stands in the array of runs_sum_functions(). */
static inline uint32_t slot_of(uint32_t function, enum metric metric)
{
	return function * METRICS + metric;
}

/* The self and total amount of every function. Recursion counts once. The caller frees it. */
struct amount *runs_sum_functions(const struct runs *runs);

/*
 * An amount for each key below key_count, of the stacks that end at the nodes with that key. Any
 * other key stands for none. The caller frees the array.
 */
struct amount *runs_sum_stacks(const struct runs *runs, const uint32_t *key_at, size_t key_count);

/* For each node, the mean weight on one side of the stacks that end there. The caller frees it. */
double *runs_mean_weights(const struct runs *runs, int side);

static inline double runs_share(const struct runs *runs, const struct amount *amount, int side)
{
	return amount->weight[side].mean / runs->sampling[side].total;
}

static inline double runs_truncated_share(const struct runs *runs, int side)
{
	return runs->sides[side].truncated / runs->sampling[side].total;
}
