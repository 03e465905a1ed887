/*
 * Which files a profile may have shown. It may be someone else's, and name a key or a password
 * file; and a listing or a report is passed on. pannotate(1) has the rules.
 */
#pragma once

#include <sys/stat.h>

#include "lib/input/source.h"

/* NULL if the file may be shown, or else why not: "is withheld: ...". mode is the file's. */
const char *source_guard_objection(const char *path, mode_t mode, const struct search *search);
