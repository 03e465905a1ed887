/*
 * Rewrites a C++ symbol in the older forms of the Itanium ABI's grammar, which libiberty reads.
 *
 * Template-parameter declarations and requires-clauses are left out, as they are no part of a
 * name. But they count in the numbering of substitutions ("S3_"), and later parts refer to them.
 * So each substitution is replaced by its text, and the new symbol has none.
 */
#pragma once

#include "lib/base/buf.h"

/*
 * The compilers disagree on what counts as a substitution: "T::a" in the expression "T::a::b", a
 * concept that has arguments, a class in its own constraints, and the base class in an inheriting
 * constructor.
 */
enum cxx_dialect {
	CXX_CLANG,
	CXX_GCC,
	CXX_UNKNOWN, /* writes "?" for each substitution that they may number differently */
};

/* Starts each qualifier or ABI tag that the rewriting adds. See remove_marks(). */
#define CXX_MARK "\001"

struct cxx_rewrite {
	struct buf symbol; /* the caller releases it */
	bool is_valid;
	bool depends_on_dialect; /* another dialect may give another result */
	size_t cost;             /* in the units of answer.h */
};

/* The symbol has a NUL after it. Gives up once the cost is over the allowance. */
struct cxx_rewrite cxx_rewrite(struct str symbol, enum cxx_dialect dialect, size_t allowance);
