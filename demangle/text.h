/* Demangling the symbols in any text. */
#pragma once

#include "demangle/demangler.h"
#include "lib/io/output.h"

/* Copies the file with its symbols demangled. What has arrived is written before reading on. */
int demangle_text(struct demangler *demangler, const char *path, struct output *out,
		  struct error *err);
