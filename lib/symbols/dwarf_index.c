#include "lib/symbols/dwarf_index.h"

#include <dwarf.h>

#include "lib/base/cursor.h"
#include "lib/base/intmap.h"
#include "lib/elf/ranges.h"

#define NO_PARENT UINT32_MAX
#define MAPPED_SIZE_MAX ((uint64_t)16 << 20)
/* Its names are in a few scattered places, and the kernel maps 64 KiB or more around each. */
#define MAPPED_SIZE_PER_FUNCTION ((uint64_t)512 << 10)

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

/*
 * How far a walk for functions goes. Most of a unit's DIEs are inside its types and functions, but
 * little of its code is, so it is walked again and further only when an address is not found.
 */
enum depth {
	DEPTH_NONE,
	DEPTH_NAMESPACES,
	DEPTH_FUNCTIONS, /* GCC keeps the code of lambdas and local classes there */
	DEPTH_TYPES,
};

struct unit {
	Dwarf_Die die;
	struct split_unit *split; /* the rest of a skeleton, or NULL */
	bool lacks_split_unit;
	enum depth depth;
	VEC(struct function) functions;
	range_table function_ranges;
};

struct hint {
	Dwarf_Off offset;
	uint32_t unit; /* its place in the list; INTMAP_NONE until it has been found */
};

struct dwarf_index {
	const struct dwarf_file *file;
	VEC(struct unit) units;
	struct intmap unit_of_die;
	uint64_t mapped_size; /* an estimate, since pages were last released */
	/* .debug_aranges may be partial or stale, but spares reading each of libc's 4,000 units. */
	VEC(struct hint) hinted_units;
	range_table hint_ranges;
	range_table unit_ranges; /* filled when a hint first fails */
	bool has_all_units;
	VEC(uint32_t)
	walk; /* for each DIE that a walk is inside: the inlined call or function there */
	struct dwarf_scopes found;
};

/* Returns whether the DIE has any code. */
static bool add_ranges(range_table *table, const struct split_unit *split, Dwarf_Die *die,
		       size_t item)
{
	size_t before = table->count;
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = split ? split_unit_ranges(split, die, at, &base, &start, &end)
					   : dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		/* Linkers leave the code that they discard at address 0, or with no length. */
		if (start > 0 && start < end)
			ranges_add(table, start, end, (uint32_t)item);
	}
	return table->count > before;
}

/* One unit's part of .debug_aranges, after its length. */
static void read_unit_hints(struct dwarf_index *index, struct cursor set, size_t offset_size)
{
	size_t size = set.rest.len + (offset_size == 8 ? 12 : 4);
	uint16_t version = cursor_u16(&set);
	Dwarf_Off unit = cursor_word(&set, offset_size);
	size_t word_size = cursor_u8(&set), segment_size = cursor_u8(&set);

	if (version != 2 || (word_size != 4 && word_size != 8) || segment_size)
		return;
	cursor_bytes(&set, (set.rest.len - size) % (2 * word_size));
	while (set.rest.len >= 2 * word_size) {
		uint64_t start = cursor_word(&set, word_size), len = cursor_word(&set, word_size);

		if (start > 0 && start < start + len)
			ranges_add(&index->hint_ranges, start, start + len,
				   (uint32_t)index->hinted_units.count);
	}
	vec_push(&index->hinted_units, (struct hint){ unit, INTMAP_NONE });
}

/* libdw's own reader takes longer to sort a large table than to read the units themselves. */
static void read_hints(struct dwarf_index *index)
{
	const struct dwarf_bytes *bytes = index->file->bytes;
	struct cursor cur = { bytes->of[DEBUG_ARANGES], .swap = bytes->swap };

	while (cur.rest.len && !cur.failed) {
		uint64_t len = cursor_u32(&cur);
		size_t offset_size = len == UINT32_MAX ? 8 : 4;
		struct str set = cursor_bytes(&cur, offset_size == 8 ? cursor_u64(&cur) : len);

		read_unit_hints(index, (struct cursor){ set, .swap = cur.swap }, offset_size);
	}
	ranges_sort(&index->hint_ranges);
}

struct dwarf_index *dwarf_index_create(const struct dwarf_file *file)
{
	struct dwarf_index *index = xcalloc(1, sizeof(*index));

	index->file = file;
	read_hints(index);
	return index;
}

static void forget_functions(struct unit *unit)
{
	vec_foreach (function, &unit->functions) {
		vec_deinit(&function->calls);
		vec_deinit(&function->call_ranges);
	}
	vec_deinit(&unit->functions);
	vec_deinit(&unit->function_ranges);
}

