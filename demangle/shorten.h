/* Folds the template and generic arguments in a demangled name. */
#pragma once

#include "lib/base/buf.h"

/*
 * Adds the name with "<…>" for each outermost argument list, or "!(…)" in D, and without libc++'s
 * version tags. From a bracket that is never closed, the rest is added as it is.
 */
void shorten_name(struct buf *buf, struct str name);
