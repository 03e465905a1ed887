#include "record/unwind/cfi.h"

#include <dwarf.h>

#include "lib/symbols/dwarf_file.h"
#include "record/unwind/draft.h"
#include "record/unwind/expression.h"
#include "record/unwind/frame_program.h"

struct cfi {
	Elf *elf;
	const char *path;
	struct debug_search search;
	const struct arch *arch;
	/* libdw reads those of x86, and our own interpreter the others. */
	Dwarf_CFI *eh_frame;
	struct frame_table own_eh_frame, own_debug_frame;
	/* Sought only when .eh_frame fails. */
	bool sought_debug_frame;
	struct debug_file debug_file;
	Dwarf *dwarf;
};

/*
 * libdw notices the search table only if its section comes first, and otherwise indexes the whole
 * of .eh_frame: 100 ms for rustc, which BOLT has laid out the other way round.
 */
static void put_search_table_first(Elf *elf)
{
	struct elf_section frames, table;

	if (elf_file_find_section(elf, ".eh_frame", &frames) &&
	    elf_file_find_section(elf, ".eh_frame_hdr", &table) &&
	    elf_ndxscn(frames.scn) < elf_ndxscn(table.scn)) {
		gelf_update_shdr(frames.scn, &table.header);
		gelf_update_shdr(table.scn, &frames.header);
	}
}

static struct frame_table table_in(Elf *elf, bool is_eh_frame)
{
	return (struct frame_table){ .bytes = STR(""),
				     .header = STR(""),
				     .is_eh_frame = is_eh_frame,
				     .swap = elf_file_is_swapped(elf),
				     .address_size = gelf_getclass(elf) == ELFCLASS32 ? 4 : 8 };
}

/* Boards' files often have no section headers, and then the search table tells where it is. */
static struct frame_table find_eh_frame(Elf *elf)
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
	if (arch_has_link_register(arch)) {
		cfi->own_eh_frame = find_eh_frame(elf);
		return cfi;
	}
	put_search_table_first(elf);
	cfi->eh_frame = dwarf_getcfi_elf(elf);
	return cfi;
}

void cfi_destroy(struct cfi *cfi)
{
	if (!cfi)
		return;
	dwarf_cfi_end(cfi->eh_frame);
	frame_table_deinit(&cfi->own_eh_frame);
	frame_table_deinit(&cfi->own_debug_frame);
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
	cfi->sought_debug_frame = true;
	cfi->dwarf = open_debug_frame_alone(cfi->elf);
	if (!cfi->dwarf) {
		cfi->debug_file = debug_file_open(cfi->elf, cfi->path, &cfi->search);
		cfi->dwarf = open_debug_frame_alone(cfi->debug_file.elf);
	}
	if (cfi->dwarf && arch_has_link_register(cfi->arch))
		cfi->own_debug_frame = find_debug_frame(dwarf_getelf(cfi->dwarf));
}

static bool fits_offset(uint64_t wrapped)
{
	return (int64_t)wrapped == (int32_t)wrapped;
}

static bool read_cfa(struct draft *draft, Dwarf_Frame *frame, struct arena *arena)
{
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_cfa(frame, &ops, &count) < 0 || !count)
		return false;
	if (count == 1 && ops->atom == DW_OP_bregx && ops->number < REGS_MAX &&
	    fits_offset(ops->number2)) {
		draft->rule.cfa_reg = (uint8_t)ops->number;
		draft->rule.cfa_offset = (int32_t)ops->number2;
	} else {
		draft->rule.cfa_expression = expression_copy(arena, ops, count);
	}
	return true;
}

static void read_register(struct draft *draft, Dwarf_Frame *frame, const struct arch *arch,
			  uint8_t reg, struct arena *arena)
{
	struct rule *rule = &draft->rule;
	Dwarf_Op storage[3], *ops;
	size_t count;

	if (dwarf_frame_register(frame, reg, storage, &ops, &count) < 0)
		return;
	/*
	 * No operations mean undefined if ops is set, and else unchanged. Only the return address
	 * can be believed there: libdw 0.188 calls an unmentioned rbx undefined.
	 */
	if (!count) {
		if (ops && reg == arch->ra_reg)
			rule->kind = RULE_ROOT;
		return;
	}

	bool from_cfa = ops[0].atom == DW_OP_call_frame_cfa;
	if (from_cfa && count == 2 && ops[1].atom == DW_OP_stack_value && reg == arch->sp_reg)
		return;
	if (from_cfa && count == 1)
		draft_saved(draft, reg, 0);
	else if (from_cfa && count == 2 && ops[1].atom == DW_OP_plus_uconst &&
		 fits_offset(ops[1].number))
		draft_saved(draft, reg, (int32_t)ops[1].number);
	else
		draft_computed(draft, reg, expression_copy(arena, ops, count));
}

static struct rule read_rule(const struct arch *arch, Dwarf_CFI *table, enum rule_kind kind,
			     uint64_t addr, struct arena *arena)
{
	struct draft draft = { .rule.kind = kind };
	struct rule *rule = &draft.rule;
	bool is_signal_frame = false;
	Dwarf_Frame *frame;

	if (!table || dwarf_cfi_addrframe(table, addr, &frame) != 0)
		return (struct rule){ .kind = RULE_NONE };
	if (dwarf_frame_info(frame, NULL, NULL, &is_signal_frame) != arch->ra_reg ||
	    !read_cfa(&draft, frame, arena))
		rule->kind = RULE_NONE;
	for (uint8_t reg = 0; reg < arch->reg_count; reg++)
		read_register(&draft, frame, arch, reg, arena);
	free(frame);

	rule->is_signal_frame = is_signal_frame;
	return draft_finish(&draft, arena);
}

struct rule cfi_rule(struct cfi *cfi, uint64_t addr, struct arena *arena)
{
	const struct arch *arch = cfi->arch;
	bool is_own = arch_has_link_register(arch);
	struct rule rule = is_own ? frame_program_rule(&cfi->own_eh_frame, arch, addr, arena)
				  : read_rule(arch, cfi->eh_frame, RULE_EH_FRAME, addr, arena);

	if (rule.kind != RULE_NONE)
		return rule;
	if (!cfi->sought_debug_frame)
		seek_debug_frame(cfi);
	if (!cfi->dwarf)
		return rule;
	return is_own ? frame_program_rule(&cfi->own_debug_frame, arch, addr, arena)
		      : read_rule(arch, dwarf_getcfi(cfi->dwarf), RULE_DEBUG_FRAME, addr, arena);
}
