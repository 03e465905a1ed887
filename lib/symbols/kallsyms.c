#include "lib/symbols/kallsyms.h"

/* The list has no sizes. This keeps a module's last function from naming unlisted code after it. */
#define FUNCTION_SIZE_MAX ((uint64_t)128 << 10)

/* These stand where code starts or ends, and are not functions. */
static bool is_section_bound(struct str name)
{
	return str_equal(name, STR("_text")) || str_equal(name, STR("_stext")) ||
	       str_equal(name, STR("_etext")) || str_equal(name, STR("_einittext")) ||
	       str_ends_with(name, STR("_text_start")) || str_ends_with(name, STR("_text_end"));
}

void kallsyms_add(struct symtab *tab, struct str text)
{
	struct str last_owner = STR("");

	while (text.len) {
		struct str line = str_trim(str_split(&text, '\n'));
		struct str address = str_split(&line, ' ');
		struct str type = str_split(&line, ' ');
		struct str name = str_split(&line, '\t');
		uint64_t start;

		if (type.len != 1 || !strchr("tTwW", *type.ptr) || !name.len ||
		    is_section_bound(name) || !str_hex_to_u64(address, &start) || !start)
			continue;
		if (!str_equal(line, last_owner))
			last_owner = arena_copy_str(&tab->arena, line);
		symtab_add(tab, start, start + FUNCTION_SIZE_MAX,
			   (struct symbol){
				   .name = arena_copy_str(&tab->arena, name).ptr,
				   .owner = last_owner.len ? last_owner.ptr : NULL,
				   .binding = *type.ptr == 't' ? BINDING_LOCAL : BINDING_GLOBAL,
				   .unsized = true,
			   });
	}
	symtab_finish(tab);
}
