#include "lib/symbols/dwarf_names.h"

#include <dwarf.h>

#include "lib/base/arena.h"
#include "lib/base/buf.h"
#include "lib/base/intmap.h"
#include "lib/base/search.h"
#include "lib/symbols/dwarf_index.h"

/* Bounds on chains of references and of scopes, which damaged DWARF could make endless. */
#define REFERENCES_MAX 16
#define SCOPES_MAX 64

typedef VEC(void *) die_list;

struct dwarf_names {
	/* A DIE does not know its parent, so that is found from the top, by lists of children. */
	VEC(die_list) child_lists;
	struct intmap child_list_of;
	VEC(struct str) qualified;
	struct intmap qualified_of;
	struct arena arena;
};

struct dwarf_names *dwarf_names_create(void)
{
	return xcalloc(1, sizeof(struct dwarf_names));
}

void dwarf_names_destroy(struct dwarf_names *names)
{
	if (!names)
		return;
	vec_foreach (list, &names->child_lists)
		vec_deinit(list);
	vec_deinit(&names->child_lists);
	intmap_deinit(&names->child_list_of);
	vec_deinit(&names->qualified);
	intmap_deinit(&names->qualified_of);
	arena_deinit(&names->arena);
	free(names);
}

static const char *text_attribute(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

/* The DIE that stands where the source declared the thing. */
static Dwarf_Die declaration_of(Dwarf_Die die)
{
	for (int i = 0; i < REFERENCES_MAX; i++) {
		Dwarf_Attribute link;
		Dwarf_Die target;

		if (!dwarf_attr(&die, DW_AT_abstract_origin, &link) &&
		    !dwarf_attr(&die, DW_AT_specification, &link) &&
		    !dwarf_attr(&die, DW_AT_signature, &link))
			break;
		if (!dwarf_formref_die(&link, &target))
			break;
		die = target;
	}
	return die;
}

static die_list children_of(struct dwarf_names *names, Dwarf_Die *parent)
{
	uint32_t known = intmap_get(&names->child_list_of, (uintptr_t)parent->addr);
	die_list children = { 0 };
	Dwarf_Die child;

	if (known != INTMAP_NONE)
		return names->child_lists.items[known];
	for (int end = dwarf_child(parent, &child); !end; end = dwarf_siblingof(&child, &child))
		vec_push(&children, child.addr);
	intmap_put(&names->child_list_of, (uintptr_t)parent->addr,
		   (uint32_t)names->child_lists.count);
	vec_push(&names->child_lists, children);
	return children;
}

/* False if the DIE stands at the top of its unit. */
static bool find_parent(struct dwarf_names *names, Dwarf_Die *die, Dwarf_Die *ret)
{
	if (!dwarf_diecu(die, ret, NULL, NULL))
		return false;
	for (int depth = 0; depth < SCOPES_MAX; depth++) {
		die_list children = children_of(names, ret);
		/* A subtree's bytes follow its DIE, so the way is by the last child before. */
		size_t low = partition_point(i, children.count, children.items[i] <= die->addr);

		if (low == 0)
			break;
		if (children.items[low - 1] == die->addr)
			return depth > 0;
		*ret = (Dwarf_Die){ .addr = children.items[low - 1], .cu = die->cu };
	}
	return false;
}

static bool is_call_operator(const char *name)
{
	return name && str_starts_with(str_from(name), STR("operator()"));
}

/* Two lambdas in one function must not merge, and their line is what a reader can find. */
static void add_unnamed_type(struct buf *text, Dwarf_Die *type, Dwarf_Die *member)
{
	int line;

	buf_add(text,
		is_call_operator(dwarf_diename(member)) ? STR("{lambda") : STR("{unnamed type"));
	if (dwarf_decl_line(type, &line) == 0 || dwarf_decl_line(member, &line) == 0)
		buf_printf(text, "@%d", line);
	buf_add_char(text, '}');
}

static struct str qualify(struct dwarf_names *names, Dwarf_Die declaration)
{
	Dwarf_Die scopes[SCOPES_MAX] = { declaration };
	Dwarf_Die at = declaration, parent;
	struct buf text = { 0 };
	size_t count = 1;

	for (int i = 1; i < SCOPES_MAX && find_parent(names, &at, &parent); i++) {
		at = dwarf_tag(&parent) == DW_TAG_lexical_block ? parent : declaration_of(parent);
		if (dwarf_tag(&at) != DW_TAG_lexical_block)
			scopes[count++] = at;
	}
	while (count--) {
		const char *name = dwarf_diename(&scopes[count]);

		if (name)
			buf_add(&text, str_from(name));
		else if (dwarf_tag(&scopes[count]) == DW_TAG_namespace)
			buf_add(&text, STR("(anonymous namespace)"));
		else if (count)
			add_unnamed_type(&text, &scopes[count], &scopes[count - 1]);
		if (count)
			buf_add(&text, STR("::"));
	}

	struct str name = arena_copy_str(&names->arena, buf_str(&text));
	buf_deinit(&text);
	return name;
}

struct str dwarf_names_function(struct dwarf_names *names, Dwarf_Die *function)
{
	const char *linkage = text_attribute(function, DW_AT_linkage_name);
	const char *name = text_attribute(function, DW_AT_name);

	if (!linkage)
		linkage = text_attribute(function, DW_AT_MIPS_linkage_name);
	/* Any other linkage name is an assembler label, such as glibc's __GI___qsort_r. */
	if (linkage && (!name || (linkage[0] == '_' && linkage[1] && strchr("ZRD", linkage[1]))))
		return str_from(linkage);
	if (!name)
		return STR("");

	Dwarf_Die declaration = declaration_of(*function);
	if (dwarf_is_in_c(&declaration))
		return str_from(name);

	uint32_t known = intmap_get(&names->qualified_of, (uintptr_t)declaration.addr);
	if (known != INTMAP_NONE)
		return names->qualified.items[known];
	intmap_put(&names->qualified_of, (uintptr_t)declaration.addr,
		   (uint32_t)names->qualified.count);
	vec_push(&names->qualified, qualify(names, declaration));
	return vec_last(&names->qualified);
}
