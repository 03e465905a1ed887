#include "collapse/firefox/libraries.h"

#include "collapse/import_json.h"
#include "lib/base/diag.h"
#include "lib/symbols/elf_file.h"

struct library {
	bool is_tried;
	Elf *elf;
	struct symbolizer *symbolizer;
	uint64_t base_addr;
};

void libraries_deinit(struct libraries *libraries)
{
	vec_foreach (library, &libraries->opened) {
		symbolizer_destroy(library->symbolizer);
		elf_end(library->elf);
	}
	vec_deinit(&libraries->opened);
}

static bool has_build_id(Elf *elf, struct str wanted)
{
	struct build_id id = elf_file_build_id(elf);
	struct buf hex = { 0 };

	for (size_t i = 0; i < id.len; i++)
		buf_printf(&hex, "%02x", id.bytes[i]);

	bool is_same = str_equal(buf_str(&hex), wanted);
	buf_deinit(&hex);
	return is_same;
}

static void open_library(struct library *library, const json_t *entry,
			 const struct symbolizer_options *options)
{
	struct str path = import_json_text(entry, "path");
	GElf_Phdr first;

	library->is_tried = true;
	if (!str_starts_with(path, STR("/")))
		return;
	library->elf = elf_file_open(path.ptr);
	if (!library->elf || !has_build_id(library->elf, import_json_text(entry, "codeId")) ||
	    !elf_file_next_segment(library->elf, PT_LOAD, &(size_t){ 0 }, &first)) {
		diag_warn(
			"%s is missing or is another build, so its frames have no names; run pcollapse where the profile was recorded",
			path.ptr);
		return;
	}
	library->base_addr = first.p_vaddr;
	library->symbolizer = symbolizer_create(library->elf, path.ptr, options);
}

const struct source_frames *libraries_look_up(struct libraries *libraries, size_t index,
					      uint64_t offset)
{
	const json_t *entry = json_array_get(libraries->list, index);

	if (!entry)
		return NULL;
	vec_extend(&libraries->opened, index + 1);

	struct library *library = &libraries->opened.items[index];
	if (!library->is_tried)
		open_library(library, entry, &libraries->options);
	if (!library->symbolizer)
		return NULL;
	return symbolizer_lookup(library->symbolizer, library->base_addr + offset);
}
