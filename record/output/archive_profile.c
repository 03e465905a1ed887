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

/* The copies go beside the binary. Each .dwo file is looked for there, unless its name is absolute.
 */
static void add_split_units(struct archive *archive, const struct module *module, Elf *elf,
			    const char *path, const struct symbolizer_options *options)
{
	struct dwarf_file file = dwarf_file_open(elf, path, module_file_path(module), options);
	const Elf *package = NULL;
	Dwarf_CU *cu = NULL;
	Dwarf_Die top;
	uint8_t type;

	dwarf_file_load(&file);
	while (dwarf_get_units(file.dwarf, cu, &cu, NULL, &type, &top, NULL) == 0) {
		const char *name = type == DW_UT_skeleton ? split_unit_name(&top) : NULL;
		struct split_unit *unit = name ? split_unit_open(file.split_files, &top) : NULL;

		if (unit && (unit->is_in_package ? !package : name[0] != '/')) {
			char *copy = unit->is_in_package
					     ? xasprintf("%s.dwp", module->path)
					     : xasprintf("%s/../%s", module->path, name);

			archive_add_plain(archive, copy, file_of(unit->elf, unit->path));
			package = unit->is_in_package ? unit->elf : package;
			free(copy);
		}
		split_unit_close(unit);
	}
	dwarf_file_close(&file);
}

static void add_binary(struct archive *archive, const struct module *module,
		       struct symbolizer_options options)
{
	struct archive_file file = file_of(module->elf, module->found_path);
	struct build_id id = module->identity.build_id;

	if (!id.len && finder_was_overwritten(module))
		file.bytes = STR("");
	archive_add_binary(archive, module->path, &id, file);
	if (!file.bytes.len)
		return;
	options.debug_search.first = module->debug_path;

	struct debug_file debug =
		debug_file_open(module->elf, module_file_path(module), &options.debug_search);
	archive_add_debug_file(archive, module->path, file.bytes, file_of(debug.elf, debug.path));
	if (elf_file_has_dwarf(module->elf, "addr"))
		add_split_units(archive, module, module->elf, module_file_path(module), &options);
	else if (debug.elf && elf_file_has_dwarf(debug.elf, "addr"))
		add_split_units(archive, module, debug.elf, debug.path, &options);
	debug_file_close(&debug);
}

static void add_module(struct archive *archive, const struct module *module,
		       const struct symbolizer_options *options)
{
	if (strcmp(module->path, VDSO_PATH) == 0)
		archive_add_vdso(archive, elf_file_bytes(module->elf));
	else if (module->elf || !module->naming_elf)
		add_binary(archive, module, *options);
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
			add_module(&archive, module, &settings->symbols);
	}
	generated_files_archive(&session->generated_files, &archive);
	if (naming_kernel(naming))
		kernel_names_archive(naming_kernel(naming), &archive);
	return archive_finish(&archive, err);
}
