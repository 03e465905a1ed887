#include "lib/symbols/dwarf_file.h"

#include "lib/elf/elf_view.h"

static struct dwarf_sections *read_sections(Elf *elf, const char *path,
					    const struct symbolizer_options *options)
{
	unsigned unused = 1u << DEBUG_FRAME | (options->lines ? 0 : 1u << DEBUG_LINE);

	return dwarf_sections_create(
		elf,
		(struct dwarf_request){ ~unused, .cache_as = options->use_cache ? path : NULL });
}

static bool has_build_id(Elf *elf, const struct build_id *id)
{
	struct build_id own = elf ? elf_file_build_id(elf) : (struct build_id){ 0 };

	return build_id_equal(&own, id);
}

static void open_shared_file(struct dwarf_file *file, Elf *linking)
{
	struct build_id id;
	const char *link = elf_view_shared_link(elf_file_bytes(linking), &id);

	if (!link)
		return;

	path_list paths =
		debug_search_shared_paths(&file->options->debug_search, &id, file->path, link);
	for (size_t i = 0; i < paths.count && !file->shared_elf; i++) {
		Elf *elf = elf_file_open(paths.items[i]);

		if (elf && has_build_id(elf, &id)) {
			file->shared_elf = elf;
			file->shared_sections = read_sections(elf, paths.items[i], file->options);
		} else {
			elf_end(elf);
		}
	}
	path_list_deinit(&paths);
	if (!file->shared_elf)
		file->problem =
			"the file that its .gnu_debugaltlink names is missing, or of another build; put the right one there";
}

struct dwarf_file dwarf_file_open(Elf *elf, const char *path, const char *binary_path,
				  const struct symbolizer_options *options)
{
	struct dwarf_file file = { .sections = read_sections(elf, path, options),
				   .binary_path = binary_path,
				   .path = path,
				   .options = options };

	open_shared_file(&file, elf);
	return file;
}

void dwarf_file_close(struct dwarf_file *file)
{
	split_files_destroy(file->split_files);
	dwarf_handle_close(&file->handle);
	dwarf_handle_close(&file->shared_handle);
	dwarf_sections_destroy(file->sections);
	dwarf_sections_destroy(file->shared_sections);
	elf_end(file->shared_elf);
}

bool dwarf_file_wait(struct dwarf_file *file, uint64_t timeout_ns)
{
	return (!file->sections || dwarf_sections_wait(file->sections, timeout_ns)) &&
	       (!file->shared_sections || dwarf_sections_wait(file->shared_sections, timeout_ns));
}

void dwarf_file_load(struct dwarf_file *file)
{
	file->bytes = dwarf_sections_bytes(file->sections);
	file->handle = dwarf_handle_open(file->bytes);
	file->dwarf = file->handle.dwarf;
	if (file->bytes->problem || !file->dwarf)
		file->problem = file->bytes->problem ?: "its DWARF cannot be read";
	if (!file->dwarf)
		return;
	file->split_files =
		split_files_create(file->bytes, file->binary_path, file->path, file->options);
	if (!file->shared_sections)
		return;
	file->shared_handle = dwarf_handle_open(dwarf_sections_bytes(file->shared_sections));
	if (file->shared_handle.dwarf)
		dwarf_setalt(file->dwarf, file->shared_handle.dwarf);
	else
		file->problem = "the file that its .gnu_debugaltlink names cannot be read";
}

void dwarf_file_release_pages(const struct dwarf_file *file)
{
	dwarf_sections_release_pages(file->sections);
}
