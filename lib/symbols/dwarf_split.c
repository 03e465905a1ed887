#include "lib/symbols/dwarf_split.h"

#include <dwarf.h>

#include "lib/base/cursor.h"

#define SPLIT_SECTIONS                                                                 \
	(1u << DEBUG_INFO | 1u << DEBUG_TYPES | 1u << DEBUG_ABBREV | 1u << DEBUG_STR | \
	 1u << DEBUG_STR_OFFSETS | 1u << DEBUG_RNGLISTS | 1u << DEBUG_CU_INDEX)

/* The columns of a package's index, from section 7.3.5 of DWARF 5. */
enum {
	COLUMN_INFO = 1,
	COLUMN_ABBREV = 3,
	COLUMN_STR_OFFSETS = 6,
	COLUMN_RNGLISTS = 8, /* macros, in the index of DWARF 4 */
};

struct package {
	Elf *elf;
	char *path;
	struct dwarf_sections *sections;
};

struct split_files {
	const struct dwarf_bytes *skeletons;
	const struct symbolizer_options *options;
	/* The binary and its debug file, by the paths given and with links resolved. */
	path_list neighbours;
	VEC(struct package) packages;
	bool has_packages;
};

static void add_new_path(path_list *paths, char *path)
{
	vec_foreach (known, paths) {
		if (path && strcmp(*known, path) == 0) {
			free(path);
			return;
		}
	}
	if (path)
		vec_push(paths, path);
}

struct split_files *split_files_create(const struct dwarf_bytes *bytes, const char *binary_path,
				       const char *dwarf_path,
				       const struct symbolizer_options *options)
{
	struct split_files *files = xcalloc(1, sizeof(*files));

	files->skeletons = bytes;
	files->options = options;
	add_new_path(&files->neighbours, xstrdup(binary_path));
	add_new_path(&files->neighbours, xstrdup(dwarf_path));
	return files;
}

void split_files_destroy(struct split_files *files)
{
	if (!files)
		return;
	vec_foreach (package, &files->packages) {
		dwarf_sections_destroy(package->sections);
		elf_end(package->elf);
		free(package->path);
	}
	vec_deinit(&files->packages);
	path_list_deinit(&files->neighbours);
	free(files);
}

static struct dwarf_sections *read_sections(const struct split_files *files, Elf *elf,
					    const char *path)
{
	return dwarf_sections_create(
		elf, (struct dwarf_request){ SPLIT_SECTIONS, .is_split = true,
					     .cache_as = files->options->use_cache ? path : NULL });
}

static void find_packages(struct split_files *files)
{
	const char *name = str_basename(str_from(files->neighbours.items[0])).ptr;
	path_list paths = { 0 };
	struct buf dir = { 0 };

	for (size_t i = 0, count = files->neighbours.count; i < count; i++)
		add_new_path(&files->neighbours, xrealpath(files->neighbours.items[i]));
	vec_foreach (neighbour, &files->neighbours)
		add_new_path(&paths, xasprintf("%s.dwp", *neighbour));
	for (size_t i = 0; debug_search_dir(&files->options->debug_search, i, &dir); i++)
		add_new_path(&paths, xasprintf("%s/%s.dwp", buf_cstr(&dir), name));
	vec_foreach (path, &paths) {
		Elf *elf = elf_file_open(*path);

		if (elf)
			vec_push(&files->packages,
				 (struct package){ elf, xstrdup(*path),
						   read_sections(files, elf, *path) });
	}
	path_list_deinit(&paths);
	buf_deinit(&dir);
	files->has_packages = true;
}

static uint64_t number_at(struct str table, uint64_t index, size_t size, bool swap)
{
	struct cursor cur = { table, .swap = swap };

	cursor_items(&cur, index, size);
	return cursor_word(&cur, size);
}

/* Empty unless the section holds all of it. */
static struct str slice(struct str section, uint64_t offset, uint64_t size)
{
	struct cursor cur = { .rest = section };

	cursor_bytes(&cur, offset);
	return cursor_bytes(&cur, size);
}

static struct str slice_to_end(struct str section, uint64_t offset)
{
	return slice(section, offset, section.len - offset);
}

