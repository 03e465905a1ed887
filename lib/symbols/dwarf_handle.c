#include "lib/symbols/dwarf_handle.h"

#include <errno.h>
#include <stddef.h>
#include <stdio.h>

#include "lib/base/host.h"

#define NAME_SIZE_MAX 24
/* After the null section and the names. */
#define FIRST_SECTION 2

/* An ELF file of headers alone. Each section's data is then pointed at the real bytes. */
struct header_image {
	Elf64_Ehdr header;
	Elf64_Shdr sections[FIRST_SECTION + DEBUG_ARANGES];
	char names[FIRST_SECTION + DEBUG_ARANGES][NAME_SIZE_MAX];
};

static void to_byte_order(void *items, size_t size, Elf_Type type, unsigned order)
{
	Elf_Data data = { .d_buf = items, .d_type = type, .d_version = EV_CURRENT, .d_size = size };

	elf64_xlatetof(&data, &data, order);
}

static struct header_image *create_image(bool swap)
{
	struct header_image *image = xcalloc(1, sizeof(*image));
	unsigned char order = swap != HOST_IS_BIG_ENDIAN ? ELFDATA2MSB : ELFDATA2LSB;

	image->header = (Elf64_Ehdr){
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, order, EV_CURRENT },
		.e_type = ET_DYN,
		.e_version = EV_CURRENT,
		.e_shoff = offsetof(struct header_image, sections),
		.e_ehsize = sizeof(Elf64_Ehdr),
		.e_shentsize = sizeof(Elf64_Shdr),
		.e_shnum = ARRAY_LEN(image->sections),
		.e_shstrndx = 1,
	};
	image->sections[1] = (Elf64_Shdr){ .sh_type = SHT_STRTAB,
					   .sh_offset = offsetof(struct header_image, names),
					   .sh_size = sizeof(image->names) };
	for (unsigned i = FIRST_SECTION; i < ARRAY_LEN(image->sections); i++) {
		snprintf(image->names[i], NAME_SIZE_MAX, ".debug_%s",
			 dwarf_section_names[i - FIRST_SECTION]);
		image->sections[i] = (Elf64_Shdr){ .sh_name = i * NAME_SIZE_MAX,
						   .sh_type = SHT_PROGBITS,
						   .sh_size = 1 };
	}
	to_byte_order(&image->header, sizeof(image->header), ELF_T_EHDR, order);
	to_byte_order(image->sections, sizeof(image->sections), ELF_T_SHDR, order);
	return image;
}

struct dwarf_handle dwarf_handle_open(const struct dwarf_bytes *bytes)
{
	struct dwarf_handle handle = { .image = create_image(bytes->swap) };

	handle.elf =
		must_allocate(elf_file_from_image((char *)handle.image, sizeof(*handle.image)));
	for (unsigned i = FIRST_SECTION; i < ARRAY_LEN(handle.image->sections); i++) {
		Elf_Scn *section = elf_getscn(handle.elf, i);
		Elf_Data *data = must_allocate(elf_getdata(section, NULL));
		Elf_Data *raw = must_allocate(elf_rawdata(section, NULL));

		/* libdw 0.188 reads the first, and later ones the second. */
		data->d_buf = raw->d_buf = (void *)bytes->of[i - FIRST_SECTION].ptr;
		data->d_size = raw->d_size = bytes->of[i - FIRST_SECTION].len;
	}
	errno = 0;
	handle.dwarf = dwarf_begin_elf(handle.elf, DWARF_C_READ, NULL);
	die_if_enomem();
	if (handle.dwarf)
		dwarf_new_oom_handler(handle.dwarf, out_of_memory);
	return handle;
}

void dwarf_handle_close(struct dwarf_handle *handle)
{
	dwarf_end(handle->dwarf);
	elf_end(handle->elf);
	free(handle->image);
	*handle = (struct dwarf_handle){ 0 };
}
