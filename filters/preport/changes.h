/* The costs of a differential: one set of groups, and what each costs on either side. */
#pragma once

#include "lib/analysis/comparison.h"
#include "lib/analysis/costs.h"

enum part {
	PART_SELF,
	PART_TOTAL,
	PART_COUNT,
};

/* It points into the profile, which must not change while it lives, and must not be moved. */
struct changes {
	struct comparison comparison;
	/* Of every stack that either side has, at the larger of its weights. */
	struct costs joint;
	/* By enum profile_side. They borrow the joint's groups, whose own costs are not theirs. */
	struct costs sides[2];
	struct cost *group_costs[2];

	/* Private. */
	struct profile joint_profile;
};

/* Call changes_deinit() even after a failure. */
int changes_init(struct changes *changes, const struct profile *differential,
		 enum grouping grouping, struct error *err);
void changes_deinit(struct changes *changes);

/* Adds a line for each thing that a reader of these figures must know. It may hold any bytes. */
void changes_add_notes(struct buf *lines, const struct changes *changes);
