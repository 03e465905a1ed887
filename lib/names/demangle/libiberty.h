/* libiberty's demanglers, which allocate with the functions of lib/base/mem.h. */
#pragma once

#include "lib/base/mem.h"

/* Keeps out the rest of libiberty, which declares an xmalloc() and the like of its own. */
#define LIBIBERTY_H
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/ansidecl.h>
#include <libiberty/demangle.h>
#else /* Fedora and RHEL */
#include <ansidecl.h>
#include <demangle.h>
#endif

/* The one that lib/base/mem.h lacks. It is in dlang.c. */
void *xrealloc(void *old, size_t size);
