/* prec --list-events */
#pragma once

#include "lib/io/output.h"

/* Writes a line for each event that this user can open here. Warns of what is missing. */
int events_list(struct output *out, struct error *err);
