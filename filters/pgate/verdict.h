/* What the gate found, and the words that all the formats share. */
#pragma once

#include "filters/pgate/runs.h"

/* Each is also the exit status. */
enum outcome {
	OUTCOME_PASS,
	OUTCOME_FAIL,
	OUTCOME_TROUBLE,
};

/* A function that got heavier, or a limit of the budget that was broken. */
struct finding {
	struct str name;
	uint32_t node;    /* where its call path ends, in the joint tree */
	double path_part; /* of the rise, or of the weight for a budget, that is on that path */
	enum metric metric;
	double weight[SIDES], share[SIDES];
	double excess; /* the rise, or the distance above the limit, as a share */
	bool is_over_budget;
	double limit;
};

struct verdict {
	struct runs *runs; /* which has the problems and the notes */
	VEC(struct finding) findings;

	/* Of the comparison with a base. */
	bool is_absolute;
	size_t tests;
	double least_rise; /* that would fail a function of TYPICAL_SHARE; 0 if none would */
	double total_limits[TOTALS]; /* on the rise, as a share */
	bool is_over[TOTALS], has_max_total;

	size_t limits; /* in the budget */
};

#define TYPICAL_SHARE 0.1
/* So that a share that is exactly at a limit is taken for that, however it was rounded. */
#define SHARE_ROUNDING 1e-12

bool verdict_has_failure(const struct verdict *verdict);
enum outcome verdict_outcome(const struct verdict *verdict);

/* Sets a finding's weights, and its shares of those runs. */
void finding_set_amount(struct finding *finding, const struct runs *runs,
			const struct amount *amount);

/* Puts the worst finding first. */
void verdict_sort(struct verdict *verdict);

/* Whether every run gives it, and it is more than the total under another name. */
bool verdict_shows(const struct verdict *verdict, enum total which);

/* False with no base or an empty one, or with no verdict and a side whose unit may not be the
 * other's. */
bool verdict_can_compare(const struct verdict *verdict, enum total which);

/* As a share of the base's. */
double verdict_change(const struct verdict *verdict, enum total which);

/* The nodes of a finding's path, from the root. The caller frees the array. */
uint32_t *verdict_path(const struct verdict *verdict, const struct finding *finding, size_t *count);

/* These add printable text with no newline. */

/* "FAIL: 2 regressions" */
void verdict_add_headline(struct buf *text, const struct verdict *verdict);
/* "Total: +5.2%, from 1.21 s (1,203 samples) to ..." */
void verdict_add_total(struct buf *text, const struct verdict *verdict, enum total which);
/* "self rose by 5.0 points, from 12.0% (481 ms) to ..." */
void verdict_add_change(struct buf *text, const struct verdict *verdict,
			const struct finding *finding);
/* "app > main > parse", less the middle of a long path; and its part, if others matter */
void verdict_add_path(struct buf *text, const struct verdict *verdict,
		      const struct finding *finding);
/* A name, shortened if it is very long. */
void verdict_add_name(struct buf *text, struct str name);

/* Adds a line for how sensitive the comparison was, and one for each of the runs' notes. */
void verdict_add_notes(struct buf *lines, const struct verdict *verdict);

/* Adds a line for each total that is shown. */
void verdict_add_totals(struct buf *lines, const struct verdict *verdict);

typedef void verdict_writer(const struct verdict *verdict, struct buf *out);

verdict_writer write_text, write_json, write_junit, write_markdown;
