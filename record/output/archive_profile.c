#include "record/output/archive_profile.h"

#include <dwarf.h>

#include "lib/symbols/dwarf_file.h"
#include "record/archive/archive.h"
#include "record/output/kernel_names.h"
#include "record/process/module_finder.h"

/* The bytes come from the handle, since by now the path may lead to another file or to none. */
static struct archive_file file_of(Elf *elf, const char *path)
{
	struct archive_file file = { .bytes = elf_file_bytes(elf) };

	if (!path || stat(path, &file.st) < 0)
		file.st =
			(struct stat){ .st_mode = S_IFREG | S_IRUSR, .st_mtim.tv_nsec = UTIME_NOW };
	return file;
}

static uint64_t unit_id_of(Dwarf_CU *unit)
{
	uint64_t id = 0;

	return dwarf_cu_info(unit, NULL, NULL, NULL, NULL, &id, NULL, NULL) == 0 ? id : 0;
}

/* The binary's owner chooses the name, which may lead to anyone's file. */
static bool holds_split_unit(Elf *elf, uint64_t id)
{
	Dwarf *dwarf = dwarf_file_begin(elf, NULL);
	Dwarf_CU *unit = NULL;
	uint8_t type;
	bool found = false;

	while (dwarf && !found && dwarf_get_units(dwarf, unit, &unit, NULL, &type, NULL, NULL) == 0)
		found = type == DW_UT_split_compile && unit_id_of(unit) == id;
	dwarf_end(dwarf);
	return found;
}

static void add_split_unit(struct archive *archive, Dwarf_Die *skeleton, const char *found_path,
			   const char *path)
{
	Dwarf_Attribute attribute;
	const char *directory = dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &attribute));
	const char *name = dwarf_split_unit_name(skeleton);

	if (!name || name[0] == '/')
		return;

	char *beside =
		xasprintf("%.*s%s", (int)(str_basename(str_from(found_path)).ptr - found_path),
			  found_path, name);
	char *as_built = xasprintf("%s/%s", directory ? directory : ".", name);
	char *copy = xasprintf("%s/../%s", path, name);
	const char *places[] = { beside, as_built };
	bool found = false;

	for (size_t i = 0; i < ARRAY_LEN(places) && !found; i++) {
		Elf *elf = elf_file_open(places[i]);

		found = holds_split_unit(elf, unit_id_of(skeleton->cu));
		if (found)
			archive_add_plain(archive, copy, file_of(elf, places[i]));
		elf_end(elf);
	}
	free(beside);
	free(as_built);
	free(copy);
}

/* libdw looks for a .dwo file beside the binary too, unless its name is absolute. */
static void add_split_units(struct archive *archive, const struct module *module)
{
	static const char *const sections[] = { "info",     "abbrev",      "str",
						"line_str", "str_offsets", NULL };
	const char *found_path = module_file_path(module);
	Elf *elf = elf_file_open(found_path);
	Dwarf *dwarf = elf_file_has_dwarf(elf, "addr") ? dwarf_file_begin(elf, sections) : NULL;
	Dwarf_CU *unit = NULL;
	Dwarf_Die top;

	while (dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &top, NULL) == 0) {
		if (top.addr)
			add_split_unit(archive, &top, found_path, module->path);
	}
	dwarf_end(dwarf);
	elf_end(elf);
}

static void add_binary(struct archive *archive, const struct module *module,
		       struct debug_search search)
{
	struct archive_file file = file_of(module->elf, module->found_path);
	struct build_id id = module->identity.build_id;

	if (!id.len && finder_was_overwritten(module))
		file.bytes = STR("");
	archive_add_binary(archive, module->path, &id, file);
	if (!file.bytes.len)
		return;
	search.first = module->debug_path;

	struct debug_file debug = debug_file_open(module->elf, module_file_path(module), &search);
	archive_add_debug_file(archive, module->path, file.bytes, file_of(debug.elf, debug.path));
	debug_file_close(&debug);
	add_split_units(archive, module);
}

static void add_module(struct archive *archive, const struct module *module,
		       const struct debug_search *search)
{
	if (strcmp(module->path, VDSO_PATH) == 0)
		archive_add_vdso(archive, elf_file_bytes(module->elf));
	else if (module->elf || !module->naming_elf)
		add_binary(archive, module, *search);
	else
		archive_add_debug_file(archive, module->path, STR(""),
				       file_of(module->naming_elf, module->found_path));
}

int archive_profile(struct session *session, const struct naming *naming,
		    const struct settings *settings, struct error *err)
{
	const struct debug_search *search = &settings->symbols.debug_search;
	struct archive archive;

	if (!settings->archive)
		return 0;
	archive_init(&archive, settings->archive, search);
	/* Saved data's files are searched for only at need, but a live process's as soon as it maps
	 * them.
	 */
	vec_foreach (entry, &session->modules.all) {
		const struct module *module = *entry;

		if (module->kind == MODULE_FILE && module->was_searched_for &&
		    (module->sites.count || !session->origin->is_live))
			add_module(&archive, module, search);
	}
	generated_files_archive(&session->generated_files, &archive);
	if (naming_kernel(naming))
		kernel_names_archive(naming_kernel(naming), &archive);
	return archive_finish(&archive, err);
}
