/* What this machine allows this user, found by trying it on prec and on a child of its own. */
#pragma once

#include "record/doctor/findings.h"
#include "record/model/settings.h"

struct abilities {
	/* The way in which a plain recording would sample: one of them, or neither. */
	bool has_perf_events, has_ptrace;
	bool can_choose_ptrace;
};

struct abilities machine_examine(struct findings *findings, const struct settings *settings);
