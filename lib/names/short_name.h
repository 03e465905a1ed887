/* Finds the function's own name among scopes, template arguments and parameters. */
#pragma once

#include "lib/base/buf.h"

#define SHORT_NAME_BREAK '\t'

/*
 * Adds a printable name with its arguments folded, and BRIEF_BREAK after each scope that a label
 * may leave out. The last piece is the own name: "std::\tvector<…>::\tpush_back(…)".
 */
void short_name_add(struct buf *brief, struct str name);