void dwarf_index_destroy(struct dwarf_index *index)
{
	if (!index)
		return;
	vec_foreach (unit, &index->units) {
		forget_functions(unit);
		split_unit_close(unit->split);
	}
	vec_deinit(&index->hinted_units);
	intmap_deinit(&index->unit_of_die);
	vec_deinit(&index->hint_ranges);
	vec_deinit(&index->units);
	vec_deinit(&index->unit_ranges);
	vec_deinit(&index->walk);
	vec_deinit(&index->found.functions);
	free(index);
}

static uint8_t type_of(Dwarf_CU *cu)
{
	uint8_t type;

	return dwarf_cu_info(cu, NULL, &type, NULL, NULL, NULL, NULL, NULL) == 0 ? type : 0;
}

/* The unit's place in the list. INTMAP_NONE if it is of a kind that has no code. */
static uint32_t unit_number(struct dwarf_index *index, Dwarf_Die *die)
{
	uint32_t number = intmap_get(&index->unit_of_die, (uintptr_t)die->addr);

	if (number == INTMAP_NONE &&
	    (type_of(die->cu) == DW_UT_compile || type_of(die->cu) == DW_UT_skeleton)) {
		number = (uint32_t)index->units.count;
		intmap_put(&index->unit_of_die, (uintptr_t)die->addr, number);
		vec_push(&index->units, (struct unit){ .die = *die });
	}
	return number;
}

static uint32_t unit_number_at(struct dwarf_index *index, Dwarf_Off offset)
{
	Dwarf *dwarf = index->file->dwarf;
	Dwarf_Die named, top;
	Dwarf_Off next;
	size_t header_size;

	if (dwarf_nextcu(dwarf, offset, &next, &header_size, NULL, NULL, NULL) != 0 ||
	    !dwarf_offdie(dwarf, offset + header_size, &named) ||
	    !dwarf_diecu(&named, &top, NULL, NULL))
		return INTMAP_NONE;
	return unit_number(index, &top);
}

/* These give NULL if there is none. */
static struct unit *hinted_unit(struct dwarf_index *index, uint64_t addr)
{
	const struct range *range = ranges_find(&index->hint_ranges, addr);

	if (!range)
		return NULL;

	struct hint *hint = &index->hinted_units.items[range->item];
	if (hint->unit == INTMAP_NONE)
		hint->unit = unit_number_at(index, hint->offset);
	return hint->unit == INTMAP_NONE ? NULL : &index->units.items[hint->unit];
}

static struct unit *covering_unit(struct dwarf_index *index, uint64_t addr)
{
	if (!index->has_all_units) {
		Dwarf_Die die;

		for (Dwarf_CU *cu = NULL;
		     dwarf_get_units(index->file->dwarf, cu, &cu, NULL, NULL, &die, NULL) == 0;) {
			uint32_t number = die.addr ? unit_number(index, &die) : INTMAP_NONE;

			if (number != INTMAP_NONE)
				add_ranges(&index->unit_ranges, NULL, &die, number);
		}
		ranges_sort(&index->unit_ranges);
		index->has_all_units = true;
	}

	const struct range *range = ranges_find(&index->unit_ranges, addr);
	return range ? &index->units.items[range->item] : NULL;
}

/* Moves to the DIE's first child, if it has one. */
static bool walk_into(struct dwarf_index *index, Dwarf_Die *die, uint32_t call)
{
	if (dwarf_child(die, die) != 0)
		return false;
	vec_push(&index->walk, call);
	return true;
}

static bool walk_start(struct dwarf_index *index, Dwarf_Die *die)
{
	index->walk.count = 0;
	return walk_into(index, die, NO_PARENT);
}

/*
 * Moves past the DIE and its children. False at the end of the walk. It never asks for the sibling
 * of a DIE that it has entered: that would read the children again, or be led back among them.
 */
static bool walk_past(struct dwarf_index *index, Dwarf_Die *die)
{
	Dwarf_Die from = *die;
	int status = dwarf_siblingof(&from, die);

	if (status <= 0 || !die->addr)
		return status == 0;

	/* That is the zero which ends a list of children. Each further one ends the list above. */
	Dwarf_Off offset = dwarf_dieoffset(&from) + ((char *)die->addr - (char *)from.addr);
	while (--index->walk.count && dwarf_offdie(dwarf_cu_getdwarf(from.cu), ++offset, die) &&
	       die->cu == from.cu) {
		if (*(const char *)die->addr)
			return true;
	}
	return false;
}

bool dwarf_is_in_c(Dwarf_Die *die)
{
	Dwarf_Die unit;
	int language = dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;

	return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
	       language == DW_LANG_C11;
}

