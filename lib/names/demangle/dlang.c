/* D. */
#include "lib/names/brackets.h"
#include "lib/names/demangle/language.h"
#include "lib/names/demangle/libiberty.h"

static struct answer *metered;

/*
 * The D demangler has no callback, but it grows its strings with this function. Defining it here
 * meters that growth, and keeps libiberty's allocator, which clashes with ours, out of the link.
 */
void *xrealloc(void *old, size_t size)
{
	if (metered)
		answer_spend(metered, size);
	return xreallocarray(old, size, 1);
}

/* Drops the last "(...)" and the qualifiers after it, unless those are template arguments. */
static struct str without_params(struct str name)
{
	struct str rest = name;

	while (str_cut_suffix(&rest, STR(" const")) || str_cut_suffix(&rest, STR(" immutable")) ||
	       str_cut_suffix(&rest, STR(" inout")) || str_cut_suffix(&rest, STR(" shared")))
		;

	const char *open = brackets_last_group(rest);
	return open && open > name.ptr && open[-1] != '!' ? str_between(name.ptr, open) : name;
}

bool demangle_dlang(struct str symbol, bool params, struct answer *answer)
{
	char *bare = xstrdup(symbol.ptr);

	/* libiberty does not know the suffixes of clones, such as ".part.0", in D. */
	*strchrnul(bare, '.') = '\0';
	metered = answer;

	char *text = dlang_demangle(bare, DMGL_PARAMS);
	metered = NULL;
	free(bare);
	if (!text)
		return false;

	struct str name = params ? str_from(text) : without_params(str_from(text));
	answer_add(name.ptr, name.len, answer);
	free(text);
	return true;
}
