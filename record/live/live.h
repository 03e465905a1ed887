/* Records a program that it runs, or what is running already. */
#pragma once

#include "record/model/recorder.h"

/*
 * The command may be empty if the settings name a target. output_pattern is -o's value, or NULL.
 * Reports its own errors, and returns prec's exit status.
 */
int live_record(const struct settings *settings, const struct recorder *recorder, char **command,
		const char *output_pattern);
