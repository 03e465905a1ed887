/* The copy of /proc/self/maps that ends the profiles of gperftools and jemalloc. */
#pragma once

#include "record/import/data_file.h"
#include "record/session/session.h"

/*
 * Maps the code in it into process 0. The text must be the end of the file. Returns the program's
 * name, which lasts as long as the session, or NULL.
 */
const char *memory_map_add(struct session *session, struct str text, const struct data_file *file);