/* Narrows a package's sections to the parts that belong to one unit. */
static bool select_unit(struct dwarf_bytes *bytes, uint64_t id)
{
	struct cursor cur = { bytes->of[DEBUG_CU_INDEX], .swap = bytes->swap };
	bool is_dwarf_4 = cursor_u32(&cur) == 2;
	uint64_t column_count = cursor_u32(&cur), unit_count = cursor_u32(&cur);
	uint64_t slot_count = cursor_u32(&cur), row = 0;
	struct str ids = cursor_items(&cur, slot_count, 8),
		   rows = cursor_items(&cur, slot_count, 4);
	struct str columns = cursor_items(&cur, column_count, 4);
	struct str offsets = cursor_items(&cur, unit_count * column_count, 4);
	struct str sizes = cursor_items(&cur, unit_count * column_count, 4);

	for (uint64_t i = 0; i < slot_count && !row && !cur.failed; i++) {
		uint64_t slot = (id + i * (id >> 32 | 1)) & (slot_count - 1);

		if (number_at(ids, slot, 8, cur.swap) == id)
			row = number_at(rows, slot, 4, cur.swap);
	}
	for (uint64_t i = 0; row && i < column_count; i++) {
		uint64_t kind = number_at(columns, i, 4, cur.swap),
			 cell = (row - 1) * column_count + i;
		struct str *section = kind == COLUMN_INFO          ? &bytes->of[DEBUG_INFO]
				      : kind == COLUMN_ABBREV      ? &bytes->of[DEBUG_ABBREV]
				      : kind == COLUMN_STR_OFFSETS ? &bytes->of[DEBUG_STR_OFFSETS]
				      : kind == COLUMN_RNGLISTS && !is_dwarf_4
					      ? &bytes->of[DEBUG_RNGLISTS]
					      : NULL;

		if (section)
			*section = slice(*section, number_at(offsets, cell, 4, cur.swap),
					 number_at(sizes, cell, 4, cur.swap));
	}
	/* Its type units belong to other parts of those sections. */
	bytes->of[DEBUG_TYPES] = STR("");
	return row;
}

/* From the attribute of DWARF 5, or the GNU extension before it. */
static Dwarf_Attribute *either_attribute(Dwarf_Die *die, unsigned name, unsigned gnu_name,
					 Dwarf_Attribute *ret)
{
	return dwarf_attr(die, name, ret) ? ret : dwarf_attr(die, gnu_name, ret);
}

const char *split_unit_name(Dwarf_Die *skeleton)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(
		either_attribute(skeleton, DW_AT_dwo_name, DW_AT_GNU_dwo_name, &attribute));
}

/* 0 if the skeleton gives none. */
static uint64_t base_offset(Dwarf_Die *skeleton, unsigned name, unsigned gnu_name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word offset;

	return dwarf_formudata(either_attribute(skeleton, name, gnu_name, &attribute), &offset) == 0
		       ? offset
		       : 0;
}

static uint64_t id_of(Dwarf_CU *cu)
{
	uint64_t id;

	return dwarf_cu_info(cu, NULL, NULL, NULL, NULL, &id, NULL, NULL) == 0 ? id : 0;
}

/* What needs relocation stays in the binary: the addresses, and before DWARF 5 the ranges. */
static void add_skeleton_sections(struct split_unit *unit, struct dwarf_bytes *bytes,
				  const struct dwarf_bytes *skeletons, Dwarf_Die *skeleton)
{
	uint64_t ranges_base = base_offset(skeleton, DW_AT_rnglists_base, DW_AT_GNU_ranges_base);

	bytes->of[DEBUG_ADDR] =
		slice_to_end(skeletons->of[DEBUG_ADDR],
			     base_offset(skeleton, DW_AT_addr_base, DW_AT_GNU_addr_base));
	bytes->of[DEBUG_RANGES] = slice_to_end(skeletons->of[DEBUG_RANGES], ranges_base);
	/* It follows a length, which has a mark before it in 64-bit DWARF, and 8 more bytes. */
	unit->range_table_offset = (unit->offset_size == 8 ? 12 : 4) + 8;
	/* GCC before 11 leaves them in the binary with DWARF 5 too. */
	if (!bytes->of[DEBUG_RNGLISTS].len) {
		bytes->of[DEBUG_RNGLISTS] = skeletons->of[DEBUG_RNGLISTS];
		unit->range_table_offset = ranges_base;
	}
	unit->range_lists = bytes->of[DEBUG_RNGLISTS];
	unit->swap = bytes->swap;
}

static bool read_unit(struct split_unit *unit, struct dwarf_bytes bytes,
		      const struct split_files *files, Dwarf_Die *skeleton)
{
	uint8_t type;

	add_skeleton_sections(unit, &bytes, files->skeletons, skeleton);
	unit->handle = dwarf_handle_open(&bytes);
	for (Dwarf_CU *cu = NULL;
	     dwarf_get_units(unit->handle.dwarf, cu, &cu, NULL, &type, &unit->die, NULL) == 0;) {
		if (type == DW_UT_split_compile && id_of(cu) == id_of(skeleton->cu))
			return true;
	}
	dwarf_handle_close(&unit->handle);
	return false;
}

