/* What a program and its libraries allow. */
#pragma once

#include "record/doctor/machine.h"

/* Finds it as running it would. The caller frees the path, which is NULL if there is none. */
char *program_find(const char *name, struct error *err);

void program_examine(struct findings *findings, const char *path,
		     const struct symbolizer_options *options, struct abilities abilities);
