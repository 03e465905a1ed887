#include "record/cfi/cfi.h"

#include "lib/symbols/debug_file.h"
#include "lib/symbols/dwarf_sections.h"
#include "record/cfi/frame_program.h"

struct cfi {
	Elf *elf;
	const char *path;
	struct debug_search search;
	const struct arch *arch;
	struct frame_table eh_frame, debug_frame;
	/* Searched for only when .eh_frame fails. */
	bool searched_debug_frame;
	struct debug_file debug_file;
	struct dwarf_sections *sections;
};

struct cfi *cfi_create(Elf *elf, const char *path, struct debug_search search,
		       const struct arch *arch)
{
	struct cfi *cfi = xmalloc(sizeof(*cfi));

	*cfi = (struct cfi){ .elf = elf, .path = path, .search = search, .arch = arch };
	cfi->eh_frame = frame_table_eh_frame(elf);
	return cfi;
}

void cfi_destroy(struct cfi *cfi)
{
	if (!cfi)
		return;
	frame_table_deinit(&cfi->eh_frame);
	frame_table_deinit(&cfi->debug_frame);
	dwarf_sections_destroy(cfi->sections);
	debug_file_close(&cfi->debug_file);
	free(cfi);
}

static void seek_debug_frame(struct cfi *cfi)
{
	Elf *elf = cfi->elf;

	cfi->searched_debug_frame = true;
	if (!elf_file_has_dwarf(elf, "frame")) {
		cfi->debug_file = debug_file_open(elf, cfi->path, &cfi->search);
		elf = cfi->debug_file.elf;
	}
	if (!elf)
		return;
	cfi->sections =
		dwarf_sections_create(elf, (struct dwarf_request){ .sections = 1u << DEBUG_FRAME });
	cfi->debug_frame = frame_table_empty(elf, false);
	cfi->debug_frame.bytes = dwarf_sections_bytes(cfi->sections)->of[DEBUG_FRAME];
}

struct rule cfi_rule(struct cfi *cfi, uint64_t addr, struct arena *arena)
{
	struct rule rule = frame_program_rule(&cfi->eh_frame, cfi->arch, addr, arena);

	if (rule.kind != RULE_NONE)
		return rule;
	if (!cfi->searched_debug_frame)
		seek_debug_frame(cfi);
	return cfi->debug_frame.bytes.len
		       ? frame_program_rule(&cfi->debug_frame, cfi->arch, addr, arena)
		       : rule;
}
