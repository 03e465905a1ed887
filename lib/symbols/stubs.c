/* Names for code that only jumps elsewhere, found by decoding the jump. */
#include "lib/symbols/elf_symbols.h"

#include <elfutils/libdw.h>

#include "lib/base/buf.h"
#include "lib/base/cursor.h"
#include "lib/base/host.h"
#include "lib/base/intmap.h"
#include "lib/symbols/stub_slots.h"

#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define BND_PREFIX "\xf2"
#define JUMP_THROUGH_SLOT "\xff\x25"
#define JUMP_DIRECT "\xe9"
#define PUSH_INDEX "\x68"
#define STUB_ALIGNMENT 8
#define LAZY_STUB_SIZE 16

struct slots {
	const struct symtab *functions;
	GElf_Ehdr header;
	uint64_t got_addr;
	VEC(const char *) names;
	struct intmap by_address;
	size_t first_lazy; /* where the entries of .rela.plt start */
};

static bool is_x86_64(Elf *elf)
{
	GElf_Ehdr header;

	return gelf_getehdr(elf, &header) && header.e_machine == EM_X86_64;
}

/* Takes an instruction of that opcode and a 32-bit operand off *code. */
static bool take_instruction(struct str *code, struct str opcode, int32_t *operand)
{
	struct cursor cur = { *code, .swap = HOST_IS_BIG_ENDIAN };

	str_cut_prefix(&cur.rest, STR(ENDBR64));
	str_cut_prefix(&cur.rest, STR(BND_PREFIX));
	if (!str_cut_prefix(&cur.rest, opcode))
		return false;
	*operand = (int32_t)cursor_u32(&cur);
	*code = cur.rest;
	return !cur.failed;
}

/* Where the operand of a jump at addr points. */
static bool jump_target(struct str code, uint64_t addr, struct str opcode, uint64_t *ret)
{
	struct str rest = code;
	int32_t distance;

	if (!take_instruction(&rest, opcode, &distance))
		return false;
	*ret = addr + (code.len - rest.len) + (uint64_t)(int64_t)distance;
	return true;
}

static struct str relocation_name(const struct symtab *tab, Elf *elf, size_t table_index,
				  const GElf_Rela *rela)
{
	Elf_Scn *table = elf_getscn(elf, table_index);
	struct symbol_match resolver;
	GElf_Shdr header;
	GElf_Sym sym;

	/* An indirect function such as memcpy has its name on the code that picks its version. */
	if (!GELF_R_SYM(rela->r_info))
		return symtab_lookup(tab, rela->r_addend, &resolver) ? resolver.name : STR("");
	if (!gelf_getshdr(table, &header) ||
	    !gelf_getsym(elf_getdata(table, NULL), (int)GELF_R_SYM(rela->r_info), &sym))
		return STR("");

	const char *name = elf_strptr(elf, header.sh_link, sym.st_name);
	return name ? str_from(name) : STR("");
}

static bool fills_slot(uint16_t machine, uint64_t type)
{
	if (machine == EM_AARCH64)
		return type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_IRELATIVE;
	if (machine == EM_ARM)
		return type == R_ARM_JUMP_SLOT || type == R_ARM_IRELATIVE;
	if (machine == EM_386)
		return type == R_386_JMP_SLOT || type == R_386_GLOB_DAT || type == R_386_IRELATIVE;
	return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT ||
	       type == R_X86_64_IRELATIVE;
}

static bool read_relocation(const struct elf_section *section, Elf_Data *data, int index,
			    GElf_Rela *ret)
{
	GElf_Rel rel;

	if (section->header.sh_type == SHT_RELA)
		return gelf_getrela(data, index, ret);
	if (!gelf_getrel(data, index, &rel))
		return false;
	*ret = (GElf_Rela){ rel.r_offset, rel.r_info, 0 };
	return true;
}

static void read_slots(struct slots *slots, struct symtab *tab, Elf *elf,
		       const struct elf_section *section)
{
	Elf_Data *data = elf_getdata(section->scn, NULL);
	struct buf name = { 0 };
	GElf_Rela rela;

	if (strcmp(section->name, ".rela.plt") == 0)
		slots->first_lazy = slots->names.count;
	for (int i = 0; read_relocation(section, data, i, &rela); i++) {
		if (!fills_slot(slots->header.e_machine, GELF_R_TYPE(rela.r_info)))
			continue;
		name.len = 0;
		buf_add(&name,
			relocation_name(slots->functions, elf, section->header.sh_link, &rela));
		buf_add(&name, name.len ? STR("@plt") : STR("ifunc@plt"));
		intmap_put(&slots->by_address, rela.r_offset, (uint32_t)slots->names.count);
		vec_push(&slots->names, arena_copy_str(&tab->arena, buf_str(&name)).ptr);
	}
	buf_deinit(&name);
}

