/* The library that is preloaded. prec carries it within itself, so that a copy of prec has it too.
 */
#pragma once

#include <stdbool.h>

#include "lib/base/error.h"

/*
 * The path of a file with the library, which the caller frees; or NULL. The file is named by its
 * contents and is never removed, since the program's children may start after prec has ended.
 */
char *heap_library_install(struct error *err);

/* Whether a mapping with that path is of the file that has been installed. */
bool heap_library_is_at(const char *path);
