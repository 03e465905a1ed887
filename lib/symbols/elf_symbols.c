#include "lib/symbols/elf_symbols.h"

#define VERSION_HIDDEN 0x8000

struct table {
	Elf *elf;
	Elf_Data *symbols, *versions;
	struct str strings; /* ending in a NUL */
	GElf_Ehdr header;
};

static enum symbol_binding binding_of(const struct table *table, int index, const GElf_Sym *sym)
{
	GElf_Versym version;

	if (GELF_ST_BIND(sym->st_info) == STB_LOCAL)
		return BINDING_LOCAL;
	if (table->versions && gelf_getversym(table->versions, index, &version) &&
	    (version & VERSION_HIDDEN))
		return BINDING_OLD_VERSION;
	return GELF_ST_BIND(sym->st_info) == STB_WEAK ? BINDING_WEAK : BINDING_GLOBAL;
}

/* It reads no byte of the name: most are never needed, and then their pages stay on disk. */
static const char *name_of(const struct table *table, const GElf_Sym *sym)
{
	return sym->st_name && sym->st_name < table->strings.len ? table->strings.ptr + sym->st_name
								 : NULL;
}

/* Makes a symbol's value the address of its code. */
static void settle_value(const struct table *table, GElf_Sym *sym)
{
	uint16_t machine = table->header.e_machine;
	GElf_Shdr section;

	/* The lowest bit marks Thumb, MIPS16 and microMIPS code. */
	if ((machine == EM_ARM || machine == EM_MIPS) && GELF_ST_TYPE(sym->st_info) != STT_OBJECT)
		sym->st_value &= ~(GElf_Addr)1;
	/* OProfile's .jo files are object files whose sections have addresses. */
	if (table->header.e_type == ET_REL &&
	    gelf_getshdr(elf_getscn(table->elf, sym->st_shndx), &section))
		sym->st_value += section.sh_addr;
}

static void add_symbol(struct symtab *tab, const struct table *table, int index,
		       const GElf_Sym *sym)
{
	int type = GELF_ST_TYPE(sym->st_info);
	uint64_t end = sym->st_value + sym->st_size;

	if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) ||
	    sym->st_shndx == SHN_UNDEF)
		return;
	/* Assembly often declares neither type nor size, and then its section must tell. */
	if (type == STT_NOTYPE || !sym->st_size) {
		GElf_Shdr section;

		if (!gelf_getshdr(elf_getscn(table->elf, sym->st_shndx), &section) ||
		    !(section.sh_flags & SHF_EXECINSTR) || sym->st_value < section.sh_addr)
			return;
		if (!sym->st_size)
			end = section.sh_addr + section.sh_size;
	}

	const char *name = name_of(table, sym);
	/* "$x" and its like mark kinds of code on ARM and RISC-V, and name nothing. */
	if (!name || (type == STT_NOTYPE && *name == '$'))
		return;
	symtab_add(tab, sym->st_value, end,
		   (struct symbol){ .name = name,
				    .binding = binding_of(table, index, sym),
				    .unsized = !sym->st_size });
}

static struct table table_of(Elf *elf, const struct elf_section *section)
{
	struct table table = { .elf = elf,
			       .symbols = elf_getdata(section->scn, NULL),
			       .strings = STR("") };
	struct elf_section versions, strings = { .scn = elf_getscn(elf, section->header.sh_link) };
	struct str bytes = elf_section_bytes(&strings);

	gelf_getehdr(elf, &table.header);
	if (str_ends_with(bytes, STR("\0")))
		table.strings = bytes;

	if (section->header.sh_type == SHT_DYNSYM &&
	    elf_file_find_section(elf, ".gnu.version", &versions))
		table.versions = elf_getdata(versions.scn, NULL);
	return table;
}

/* Adds the symbols of one section, or with SHN_UNDEF of all. Returns whether the table is there. */
static bool add_table(struct symtab *tab, Elf *elf, const char *name, size_t only_section)
{
	struct elf_section section;
	GElf_Sym sym;

	if (!elf_file_find_section(elf, name, &section))
		return false;

	struct table table = table_of(elf, &section);
	if (table.symbols)
		symtab_reserve(tab, table.symbols->d_size / sizeof(Elf32_Sym));
	for (int i = 1; gelf_getsym(table.symbols, i, &sym); i++) {
		settle_value(&table, &sym);
		if (only_section == SHN_UNDEF || sym.st_shndx == only_section)
			add_symbol(tab, &table, i, &sym);
	}
	return true;
}

bool elf_symbols_add(struct symtab *tab, Elf *elf)
{
	struct elf_section all, exported;

	/* .symtab repeats .dynsym, unless it has been stripped down to a few chosen symbols. */
	if (elf_file_find_section(elf, ".symtab", &all) &&
	    elf_file_find_section(elf, ".dynsym", &exported) &&
	    all.header.sh_size > exported.header.sh_size)
		return add_table(tab, elf, ".symtab", SHN_UNDEF);
	add_table(tab, elf, ".dynsym", SHN_UNDEF);
	return add_table(tab, elf, ".symtab", SHN_UNDEF);
}

void elf_symbols_add_objects(struct symtab *tab, Elf *elf)
{
	struct elf_section section;
	GElf_Sym sym;

	if (elf_file_find_section(elf, ".symtab", &section) ||
	    elf_file_find_section(elf, ".dynsym", &section)) {
		struct table table = table_of(elf, &section);

		for (int i = 1; gelf_getsym(table.symbols, i, &sym); i++) {
			if (GELF_ST_TYPE(sym.st_info) == STT_OBJECT && sym.st_size &&
			    name_of(&table, &sym))
				symtab_add(
					tab, sym.st_value, sym.st_value + sym.st_size,
					(struct symbol){ name_of(&table, &sym),
							 .binding = binding_of(&table, i, &sym) });
		}
	}
	symtab_finish(tab);
}

void elf_symbols_add_text_section(struct symtab *tab, Elf *elf)
{
	for (struct elf_section section = { 0 }; elf_file_next_section(elf, &section);) {
		if (strcmp(section.name, ".text") == 0)
			add_table(tab, elf, ".symtab", elf_ndxscn(section.scn));
	}
	symtab_finish(tab);
}

uint64_t elf_symbols_address(Elf *elf, const char *name)
{
	struct elf_section section;
	GElf_Sym sym;

	if (!*name || !elf_file_find_section(elf, ".symtab", &section))
		return 0;

	struct table table = table_of(elf, &section);
	for (int i = 1; gelf_getsym(table.symbols, i, &sym); i++) {
		const char *own = name_of(&table, &sym);

		if (own && strcmp(own, name) == 0)
			return sym.st_value;
	}
	return 0;
}