static const char *stub_name(const struct slots *slots, struct str code, uint64_t addr)
{
	size_t index = INTMAP_NONE;
	uint64_t slot;
	int32_t lazy_index;

	if (slots->header.e_machine != EM_X86_64)
		index = stub_slot(&slots->header, code, addr, slots->got_addr, &slot)
				? intmap_get(&slots->by_address, slot)
				: index;
	else if (jump_target(code, addr, STR(JUMP_THROUGH_SLOT), &slot))
		index = intmap_get(&slots->by_address, slot);
	/* With branch tracking, the lazy half of a stub stands alone and knows only its number. */
	else if (addr % LAZY_STUB_SIZE == 0 &&
		 take_instruction(&code, STR(PUSH_INDEX), &lazy_index))
		index = slots->first_lazy + (uint32_t)lazy_index;
	return index < slots->names.count ? slots->names.items[index] : NULL;
}

static void add_stubs(struct symtab *tab, const struct slots *slots,
		      const struct elf_section *section)
{
	struct str code = elf_section_bytes(section);
	uint64_t start = section->header.sh_addr;
	uint16_t machine = slots->header.e_machine;
	size_t step = machine == EM_X86_64 ? STUB_ALIGNMENT : stub_alignment(machine);

	for (size_t at = 0; at < code.len; at += step) {
		const char *name = stub_name(slots, str_skip(code, at), start + at);

		/* The first stub is the one that all others share, into the dynamic linker. */
		if (!name && at == 0)
			name = "_dl_runtime_resolve@plt";
		if (name)
			symtab_add(tab, start + at, start + code.len,
				   (struct symbol){ .name = name, .unsized = true });
	}
}

void elf_symbols_add_plt(struct symtab *tab, Elf *elf, const struct symtab *functions)
{
	struct slots slots = { .functions = functions };
	struct elf_section got;

	if (!gelf_getehdr(elf, &slots.header) ||
	    !(is_x86_64(elf) || stub_alignment(slots.header.e_machine)))
		return;
	if (elf_file_find_section(elf, ".got.plt", &got) ||
	    elf_file_find_section(elf, ".got", &got))
		slots.got_addr = got.header.sh_addr;
	for (struct elf_section section = { 0 }; elf_file_next_section(elf, &section);) {
		if ((section.header.sh_type == SHT_RELA || section.header.sh_type == SHT_REL) &&
		    (section.header.sh_flags & SHF_ALLOC))
			read_slots(&slots, tab, elf, &section);
	}
	for (struct elf_section section = { 0 }; elf_file_next_section(elf, &section);) {
		if (elf_section_is_plt(&section))
			add_stubs(tab, &slots, &section);
	}
	vec_deinit(&slots.names);
	intmap_deinit(&slots.by_address);
	symtab_finish(tab);
}

/* The end of the function whose call-frame information starts at addr; addr if there is none. */
static uint64_t function_end(Elf *elf, uint64_t addr)
{
	const unsigned char *ident = (const unsigned char *)elf_getident(elf, NULL);
	struct elf_section section;
	Dwarf_CFI_Entry entry;

	if (!elf_file_find_section(elf, ".eh_frame", &section))
		return addr;

	Elf_Data *data = elf_rawdata(section.scn, NULL);
	for (Dwarf_Off at = 0; data && dwarf_next_cfi(ident, data, true, at, &at, &entry) == 0;) {
		if (dwarf_cfi_cie_p(&entry))
			continue;

		/* On x86-64 an entry opens with a 32-bit start, relative to itself, and length. */
		struct cursor cur = { str_between((const char *)entry.fde.start,
						  (const char *)entry.fde.end),
				      .swap = HOST_IS_BIG_ENDIAN };
		uint64_t here =
			section.header.sh_addr + (entry.fde.start - (const uint8_t *)data->d_buf);
		if (here + (uint64_t)(int64_t)(int32_t)cursor_u32(&cur) == addr)
			return addr + cursor_u32(&cur);
	}
	return addr;
}

void elf_symbols_add_jump_targets(struct symtab *tab, Elf *elf)
{
	size_t count = is_x86_64(elf) ? tab->ranges.count : 0;

	for (size_t i = 0; i < count; i++) {
		struct range range = tab->ranges.items[i];
		struct symbol symbol = tab->symbols.items[range.item];
		uint64_t target;

		if (jump_target(elf_file_bytes_at(elf, range.start), range.start, STR(JUMP_DIRECT),
				&target))
			symtab_add(tab, target, function_end(elf, target), symbol);
	}
	symtab_finish(tab);
}
