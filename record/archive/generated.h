/* Follows the processes that generate code, so as to archive their perf maps and jitdumps. */
#pragma once

#include "lib/base/intmap.h"
#include "record/archive/archive.h"
#include "record/model/settings.h"

/* Starts zeroed, but for the first two. It does nothing unless the settings ask for an archive. */
struct generated_files {
	const struct settings *settings;
	const struct origin *origin;

	/* Private. */
	VEC(struct generator) processes;
	struct intmap running; /* by pid */
};

void generated_files_deinit(struct generated_files *files);

void generated_files_follow(struct generated_files *files, const struct event *event);

/* Whether a live process may yet write names; or one whose flags say that it will, as it exits. */
bool generated_files_may_grow(struct generated_files *files, bool only_if_promised);

void generated_files_archive(struct generated_files *files, struct archive *archive);
