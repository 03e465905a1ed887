#include "record/cfi/cfi.h"

#include <dwarf.h>

#include "lib/symbols/dwarf_file.h"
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
	Dwarf *dwarf;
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

/* libdw has unpacked it, if it was compressed. */
static struct frame_table find_debug_frame(Elf *elf)
{
	struct frame_table table = table_in(elf, false);
	struct elf_section section;

	if (elf_file_find_section(elf, ".debug_frame", &section) ||
	    elf_file_find_section(elf, ".zdebug_frame", &section))
		table.bytes = elf_section_bytes(&section);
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
	dwarf_end(cfi->dwarf);
	debug_file_close(&cfi->debug_file);
	free(cfi);
}

/* Unpacking a large file's other sections takes seconds, in which rings would overflow. */
static Dwarf *open_debug_frame_alone(Elf *elf)
{
	static const char *const sections[] = { "frame", NULL };

	return elf && elf_file_has_dwarf(elf, "frame") ? dwarf_file_begin(elf, sections) : NULL;
}

static void seek_debug_frame(struct cfi *cfi)
{
	cfi->searched_debug_frame = true;
	cfi->dwarf = open_debug_frame_alone(cfi->elf);
	if (!cfi->dwarf) {
		cfi->debug_file = debug_file_open(cfi->elf, cfi->path, &cfi->search);
		cfi->dwarf = open_debug_frame_alone(cfi->debug_file.elf);
	}
	if (cfi->dwarf)
		cfi->debug_frame = find_debug_frame(dwarf_getelf(cfi->dwarf));
}

struct rule cfi_rule(struct cfi *cfi, uint64_t addr, struct arena *arena)
{
	struct rule rule = frame_program_rule(&cfi->eh_frame, cfi->arch, addr, arena);

	if (rule.kind != RULE_NONE)
		return rule;
	if (!cfi->searched_debug_frame)
		seek_debug_frame(cfi);
	return cfi->dwarf ? frame_program_rule(&cfi->debug_frame, cfi->arch, addr, arena) : rule;
}
