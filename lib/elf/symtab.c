#include "lib/elf/symtab.h"

/* A damaged file may claim any number. */
#define RESERVED_MAX ((size_t)1 << 21)

void symtab_deinit(struct symtab *tab)
{
	vec_deinit(&tab->symbols);
	vec_deinit(&tab->ranges);
	arena_deinit(&tab->arena);
}

void symtab_reserve(struct symtab *tab, size_t count)
{
	count = count < RESERVED_MAX ? count : RESERVED_MAX;
	vec_reserve(&tab->symbols, tab->symbols.count + count);
	vec_reserve(&tab->ranges, tab->ranges.count + count);
}

void symtab_add(struct symtab *tab, uint64_t start, uint64_t end, struct symbol symbol)
{
	ranges_add(&tab->ranges, start, end, (uint32_t)tab->symbols.count);
	vec_push(&tab->symbols, symbol);
}

/*
 * Settles the unsized symbols among ranges[first..after), which start together. sized_reach is the
 * greatest end of the sized symbols so far, and the new one is returned.
 */
static uint64_t settle_sizes(struct symtab *tab, size_t first, size_t after, uint64_t sized_reach)
{
	struct range *ranges = tab->ranges.items;
	uint64_t start = ranges[first].start;
	uint64_t end = start;

	for (size_t i = first; i < after; i++) {
		if (!tab->symbols.items[ranges[i].item].unsized && ranges[i].end > end)
			end = ranges[i].end;
	}

	uint64_t new_reach = end > sized_reach ? end : sized_reach;
	/* Inside a sized function, an unsized symbol is only a label and stays empty. */
	if (new_reach <= start)
		end = after < tab->ranges.count ? ranges[after].start : UINT64_MAX;
	for (size_t i = first; i < after; i++) {
		if (tab->symbols.items[ranges[i].item].unsized && ranges[i].end > end)
			ranges[i].end = end;
	}
	return new_reach;
}

void symtab_finish(struct symtab *tab)
{
	const range_table *ranges = &tab->ranges;
	uint64_t sized_reach = 0;

	ranges_sort(&tab->ranges);
	for (size_t first = 0, after = 0; first < ranges->count; first = after) {
		while (after < ranges->count &&
		       ranges->items[after].start == ranges->items[first].start)
			after++;
		sized_reach = settle_sizes(tab, first, after, sized_reach);
	}
	ranges_sort(&tab->ranges);
}

static struct str name_of(const struct symbol *symbol)
{
	struct str name = str_from(symbol->name);

	/* glibc's label for calls within itself, which may be a function's only symbol. */
	if (name.len > strlen("__GI_") && name.ptr[strlen("__GI_")] != '@')
		str_cut_prefix(&name, STR("__GI_"));
	/* Go's linker marks functions with the old calling convention; its own tools do not. */
	if (name.len > strlen(".abi0"))
		str_cut_suffix(&name, STR(".abi0"));
	return str_ends_with(name, STR("@plt")) ? name : str_split(&name, '@');
}

/* Lower is more public: "free" before "__libc_free", "cfree@GLIBC_2.2.5" and "__GI___libc_free". */
static uint64_t obscurity(const struct symbol *symbol)
{
	const char *version = strchr(symbol->name, '@');
	uint64_t binding = symbol->binding;
	uint64_t underscores = strspn(symbol->name, "_");

	if (str_starts_with(str_from(symbol->name), STR("__GI_")))
		underscores = UINT8_MAX;
	/* These are the vDSO's documented names, and tell its functions from libc's. */
	if (str_starts_with(str_from(symbol->name), STR("__vdso_")))
		underscores = 0;

	if (version && version[1] != '@' && binding < BINDING_OLD_VERSION)
		binding = BINDING_OLD_VERSION;

	uint64_t reach = binding == BINDING_WEAK ? BINDING_GLOBAL : binding;
	return reach << 60 | (underscores & 0xff) << 50 | binding << 40 | name_of(symbol).len;
}

static bool is_better(const struct symbol *a, const struct symbol *b)
{
	uint64_t a_rank = obscurity(a), b_rank = obscurity(b);

	return a_rank != b_rank ? a_rank < b_rank : strcmp(a->name, b->name) < 0;
}

bool symtab_lookup(const struct symtab *tab, uint64_t addr, struct symbol_match *ret)
{
	const struct range *last = ranges_find(&tab->ranges, addr);

	if (!last)
		return false;

	const struct symbol *best = &tab->symbols.items[last->item];
	for (const struct range *alias = last;
	     alias > tab->ranges.items && alias[-1].start == last->start;) {
		alias--;
		if (alias->end > addr && is_better(&tab->symbols.items[alias->item], best))
			best = &tab->symbols.items[alias->item];
	}
	*ret = (struct symbol_match){ name_of(best), best->owner, last->start, last->end };
	return true;
}
