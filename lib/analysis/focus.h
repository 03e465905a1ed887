/* The changes that pfocus makes to a profile, one for each option. */
#pragma once

#include "lib/names/pattern.h"
#include "lib/profile/profile.h"

enum focus_action {
	FOCUS_KEEP,
	FOCUS_DROP,
	FOCUS_HIDE,
	FOCUS_ONLY,
	FOCUS_FROM,
	FOCUS_UNTIL,
	FOCUS_RENAME,
	FOCUS_REVERSE,
};

struct focus_step {
	enum focus_action action;
	const char *argument; /* as given; NULL for FOCUS_REVERSE */

	/* Set by focus_step_prepare(). */
	char *pattern_text;
	const char *replacement;
	struct pattern pattern;
};

/* Reads the argument. After a failure there is nothing to release. */
int focus_step_prepare(struct focus_step *step, bool is_literal, struct error *err);
void focus_step_deinit(struct focus_step *step);

/* Warns if the pattern matches no frame of the stacks that are left. */
int focus_step_apply(const struct focus_step *step, struct profile *profile, struct error *err);
