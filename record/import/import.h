/* Reads a saved profile. */
#pragma once

#include "lib/io/output.h"
#include "record/model/settings.h"

/* Writes the sample stream of the profile at path, and prints the summary. */
int import_convert(const struct settings *settings, const char *path, struct output *out,
		   struct error *err);

/* The signal that made import_convert() stop reading a pipe and finish, or 0. */
int import_stopping_signal(void);
