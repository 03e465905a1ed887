#include "record/cfi/cfi.h"

#include <dwarf.h>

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

static struct frame_table table_in(Elf *elf, bool is_eh_frame)
{
	GElf_Ehdr header;
	const struct arch *arch =
		gelf_getehdr(elf, &header) ? arch_for_machine(header.e_machine) : NULL;

	return (struct frame_table){ .bytes = STR(""),
				     .header = STR(""),
				     .is_eh_frame = is_eh_frame,
				     .has_mode_bit = arch && arch->odd_address_form,
				     .swap = elf_file_is_swapped(elf),
				     .address_size = gelf_getclass(elf) == ELFCLASS32 ? 4 : 8 };
}

/* Boards' files often have no section headers, and then the search table tells where it is. */
struct frame_table cfi_find_eh_frame(Elf *elf)
{
	static const char usual_start[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4 };
	struct frame_table table = table_in(elf, true);
	struct elf_section section;
	GElf_Phdr segment;

	if (elf_file_next_segment(elf, PT_GNU_EH_FRAME, &(size_t){ 0 }, &segment)) {
		table.header_addr = segment.p_vaddr;
		table.header = elf_file_bytes_at(elf, segment.p_vaddr);
	}
	if (elf_file_find_section(elf, ".eh_frame", &section)) {
		table.addr = section.header.sh_addr;
		table.bytes = elf_section_bytes(&section);
	} else if (str_starts_with(table.header,
				   (struct str){ usual_start, sizeof(usual_start) })) {
		struct cursor cur = { table.header, .swap = table.swap };

		cursor_u32(&cur);
		table.addr =
			table.header_addr + sizeof(uint32_t) + (uint64_t)(int32_t)cursor_u32(&cur);
		table.bytes = elf_file_bytes_at(elf, table.addr);
	}
	return table;
}

struct cfi *cfi_create(Elf *elf, const char *path, struct debug_search search,
		       const struct arch *arch)
{
	struct cfi *cfi = xmalloc(sizeof(*cfi));

	*cfi = (struct cfi){ .elf = elf, .path = path, .search = search, .arch = arch };
	cfi->eh_frame = cfi_find_eh_frame(elf);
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
	cfi->debug_frame = table_in(elf, false);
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
