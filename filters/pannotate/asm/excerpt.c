#include "filters/pannotate/asm/excerpt.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define FIRST_PIECE_SECTION 1

struct excerpt {
	Elf *binary, *elf;
	GElf_Ehdr header; /* the binary's */
	const code_list *pieces;
	VEC(GElf_Sym) symbols;
	struct buf names; /* of sections and symbols */
};

static uint32_t add_name(struct excerpt *excerpt, const char *name)
{
	size_t offset = excerpt->names.len;

	buf_add(&excerpt->names, (struct str){ name, strlen(name) + 1 });
	return (uint32_t)offset;
}

static Elf_Data *add_section(struct excerpt *excerpt, GElf_Shdr header, struct str bytes)
{
	Elf_Scn *section = must_allocate(elf_newscn(excerpt->elf));
	Elf_Data *data = must_allocate(elf_newdata(section));

	data->d_buf = (char *)bytes.ptr;
	data->d_size = bytes.len;
	data->d_align = header.sh_addralign = header.sh_addralign ?: 1;
	gelf_update_shdr(section, &header);
	return data;
}

static void add_symbol(struct excerpt *excerpt, const char *name, GElf_Sym symbol)
{
	symbol.st_name = add_name(excerpt, name);
	vec_push(&excerpt->symbols, symbol);
}

static void add_label(struct excerpt *excerpt, uint64_t address, GElf_Sym symbol)
{
	char name[sizeof(EXCERPT_SYMBOL) + 16];

	snprintf(name, sizeof(name), EXCERPT_SYMBOL "%" PRIx64, address);
	add_symbol(excerpt, name, symbol);
}

/*
 * ARM and MIPS have several instruction sets, which symbols tell apart: a function's by its lowest
 * bit or st_other, and $a, $t and $d by their names. starts has each piece's own symbol.
 */
static void copy_modes(struct excerpt *excerpt, const char *table, GElf_Sym *starts)
{
	struct elf_section section;
	GElf_Sym symbol;

	if (!elf_file_find_section(excerpt->binary, table, &section))
		return;

	Elf_Data *data = elf_getdata(section.scn, NULL);
	for (int index = 1; gelf_getsym(data, index, &symbol); index++) {
		const char *name =
			elf_strptr(excerpt->binary, section.header.sh_link, symbol.st_name);

		for (size_t i = 0;
		     name && symbol.st_shndx != SHN_UNDEF && i < excerpt->pieces->count; i++) {
			const struct code *piece = excerpt->pieces->items[i];

			if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC &&
			    (symbol.st_value | 1) == (piece->start | 1)) {
				starts[i].st_value = symbol.st_value;
				starts[i].st_other = symbol.st_other;
			} else if (GELF_ST_TYPE(symbol.st_info) == STT_NOTYPE && *name == '$' &&
				   symbol.st_value > piece->start && symbol.st_value < piece->end) {
				add_symbol(excerpt, name,
					   (GElf_Sym){ .st_value = symbol.st_value,
						       .st_shndx = starts[i].st_shndx });
			}
		}
	}
}

static void add_symbols(struct excerpt *excerpt)
{
	uint16_t machine = excerpt->header.e_machine;
	size_t count = excerpt->pieces->count;
	GElf_Sym *starts = xcalloc(count, sizeof(*starts));

	vec_extend(&excerpt->symbols, 1);
	/* llvm-objdump names no target that lies below every symbol. */
	add_label(excerpt, 0, (GElf_Sym){ .st_shndx = SHN_ABS });
	for (size_t i = 0; i < count; i++) {
		uint64_t start = excerpt->pieces->items[i]->start;
		/* With no symbol to say, ARM code is taken to be of the entry point's kind. */
		bool is_thumb = machine == EM_ARM && ((excerpt->header.e_entry & 1) || start % 4);

		starts[i] = (GElf_Sym){ .st_info = GELF_ST_INFO(STB_LOCAL, STT_FUNC),
					.st_shndx = (uint16_t)(FIRST_PIECE_SECTION + i),
					.st_value = start | is_thumb };
	}
	if (machine != EM_X86_64 && machine != EM_386) {
		copy_modes(excerpt, ".dynsym", starts);
		copy_modes(excerpt, ".symtab", starts);
	}
	for (size_t i = 0; i < count; i++) {
		uint64_t start = excerpt->pieces->items[i]->start;

		add_label(excerpt, start, starts[i]);
		if (machine == EM_ARM)
			add_symbol(excerpt, starts[i].st_value & 1 ? "$t" : "$a",
				   (GElf_Sym){ .st_value = start, .st_shndx = starts[i].st_shndx });
	}
	free(starts);
}

