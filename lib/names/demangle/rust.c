/* Rust, without hashes and crate disambiguators. */
#include "lib/names/demangle/language.h"
#include "lib/names/demangle/libiberty.h"

bool demangle_rust_legacy(struct str symbol, bool params, struct answer *answer)
{
	/* Looking for the hash spares most C++ symbols a parse. */
	return strstr(symbol.ptr, "17h") &&
	       rust_demangle_callback(symbol.ptr, 0, answer_add, answer);
}

/* The next 'G' that would bind more than 63 lifetimes, if it is a binder at all. */
static const char *find_large_binder(const char *from)
{
	for (const char *at = from; (at = strchr(at + 1, 'G'));) {
		if ((at[-1] == 'F' || at[-1] == 'D') && at[1] && at[1] != '_' && at[2] != '_')
			return at;
	}
	return NULL;
}

/*
 * libiberty counts through a binder's lifetimes, up to 2^64 of them, even where it prints nothing.
 * The same letters also occur in identifiers and hashes. There another letter does as well, while
 * in place of a binder it is an error; so a trial with the letter changed tells the two apart.
 */
static bool has_large_binder(struct str symbol, struct answer *answer)
{
	const char *at = find_large_binder(symbol.ptr);

	if (!at)
		return false;

	char *trial = xstrdup(symbol.ptr);
	for (; at; at = find_large_binder(at))
		trial[at - symbol.ptr] = 'Z';

	bool is_valid = rust_demangle_callback(trial, 0, answer_add, answer);
	free(trial);
	answer->len = 0;
	return !is_valid;
}

bool demangle_rust_v0(struct str symbol, bool params, struct answer *answer)
{
	return !has_large_binder(symbol, answer) &&
	       rust_demangle_callback(symbol.ptr, 0, answer_add, answer);
}
