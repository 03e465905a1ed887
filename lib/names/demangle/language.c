#include "lib/names/demangle/language.h"

#include "lib/base/mem.h"

#define LANGUAGE(prefix, demangle)                       \
	{                                                \
		{ prefix, sizeof(prefix) - 1 }, demangle \
	}

/* A legacy Rust symbol is valid C++ too, so Rust comes first. */
static const struct {
	struct str prefix;
	demangle_fn *demangle;
} languages[] = {
	LANGUAGE("_ZN", demangle_rust_legacy), LANGUAGE("_Z", demangle_cxx),
	LANGUAGE("_R", demangle_rust_v0),      LANGUAGE("_D", demangle_dlang),
	LANGUAGE("_GLOBAL_", demangle_cxx),
};

bool has_mangled_prefix(struct str text)
{
	for (size_t i = 0; i < ARRAY_LEN(languages); i++) {
		if (str_starts_with(text, languages[i].prefix))
			return true;
	}
	return false;
}

bool demangle_any(struct str symbol, bool params, struct answer *answer)
{
	for (size_t i = 0; i < ARRAY_LEN(languages); i++) {
		answer->len = 0;
		if (str_starts_with(symbol, languages[i].prefix) &&
		    languages[i].demangle(symbol, params, answer))
			return true;
	}
	return false;
}