static void add_pieces(struct excerpt *excerpt)
{
	for (size_t i = 0; i < excerpt->pieces->count; i++) {
		const struct code *piece = excerpt->pieces->items[i];
		struct str bytes = elf_file_bytes_at(excerpt->binary, piece->start);
		char name[sizeof(EXCERPT_SECTION) + 20];

		snprintf(name, sizeof(name), EXCERPT_SECTION "%zu", i);
		add_section(excerpt,
			    (GElf_Shdr){ .sh_name = add_name(excerpt, name),
					 .sh_type = SHT_PROGBITS,
					 .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
					 .sh_addr = piece->start },
			    piece->end - piece->start < bytes.len
				    ? str_take(bytes, piece->end - piece->start)
				    : bytes);
	}
}

/* They say which extensions of the instruction set to decode. */
static void copy_attributes(struct excerpt *excerpt)
{
	static const char *const names[] = { ".ARM.attributes", ".MIPS.abiflags",
					     ".riscv.attributes" };
	struct elf_section section;

	for (size_t i = 0; i < ARRAY_LEN(names); i++) {
		if (elf_file_find_section(excerpt->binary, names[i], &section))
			add_section(excerpt,
				    (GElf_Shdr){ .sh_name = add_name(excerpt, names[i]),
						 .sh_type = section.header.sh_type },
				    elf_section_bytes(&section));
	}
}

static bool write_tables(struct excerpt *excerpt)
{
	const GElf_Ehdr *own = &excerpt->header;
	size_t count = excerpt->symbols.count,
	       size = gelf_fsize(excerpt->binary, ELF_T_SYM, count, EV_CURRENT), names_index;
	uint32_t names_name = add_name(excerpt, ".strtab"),
		 symbols_name = add_name(excerpt, ".symtab");
	char *memory = xmalloc(size);

	elf_getshdrnum(excerpt->elf, &names_index);
	add_section(excerpt, (GElf_Shdr){ .sh_name = names_name, .sh_type = SHT_STRTAB },
		    buf_str(&excerpt->names));

	Elf_Data *data = add_section(excerpt,
				     (GElf_Shdr){ .sh_name = symbols_name,
						  .sh_type = SHT_SYMTAB,
						  .sh_link = (uint32_t)names_index,
						  .sh_info = (uint32_t)count,
						  .sh_addralign = 8 },
				     (struct str){ memory, size });
	data->d_type = ELF_T_SYM;
	for (size_t i = 0; i < count; i++)
		gelf_update_sym(data, (int)i, &excerpt->symbols.items[i]);

	GElf_Ehdr header = { .e_type = ET_EXEC,
			     .e_machine = own->e_machine,
			     .e_version = EV_CURRENT,
			     .e_flags = own->e_flags,
			     .e_shstrndx = (uint16_t)names_index };
	memcpy(header.e_ident, own->e_ident, EI_NIDENT);

	bool is_written = gelf_update_ehdr(excerpt->elf, &header) &&
			  elf_update(excerpt->elf, ELF_C_WRITE) >= 0;
	free(memory);
	return is_written;
}

int excerpt_add(struct buf *bytes, Elf *binary, const code_list *pieces, struct error *err)
{
	struct excerpt excerpt = { .binary = binary, .pieces = pieces };
	int fd = memfd_create("excerpt", MFD_CLOEXEC), status = 0;

	if (fd < 0)
		return error_set(err, "cannot hand the code to objdump: %s", strerror(errno));
	excerpt.elf = must_allocate(elf_begin(fd, ELF_C_WRITE, NULL));
	gelf_getehdr(binary, &excerpt.header);
	if (!gelf_newehdr(excerpt.elf, gelf_getclass(binary)))
		out_of_memory();
	add_name(&excerpt, "");
	add_pieces(&excerpt);
	copy_attributes(&excerpt);
	add_symbols(&excerpt);
	if (!write_tables(&excerpt))
		status = error_set(err, "cannot hand the code to objdump: %s", elf_errmsg(-1));
	else if (fd_read_from_start(fd, bytes) < 0)
		status = error_set(err, "cannot hand the code to objdump: %s", strerror(errno));
	elf_end(excerpt.elf);
	close(fd);
	vec_deinit(&excerpt.symbols);
	buf_deinit(&excerpt.names);
	return status;
}
