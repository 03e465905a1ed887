#include "lib/symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <unistd.h>

#include "lib/base/host.h"

__attribute__((constructor)) static void start_libelf(void)
{
	elf_version(EV_CURRENT);
}

static Elf *only_if_elf(Elf *elf)
{
	GElf_Shdr section;
	GElf_Phdr segment;

	/* libelf allocates its tables of headers at first use, and no later call would tell. */
	gelf_getshdr(elf_getscn(elf, 0), &section);
	gelf_getphdr(elf, 0, &segment);
	die_if_enomem();
	if (elf_kind(elf) == ELF_K_ELF)
		return elf;
	elf_end(elf);
	return NULL;
}

Elf *elf_file_from_fd(int fd)
{
	errno = 0;

	Elf *elf = only_if_elf(elf_begin(fd, ELF_C_READ_MMAP, NULL));

	/* This reads the file only where it could not be mapped, and lets go of the descriptor. */
	if (elf && elf_cntl(elf, ELF_C_FDREAD) < 0) {
		elf_end(elf);
		return NULL;
	}
	return elf;
}

Elf *elf_file_from_image(char *image, size_t size)
{
	errno = 0;
	return only_if_elf(elf_memory(image, size));
}

Elf *elf_file_open(const char *path)
{
	int fd = open_regular_file(path);

	if (fd < 0)
		return NULL;

	Elf *elf = elf_file_from_fd(fd);
	close(fd);
	return elf;
}

struct str elf_file_bytes(Elf *elf)
{
	size_t size = 0;
	const char *bytes = elf_rawfile(elf, &size);

	return bytes ? (struct str){ bytes, size } : STR("");
}

struct build_id elf_file_build_id(Elf *elf)
{
	struct build_id id = { 0 };
	const void *bytes;

	errno = 0;

	ssize_t len = dwelf_elf_gnu_build_id(elf, &bytes);
	die_if_enomem();
	if (len > 0 && (size_t)len <= sizeof(id.bytes)) {
		id.len = (uint8_t)len;
		memcpy(id.bytes, bytes, len);
	}
	return id;
}

bool elf_file_is_swapped(Elf *elf)
{
	const char *ident = elf_getident(elf, NULL);

	return ident && (ident[EI_DATA] == ELFDATA2MSB) != HOST_IS_BIG_ENDIAN;
}

bool elf_file_next_section(Elf *elf, struct elf_section *section)
{
	size_t names;

	if (elf_getshdrstrndx(elf, &names) < 0)
		return false;
	while ((section->scn = elf_nextscn(elf, section->scn))) {
		if (!gelf_getshdr(section->scn, &section->header))
			continue;
		section->name = elf_strptr(elf, names, section->header.sh_name);
		if (section->name)
			return true;
	}
	return false;
}

bool elf_file_find_section(Elf *elf, const char *name, struct elf_section *ret)
{
	for (*ret = (struct elf_section){ 0 }; elf_file_next_section(elf, ret);) {
		if (ret->header.sh_type != SHT_NOBITS && strcmp(ret->name, name) == 0)
			return true;
	}
	return false;
}

const char *elf_section_dwarf_name(const struct elf_section *section)
{
	struct str name = str_from(section->name);

	if (section->header.sh_type == SHT_NOBITS)
		return NULL;
	return str_cut_prefix(&name, STR(".debug_")) || str_cut_prefix(&name, STR(".zdebug_"))
		       ? name.ptr
		       : NULL;
}

bool elf_file_has_dwarf(Elf *elf, const char *name)
{
	for (struct elf_section section = { 0 }; elf_file_next_section(elf, &section);) {
		const char *own = elf_section_dwarf_name(&section);

		if (own && strcmp(own, name) == 0)
			return true;
	}
	return false;
}

struct str elf_section_bytes(const struct elf_section *section)
{
	Elf_Data *data = elf_rawdata(section->scn, NULL);

	return data && data->d_buf ? (struct str){ data->d_buf, data->d_size } : STR("");
}

bool elf_section_is_plt(const struct elf_section *section)
{
	struct str name = str_from(section->name);

	return (section->header.sh_flags & SHF_EXECINSTR) &&
	       (str_starts_with(name, STR(".plt")) || str_equal(name, STR(".iplt")));
}

bool elf_file_next_segment(Elf *elf, uint32_t type, size_t *index, GElf_Phdr *ret)
{
	while (gelf_getphdr(elf, (int)(*index)++, ret)) {
		if (ret->p_type == type)
			return true;
	}
	return false;
}

struct str elf_file_bytes_around(Elf *elf, uint64_t addr, size_t *at)
{
	struct str file = elf_file_bytes(elf);
	GElf_Phdr segment;

	for (size_t i = 0; elf_file_next_segment(elf, PT_LOAD, &i, &segment);) {
		if (addr - segment.p_vaddr < segment.p_filesz && segment.p_offset <= file.len &&
		    segment.p_filesz <= file.len - segment.p_offset) {
			*at = addr - segment.p_vaddr;
			return (struct str){ file.ptr + segment.p_offset, segment.p_filesz };
		}
	}
	return STR("");
}

struct str elf_file_bytes_at(Elf *elf, uint64_t addr)
{
	size_t at = 0;
	struct str segment = elf_file_bytes_around(elf, addr, &at);

	return str_skip(segment, at);
}

bool elf_file_address_of(Elf *elf, uint64_t offset, uint64_t *ret)
{
	GElf_Phdr segment;

	/* With lld, each segment has its own distance from offset to address. */
	for (size_t i = 0; elf_file_next_segment(elf, PT_LOAD, &i, &segment);) {
		if (offset - segment.p_offset < segment.p_filesz) {
			*ret = offset - segment.p_offset + segment.p_vaddr;
			return true;
		}
	}
	return false;
}

bool elf_file_offset_of(Elf *elf, uint64_t addr, uint64_t *ret)
{
	struct str bytes = elf_file_bytes_at(elf, addr);

	if (bytes.len)
		*ret = bytes.ptr - elf_rawfile(elf, NULL);
	return bytes.len > 0;
}