static bool find_in_packages(struct split_unit *unit, struct split_files *files,
			     Dwarf_Die *skeleton)
{
	if (!files->has_packages)
		find_packages(files);
	vec_foreach (package, &files->packages) {
		struct dwarf_bytes bytes = *dwarf_sections_bytes(package->sections);

		if (select_unit(&bytes, id_of(skeleton->cu)) &&
		    read_unit(unit, bytes, files, skeleton)) {
			unit->elf = package->elf;
			unit->path = package->path;
			unit->is_in_package = true;
			return true;
		}
	}
	return false;
}

static path_list own_file_paths(const struct split_files *files, Dwarf_Die *skeleton)
{
	Dwarf_Attribute attribute;
	const char *built_in = dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &attribute));
	const char *name = split_unit_name(skeleton);
	path_list paths = { 0 };

	if (!name)
		return paths;
	if (name[0] == '/')
		add_new_path(&paths, xstrdup(name));
	vec_foreach (neighbour, &files->neighbours) {
		int len = (int)(str_basename(str_from(*neighbour)).ptr - *neighbour);

		if (name[0] != '/') {
			add_new_path(&paths, xasprintf("%.*s%s", len, *neighbour, name));
			if (built_in)
				add_new_path(&paths,
					     xasprintf("%.*s%s/%s", built_in[0] == '/' ? 0 : len,
						       *neighbour, built_in, name));
		}
		add_new_path(&paths, xasprintf("%.*s%s", len, *neighbour,
					       str_basename(str_from(name)).ptr));
	}
	return paths;
}

static void close_own_file(struct split_unit *unit)
{
	dwarf_sections_destroy(unit->sections);
	elf_end(unit->elf);
}

static bool find_in_own_file(struct split_unit *unit, const struct split_files *files,
			     Dwarf_Die *skeleton)
{
	path_list paths = own_file_paths(files, skeleton);

	for (size_t i = 0; i < paths.count && !unit->path; i++) {
		if (!(unit->elf = elf_file_open(paths.items[i])))
			continue;
		unit->sections = read_sections(files, unit->elf, paths.items[i]);
		if (read_unit(unit, *dwarf_sections_bytes(unit->sections), files, skeleton))
			unit->path = xstrdup(paths.items[i]);
		else
			close_own_file(unit);
	}
	path_list_deinit(&paths);
	return unit->path;
}

struct split_unit *split_unit_open(struct split_files *files, Dwarf_Die *skeleton)
{
	struct split_unit *unit = xcalloc(1, sizeof(*unit));

	dwarf_cu_info(skeleton->cu, &unit->version, NULL, NULL, NULL, NULL, NULL,
		      &unit->offset_size);
	if (dwarf_lowpc(skeleton, &unit->base_addr) != 0)
		unit->base_addr = 0;
	if (find_in_packages(unit, files, skeleton) || find_in_own_file(unit, files, skeleton))
		return unit;
	free(unit);
	return NULL;
}

void split_unit_close(struct split_unit *unit)
{
	if (!unit)
		return;
	dwarf_handle_close(&unit->handle);
	if (!unit->is_in_package) {
		close_own_file(unit);
		free(unit->path);
	}
	free(unit);
}

ptrdiff_t split_unit_ranges(const struct split_unit *unit, Dwarf_Die *die, ptrdiff_t at,
			    Dwarf_Addr *base, Dwarf_Addr *start, Dwarf_Addr *end)
{
	Dwarf_Attribute attribute;
	Dwarf_Word offset;

	if (at || !dwarf_attr(die, DW_AT_ranges, &attribute))
		return dwarf_ranges(die, at, base, start, end);
	/* Every entry of DWARF 4 counts from the base, unless the list has set another. */
	if (unit->version < 5) {
		at = dwarf_ranges(die, 0, base, start, end);
		if (at > 0 && !*base) {
			*base = unit->base_addr;
			*start += *base;
			*end += *base;
		}
		return at;
	}

	/* libdw takes the base from the caller when it resumes a list, so resume it at its start.
	 */
	if (dwarf_formudata(&attribute, &offset) != 0)
		return -1;
	if (dwarf_whatform(&attribute) == DW_FORM_rnglistx)
		offset = unit->range_table_offset +
			 number_at(slice_to_end(unit->range_lists, unit->range_table_offset),
				   offset, unit->offset_size, unit->swap);
	*base = unit->base_addr;
	return offset < unit->range_lists.len
		       ? dwarf_ranges(die, (ptrdiff_t)offset, base, start, end)
		       : -1;
}
