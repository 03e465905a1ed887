/* The changes that pfocus makes to a profile, one for each option. */
#pragma once

#include "lib/pattern.h"
#include "lib/profile.h"

enum action {
	ACTION_KEEP,
	ACTION_DROP,
	ACTION_HIDE,
	ACTION_FROM,
	ACTION_UNTIL,
	ACTION_RENAME,
	ACTION_REVERSE,
};

struct step {
	enum action action;
	const char *argument; /* as given; NULL for ACTION_REVERSE */

	/* Set by step_prepare(). */
	char *pattern_text;
	const char *replacement;
	struct pattern pattern;
};

/* Reads the argument. After a failure there is nothing to release. */
int step_prepare(struct step *step, bool is_literal, struct error *err);
void step_deinit(struct step *step);

/* Warns if the pattern matches no frame of the stacks that are left. */
int step_apply(const struct step *step, struct profile *profile, struct error *err);
