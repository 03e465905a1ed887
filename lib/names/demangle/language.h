/* The manglings, one file each. They can crash or spin, so only a worker calls them. */
#pragma once

#include "lib/names/demangle/answer.h"

/* The symbol has a NUL after it. Returns false if it is not valid in this language. */
typedef bool demangle_fn(struct str symbol, bool params, struct answer *answer);

demangle_fn demangle_cxx, demangle_rust_legacy, demangle_rust_v0, demangle_dlang;

/* Tries each language whose prefix the symbol has. */
demangle_fn demangle_any;

/* Whether the text starts as a symbol of some language does. */
bool has_mangled_prefix(struct str text);

/* The bytes that make up a symbol, for assemblers and for c++filt. */
static inline bool is_symbol_char(char c)
{
	static const bool table[256] = {
		['a' ... 'z'] = true, ['A' ... 'Z'] = true, ['0' ... '9'] = true,
		['_'] = true,         ['$'] = true,         ['.'] = true,
	};

	return table[(unsigned char)c];
}
