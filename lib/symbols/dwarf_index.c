#include "lib/symbols/dwarf_index.h"

#include <dwarf.h>

#include "lib/symbols/dwarf_file.h"
#include "lib/symbols/ranges.h"

#define NO_PARENT UINT32_MAX

struct inlined_call {
	Dwarf_Die die;
	uint32_t parent; /* the call that it is inlined into */
};

struct function {
	Dwarf_Die die;
	bool indexed;
	VEC(struct inlined_call) calls; /* a call comes after its parent */
	range_table call_ranges;
};

struct unit {
	Dwarf_Die die;
	bool indexed, is_skeleton, lacks_split_unit;
	VEC(struct function) functions;
	range_table function_ranges;
};

/* A DIE that a walk has yet to visit, with its later siblings. */
struct pending {
	Dwarf_Die die;
	uint32_t parent;
};

struct dwarf_index {
	VEC(struct unit) units;
	range_table unit_ranges;
	VEC(struct pending) walk;
	struct dwarf_scopes found;
};

/* Returns whether the DIE has any code. */
static bool add_ranges(range_table *table, Dwarf_Die *die, size_t item)
{
	size_t before = table->count;
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		/* Linkers leave the code that they discard at address 0, or with no length. */
		if (start > 0 && start < end)
			ranges_add(table, start, end, (uint32_t)item);
	}
	return table->count > before;
}

struct dwarf_index *dwarf_index_create(Dwarf *dwarf)
{
	struct dwarf_index *index = xcalloc(1, sizeof(*index));
	Dwarf_CU *cu = NULL;
	Dwarf_Die die;
	uint8_t type;

	while (dwarf_get_units(dwarf, cu, &cu, NULL, &type, &die, NULL) == 0) {
		if ((type == DW_UT_compile || type == DW_UT_skeleton) &&
		    add_ranges(&index->unit_ranges, &die, index->units.count))
			vec_push(
				&index->units,
				(struct unit){ .die = die, .is_skeleton = type == DW_UT_skeleton });
	}
	ranges_sort(&index->unit_ranges);
	return index;
}

void dwarf_index_destroy(struct dwarf_index *index)
{
	if (!index)
		return;
	vec_foreach (unit, &index->units) {
		vec_foreach (function, &unit->functions) {
			vec_deinit(&function->calls);
			vec_deinit(&function->call_ranges);
		}
		vec_deinit(&unit->functions);
		vec_deinit(&unit->function_ranges);
	}
	vec_deinit(&index->units);
	vec_deinit(&index->unit_ranges);
	vec_deinit(&index->walk);
	vec_deinit(&index->found.functions);
	free(index);
}

static void walk_into(struct dwarf_index *index, Dwarf_Die *die, uint32_t parent)
{
	struct pending child = { .parent = parent };

	if (dwarf_child(die, &child.die) == 0)
		vec_push(&index->walk, child);
}

static bool walk_next(struct dwarf_index *index, struct pending *ret)
{
	if (!index->walk.count)
		return false;
	*ret = vec_last(&index->walk);
	if (dwarf_siblingof(&ret->die, &vec_last(&index->walk).die) != 0)
		index->walk.count--;
	return true;
}

bool dwarf_is_in_c(Dwarf_Die *die)
{
	Dwarf_Die unit;
	int language = dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;

	return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
	       language == DW_LANG_C11;
}

static void index_unit(struct dwarf_index *index, struct unit *unit)
{
	Dwarf_Die top = unit->die, split;
	struct pending at;

	if (unit->is_skeleton) {
		unit->lacks_split_unit = !dwarf_split_unit(&unit->die, &split);
		top = unit->lacks_split_unit ? top : split;
	}

	/* Most of a unit's DIEs are the members of its types. */
	bool types_may_have_code = !dwarf_is_in_c(&top);
	for (walk_into(index, &top, NO_PARENT); walk_next(index, &at);) {
		switch (dwarf_tag(&at.die)) {
		case DW_TAG_subprogram:
			if (dwarf_hasattr(&at.die, DW_AT_declaration))
				break;
			if (add_ranges(&unit->function_ranges, &at.die, unit->functions.count))
				vec_push(&unit->functions, (struct function){ .die = at.die });
			/* Lambdas and local classes keep their code inside their function's DIE. */
			walk_into(index, &at.die, NO_PARENT);
			break;
		case DW_TAG_class_type:
		case DW_TAG_structure_type:
		case DW_TAG_union_type:
		case DW_TAG_enumeration_type:
			if (types_may_have_code)
				walk_into(index, &at.die, NO_PARENT);
			break;
		case DW_TAG_namespace:
		case DW_TAG_module:
		case DW_TAG_lexical_block:
			walk_into(index, &at.die, NO_PARENT);
			break;
		default:
			break;
		}
	}
	ranges_sort(&unit->function_ranges);
	unit->indexed = true;
}

static void index_function(struct dwarf_index *index, struct function *function)
{
	struct pending at;

	for (walk_into(index, &function->die, NO_PARENT); walk_next(index, &at);) {
		int tag = dwarf_tag(&at.die);

		if (tag == DW_TAG_inlined_subroutine) {
			uint32_t call = (uint32_t)function->calls.count;

			add_ranges(&function->call_ranges, &at.die, call);
			vec_push(&function->calls, (struct inlined_call){ at.die, at.parent });
			walk_into(index, &at.die, call);
		} else if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
			   tag == DW_TAG_catch_block) {
			walk_into(index, &at.die, at.parent);
		}
	}
	ranges_sort(&function->call_ranges);
	function->indexed = true;
}

/* Of the calls that hold addr, the innermost came last in the walk. */
static uint32_t innermost_call(const struct function *function, uint64_t addr)
{
	const struct range *first = function->call_ranges.items;
	const struct range *range = ranges_find(&function->call_ranges, addr);

	if (!range)
		return NO_PARENT;

	uint32_t call = range->item;
	for (; range > first && range[-1].reach > addr; range--) {
		if (range[-1].end > addr && range[-1].item > call)
			call = range[-1].item;
	}
	return call;
}

struct dwarf_scopes *dwarf_index_lookup(struct dwarf_index *index, uint64_t addr)
{
	const struct range *range = ranges_find(&index->unit_ranges, addr);
	struct dwarf_scopes *found = &index->found;

	if (!range)
		return NULL;

	struct unit *unit = &index->units.items[range->item];
	if (!unit->indexed)
		index_unit(index, unit);
	found->unit = unit->die;
	found->lacks_split_unit = unit->lacks_split_unit;
	found->functions.count = 0;
	range = ranges_find(&unit->function_ranges, addr);
	if (!range)
		return found;

	struct function *function = &unit->functions.items[range->item];
	if (!function->indexed)
		index_function(index, function);
	for (uint32_t call = innermost_call(function, addr); call != NO_PARENT;
	     call = function->calls.items[call].parent)
		vec_push(&found->functions, function->calls.items[call].die);
	vec_push(&found->functions, function->die);
	return found;
}