/* Returns whether there may be more inside the DIE. */
static bool add_functions(struct unit *unit, Dwarf_Die *die, bool is_in_function)
{
	switch (dwarf_tag(die)) {
	case DW_TAG_subprogram:
		if (dwarf_hasattr(die, DW_AT_declaration))
			return false;
		if (add_ranges(&unit->function_ranges, unit->split, die, unit->functions.count))
			vec_push(&unit->functions, (struct function){ .die = *die });
		return unit->depth >= DEPTH_FUNCTIONS;
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
	case DW_TAG_enumeration_type:
		return is_in_function || unit->depth >= DEPTH_TYPES;
	case DW_TAG_namespace:
	case DW_TAG_module:
	case DW_TAG_lexical_block:
		return true;
	default:
		return false;
	}
}

static bool is_in_rust(Dwarf_Die *unit)
{
	return dwarf_srclang(unit) == DW_LANG_Rust;
}

/* Little of what has been walked is read again, and that is cheap to map again. */
static void count_mapped(struct dwarf_index *index, uint64_t size)
{
	index->mapped_size += size;
	if (index->mapped_size > MAPPED_SIZE_MAX) {
		dwarf_file_release_pages(index->file);
		index->mapped_size = 0;
	}
}

static uint64_t unit_size(Dwarf *dwarf, Dwarf_Die *unit)
{
	Dwarf_Off start = dwarf_dieoffset(unit) - dwarf_cuoffset(unit), end;

	return dwarf_nextcu(dwarf, start, &end, NULL, NULL, NULL, NULL) == 0 ? end - start : 0;
}

static void index_unit(struct dwarf_index *index, struct unit *unit)
{
	if (unit->depth == DEPTH_NONE && type_of(unit->die.cu) == DW_UT_skeleton) {
		unit->split = split_unit_open(index->file->split_files, &unit->die);
		unit->lacks_split_unit = !unit->split;
	}

	Dwarf_Die at = unit->split ? unit->split->die : unit->die;
	/* rustc long kept the code of methods inside their types. */
	unit->depth = is_in_rust(&at) ? DEPTH_TYPES : unit->depth + 1;
	forget_functions(unit);
	for (bool is_more = walk_start(index, &at); is_more;) {
		bool is_in_function = vec_last(&index->walk) != NO_PARENT;
		bool leads_into_function = is_in_function || dwarf_tag(&at) == DW_TAG_subprogram;

		is_more = (add_functions(unit, &at, is_in_function) &&
			   walk_into(index, &at, leads_into_function ? 0 : NO_PARENT)) ||
			  walk_past(index, &at);
	}
	ranges_sort(&unit->function_ranges);
	count_mapped(index, unit_size(index->file->dwarf, &unit->die));
}

static void index_function(struct dwarf_index *index, const struct unit *unit,
			   struct function *function)
{
	Dwarf_Die at = function->die;

	for (bool is_more = walk_start(index, &at); is_more;) {
		int tag = dwarf_tag(&at);
		uint32_t call = vec_last(&index->walk);
		bool may_hold_calls = tag == DW_TAG_inlined_subroutine ||
				      tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
				      tag == DW_TAG_catch_block;

		if (tag == DW_TAG_inlined_subroutine) {
			vec_push(&function->calls, (struct inlined_call){ at, call });
			call = (uint32_t)function->calls.count - 1;
			add_ranges(&function->call_ranges, unit->split, &at, call);
		}
		is_more = (may_hold_calls && walk_into(index, &at, call)) || walk_past(index, &at);
	}
	ranges_sort(&function->call_ranges);
	function->indexed = true;
	count_mapped(index, MAPPED_SIZE_PER_FUNCTION);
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

static struct function *find_function(struct dwarf_index *index, struct unit *unit, uint64_t addr)
{
	const struct range *range;

	while (!(range = ranges_find(&unit->function_ranges, addr)) && unit->depth < DEPTH_TYPES)
		index_unit(index, unit);
	return range ? &unit->functions.items[range->item] : NULL;
}

struct dwarf_scopes *dwarf_index_lookup(struct dwarf_index *index, uint64_t addr)
{
	struct unit *unit = hinted_unit(index, addr);
	struct function *function = unit ? find_function(index, unit, addr) : NULL;
	struct dwarf_scopes *found = &index->found;

	/* If the unit bears the hint out, this is assembly or a copy that has no DIE. */
	if (!function && !(unit && dwarf_haspc(&unit->die, addr) > 0)) {
		if (!(unit = covering_unit(index, addr)))
			return NULL;
		function = find_function(index, unit, addr);
	}
	found->unit = unit->die;
	found->lacks_split_unit = unit->lacks_split_unit;
	found->functions.count = 0;
	if (!function)
		return found;
	if (!function->indexed)
		index_function(index, unit, function);
	for (uint32_t call = innermost_call(function, addr); call != NO_PARENT;
	     call = function->calls.items[call].parent)
		vec_push(&found->functions, function->calls.items[call].die);
	vec_push(&found->functions, function->die);
	return found;
}
