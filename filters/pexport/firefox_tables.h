/* The tables of a Firefox profile that describe stacks. */
#pragma once

#include "lib/io/output.h"
#include "lib/profile/profile.h"

/* Adds the JSON array of the categories that the frames refer to. */
void firefox_add_categories(struct buf *buf);

/* Writes the "shared" object. The stack of node n has the index n - 1. */
void firefox_write_tables(const struct profile *profile, struct output *out);
