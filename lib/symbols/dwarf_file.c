#include "lib/symbols/dwarf_file.h"

#include <dwarf.h>
#include <errno.h>
#include <unistd.h>

#include "lib/base/host.h"
#include "lib/elf/elf_view.h"
#include "lib/symbols/open_guard.h"

/*
 * libdw would open whatever a .gnu_debugaltlink names, at first need and with no look at its build
 * id. But it tries only once.
 */
static void forbid_shared_file(Dwarf *dwarf)
{
	open_guard_set(OPEN_NOTHING);
	dwarf_getalt(dwarf);
	open_guard_set(OPEN_ANYTHING);
}

/*
 * libdw passes over a section that it cannot inflate, whatever the cause. A size that no memory
 * here could hold is a damaged binary's, which must not end the recording of others: it gives
 * false.
 */
static bool inflate_sections(Elf *elf)
{
	bool all_fit = true;

	for (struct elf_section section = { 0 }; elf_file_next_section(elf, &section);) {
		GElf_Chdr header;

		if (section.header.sh_type == SHT_NOBITS)
			continue;
		errno = 0;
		if (gelf_getchdr(section.scn, &header)) {
			if (header.ch_size > host_memory_size())
				all_fit = false;
			else if (str_starts_with(str_from(section.name), STR(".debug_")))
				elf_compress(section.scn, 0, 0);
		}
		die_if_enomem();
	}
	return all_fit;
}

Dwarf *dwarf_file_begin(Elf *elf, const char *const *names)
{
	if (!elf)
		return NULL;
	if (names)
		elf_file_hide_other_dwarf(elf, names);

	bool is_damaged = !inflate_sections(elf);
	Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	if (is_damaged)
		errno = 0;
	die_if_enomem();
	if (dwarf)
		dwarf_new_oom_handler(dwarf, out_of_memory);
	forbid_shared_file(dwarf);
	return dwarf;
}

const char *dwarf_split_unit_name(Dwarf_Die *skeleton)
{
	Dwarf_Attribute attribute;
	const char *name = dwarf_formstring(dwarf_attr(skeleton, DW_AT_dwo_name, &attribute));

	return name ? name : dwarf_formstring(dwarf_attr(skeleton, DW_AT_GNU_dwo_name, &attribute));
}

bool dwarf_split_unit(Dwarf_Die *skeleton, Dwarf_Die *ret)
{
	open_guard_set(OPEN_REGULAR_FILES);

	int status = dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, ret, NULL, NULL, NULL);
	open_guard_set(OPEN_ANYTHING);
	if (status != 0 || !ret->addr)
		return false;
	dwarf_new_oom_handler(dwarf_cu_getdwarf(ret->cu), out_of_memory);
	forbid_shared_file(dwarf_cu_getdwarf(ret->cu));
	return true;
}

static bool has_build_id(Elf *elf, const struct build_id *id)
{
	struct build_id own = elf ? elf_file_build_id(elf) : (struct build_id){ 0 };

	return build_id_equal(&own, id);
}

static void attach_shared_file(struct dwarf_file *file, const char *path,
			       const struct debug_search *search)
{
	struct build_id id;
	const char *link = elf_view_shared_link(elf_file_bytes(dwarf_getelf(file->dwarf)), &id);

	if (!link)
		return;

	path_list paths = debug_search_shared_paths(search, &id, path, link);
	for (size_t i = 0; i < paths.count && !file->shared_elf; i++) {
		Elf *elf = elf_file_open(paths.items[i]);

		if (has_build_id(elf, &id))
			file->shared_elf = elf;
		else
			elf_end(elf);
	}
	path_list_deinit(&paths);
	file->shared = dwarf_file_begin(file->shared_elf, NULL);
	if (file->shared)
		dwarf_setalt(file->dwarf, file->shared);
	else if (file->shared_elf)
		file->problem = "the file that its .gnu_debugaltlink names cannot be read";
	else
		file->problem =
			"the file that its .gnu_debugaltlink names is missing, or of another build; put the right one there";
}

static bool has_split_units(Dwarf *dwarf)
{
	Dwarf_CU *unit = NULL;
	uint8_t type = 0;

	while (type != DW_UT_skeleton &&
	       dwarf_get_units(dwarf, unit, &unit, NULL, &type, NULL, NULL) == 0)
		continue;
	return type == DW_UT_skeleton;
}

/*
 * libdw looks for .dwo files beside the one that it reads, and learns where that is from a
 * descriptor. So it gets a fresh one, if the path still leads to the same build.
 */
static void reopen(struct dwarf_file *file, Elf *elf, const char *path, const char *const *sections)
{
	struct build_id id = elf_file_build_id(elf);
	int fd = id.len ? open_regular_file(path) : -1;

	if (fd < 0)
		return;
	file->reopened = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	if (has_build_id(file->reopened, &id) && elf_file_has_dwarf(file->reopened, "info")) {
		dwarf_end(file->dwarf);
		file->dwarf = dwarf_file_begin(file->reopened, sections);
	}
	elf_cntl(file->reopened, ELF_C_FDREAD);
	close(fd);
}

struct dwarf_file dwarf_file_open(Elf *elf, const char *path, bool with_lines,
				  const struct debug_search *search)
{
	/* The first is needed only for positions. */
	static const char *const sections[] = { "line",   "line_str", "info",        "types",
						"abbrev", "str",      "str_offsets", "addr",
						"ranges", "rnglists", "aranges",     NULL };
	struct dwarf_file file = { .dwarf = dwarf_file_begin(elf, sections + !with_lines) };

	/* Not otherwise: elf may be a copy, made so that the file can change or be unmounted. */
	if (file.dwarf && has_split_units(file.dwarf))
		reopen(&file, elf, path, sections + !with_lines);
	if (file.dwarf)
		attach_shared_file(&file, path, search);
	else
		file.problem = "its DWARF cannot be read; if that is packed with zstd, use zlib";
	return file;
}

void dwarf_file_close(struct dwarf_file *file)
{
	dwarf_end(file->dwarf);
	dwarf_end(file->shared);
	elf_end(file->shared_elf);
	elf_end(file->reopened);
}
