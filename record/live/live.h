/* Runs a program and records it. */
#pragma once

#include "record/settings.h"

/* output_pattern is -o's value, or NULL. Reports its own errors, and returns prec's exit status. */
int live_record(const struct settings *settings, char **command, const char *output_pattern);
