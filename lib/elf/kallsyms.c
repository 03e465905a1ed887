#include "lib/elf/kallsyms.h"

/* The list has no sizes. This keeps a module's last function from naming unlisted code after it. */
#define FUNCTION_SIZE_MAX ((uint64_t)128 << 10)

#define SHORT_LINE_LEN 24
#define NEAR_LEN 256

/* These stand where code starts or ends, and are not functions. */
static bool is_section_bound(struct str name)
{
	if (name.ptr[0] != '_')
		return false;
	return str_equal(name, STR("_text")) || str_equal(name, STR("_stext")) ||
	       str_equal(name, STR("_etext")) || str_equal(name, STR("_einittext")) ||
	       str_ends_with(name, STR("_text_start")) || str_ends_with(name, STR("_text_end"));
}

struct entry {
	uint64_t addr;
	struct str type, name, owner;
};

/* Takes the next line that reads "ADDRESS TYPE NAME [MODULE]", with an address, off *text. */
static bool next_entry(struct str *text, struct entry *ret)
{
	while (text->len) {
		struct str line = str_trim(str_split(text, '\n'));
		struct str address = str_take_word(&line);

		ret->type = str_take_word(&line);
		/* Most lines have no module, and then the name needs no scan. */
		ret->name = line;
		ret->owner = STR("");
		if (str_ends_with(line, STR("]"))) {
			ret->name = str_take_word(&line);
			ret->owner = line;
		}
		if (ret->type.len == 1 && ret->name.len && str_hex_to_u64(address, &ret->addr) &&
		    ret->addr)
			return true;
	}
	return false;
}

bool kallsyms_has_addresses(struct str text)
{
	struct entry entry;

	return next_entry(&text, &entry);
}

uint64_t kallsyms_address(struct str text, const char *name)
{
	struct str wanted = str_from(name);

	for (struct entry entry; wanted.len && next_entry(&text, &entry);) {
		if (str_equal(entry.name, wanted) && !entry.owner.len)
			return entry.addr;
	}
	return 0;
}

void kallsyms_add(struct symtab *tab, struct str text)
{
	struct str last_owner = STR("");

	symtab_reserve(tab, text.len / SHORT_LINE_LEN);

	for (struct entry entry; next_entry(&text, &entry);) {
		if (!strchr("tTwW", *entry.type.ptr) || is_section_bound(entry.name))
			continue;
		if (!str_equal(entry.owner, last_owner))
			last_owner = arena_copy_str(&tab->arena, entry.owner);

		struct symbol symbol = {
			.name = arena_copy_str(&tab->arena, entry.name).ptr,
			.owner = last_owner.len ? last_owner.ptr : NULL,
			.binding = *entry.type.ptr == 't' ? BINDING_LOCAL : BINDING_GLOBAL,
			.unsized = true,
		};
		symtab_add(tab, entry.addr, entry.addr + FUNCTION_SIZE_MAX, symbol);
	}
	symtab_finish(tab);
}

struct str kallsyms_own_code(struct str text)
{
	struct str rest = text;
	uint64_t last = 0;

	for (struct entry entry;
	     next_entry(&rest, &entry) && entry.addr >= last && !entry.owner.len;
	     last = entry.addr) {
		if (str_equal(entry.name, STR("_etext")))
			return str_take(text, text.len - rest.len);
	}
	return STR("");
}

static size_t line_start(struct str text, size_t at)
{
	const char *newline = str_find_last_char(str_take(text, at), '\n');

	return newline ? (size_t)(newline + 1 - text.ptr) : 0;
}

/* Of the first line from there on that has one; UINT64_MAX if none has. */
static uint64_t address_at(struct str text, size_t start)
{
	struct entry entry;

	text = str_skip(text, start);
	return next_entry(&text, &entry) ? entry.addr : UINT64_MAX;
}

bool kallsyms_add_near(struct symtab *tab, struct str own_code, uint64_t addr)
{
	size_t low = 0, end = own_code.len;
	struct symbol_match match;

	/* Finds the start of the first line that is above the address. */
	while (low < end) {
		size_t middle = low + (end - low) / 2, start = line_start(own_code, middle);

		if (address_at(own_code, start) > addr)
			end = start;
		else
			low = middle + 1;
	}
	if (!end || end == own_code.len)
		return false;
	/* The lines must reach back past the function, and so hold all its aliases. */
	for (size_t len = NEAR_LEN;; len *= 4) {
		size_t start = len < end ? line_start(own_code, end - len) : 0;

		symtab_deinit(tab);
		*tab = (struct symtab){ 0 };
		kallsyms_add(tab, str_skip(str_take(own_code, end), start));
		if (!start || addr - address_at(own_code, start) > FUNCTION_SIZE_MAX ||
		    (symtab_lookup(tab, addr, &match) && match.start > address_at(own_code, start)))
			return true;
	}
}
