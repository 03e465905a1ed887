/* The name given to -o, in which %p is the program's pid, %h the host and %% a percent sign. */
#pragma once

#include "lib/base/buf.h"
#include "lib/base/error.h"

int output_name_expand(const char *pattern, uint32_t pid, struct buf *ret, struct error *err);
