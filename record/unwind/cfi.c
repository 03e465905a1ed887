#include "record/unwind/cfi.h"

#include <dwarf.h>

#include "record/unwind/expression.h"

struct cfi {
	Elf *elf;
	const char *path;
	struct debug_search search;
	const struct arch *arch;
	Dwarf_CFI *eh_frame;
	/* Sought only when .eh_frame fails. */
	bool sought_debug_frame;
	struct debug_file debug_file;
	Dwarf *dwarf;
};

/* A rule being made, before its lists have a size. */
struct draft {
	struct rule rule;
	struct saved_register saved[REGS_MAX];
	struct computed_register computed[REGS_MAX];
	struct arena *arena;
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

struct cfi *cfi_create(Elf *elf, const char *path, struct debug_search search,
		       const struct arch *arch)
{
	struct cfi *cfi = xmalloc(sizeof(*cfi));

	*cfi = (struct cfi){ .elf = elf, .path = path, .search = search, .arch = arch };
	put_search_table_first(elf);
	cfi->eh_frame = dwarf_getcfi_elf(elf);
	return cfi;
}

void cfi_destroy(struct cfi *cfi)
{
	if (!cfi)
		return;
	dwarf_cfi_end(cfi->eh_frame);
	dwarf_end(cfi->dwarf);
	debug_file_close(&cfi->debug_file);
	free(cfi);
}

/* Unpacking the other sections of a large file takes seconds, and rings would overflow meanwhile.
 */
static Dwarf *open_debug_frame_alone(Elf *elf)
{
	static const char *const sections[] = { "frame", NULL };

	return elf && elf_file_has_dwarf(elf, "frame") ? elf_file_open_dwarf(elf, sections) : NULL;
}

static Dwarf_CFI *debug_frame(struct cfi *cfi)
{
	if (!cfi->sought_debug_frame) {
		cfi->sought_debug_frame = true;
		cfi->dwarf = open_debug_frame_alone(cfi->elf);
		if (!cfi->dwarf) {
			cfi->debug_file = debug_file_open(cfi->elf, cfi->path, &cfi->search);
			cfi->dwarf = open_debug_frame_alone(cfi->debug_file.elf);
		}
	}
	return dwarf_getcfi(cfi->dwarf);
}

static bool fits_offset(uint64_t wrapped)
{
	return (int64_t)wrapped == (int32_t)wrapped;
}

static bool read_cfa(struct draft *draft, Dwarf_Frame *frame)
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
		draft->rule.cfa_expression = expression_copy(draft->arena, ops, count);
	}
	return true;
}

static void read_register(struct draft *draft, Dwarf_Frame *frame, const struct arch *arch,
			  uint8_t reg)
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
		draft->saved[rule->saved_count++] = (struct saved_register){ reg, 0 };
	else if (from_cfa && count == 2 && ops[1].atom == DW_OP_plus_uconst &&
		 fits_offset(ops[1].number))
		draft->saved[rule->saved_count++] =
			(struct saved_register){ reg, (int32_t)ops[1].number };
	else
		draft->computed[rule->computed_count++] =
			(struct computed_register){ reg,
						    expression_copy(draft->arena, ops, count) };
}

static struct rule read_rule(const struct arch *arch, Dwarf_CFI *table, enum rule_kind kind,
			     uint64_t addr, struct arena *arena)
{
	struct draft draft = { .rule.kind = kind, .arena = arena };
	struct rule *rule = &draft.rule;
	bool is_signal_frame = false;
	Dwarf_Frame *frame;

	if (!table || dwarf_cfi_addrframe(table, addr, &frame) != 0)
		return (struct rule){ .kind = RULE_NONE };
	if (dwarf_frame_info(frame, NULL, NULL, &is_signal_frame) != arch->ra_reg ||
	    !read_cfa(&draft, frame))
		rule->kind = RULE_NONE;
	for (uint8_t reg = 0; reg < arch->reg_count; reg++)
		read_register(&draft, frame, arch, reg);
	free(frame);

	rule->is_signal_frame = is_signal_frame;
	rule->saved = arena_copy(arena, draft.saved, rule->saved_count * sizeof(*rule->saved));
	rule->computed =
		arena_copy(arena, draft.computed, rule->computed_count * sizeof(*rule->computed));
	return *rule;
}

struct rule cfi_rule(struct cfi *cfi, uint64_t addr, struct arena *arena)
{
	struct rule rule = read_rule(cfi->arch, cfi->eh_frame, RULE_EH_FRAME, addr, arena);

	if (rule.kind != RULE_NONE)
		return rule;
	return read_rule(cfi->arch, debug_frame(cfi), RULE_DEBUG_FRAME, addr, arena);
}
