/*
 * Opening ELF files and finding things in them. An Elf handle serves one thread, holds no
 * descriptor, and is closed with elf_end(). An address here is the file's own, before loading.
 */
#pragma once

#include <elfutils/libdw.h>
#include <gelf.h>

#include "lib/elf/build_id.h"
#include "lib/io/fd.h"

/* These give NULL for what is not ELF. The image must outlive its handle, which may write to it. */
Elf *elf_file_from_fd(int fd);
Elf *elf_file_from_image(char *image, size_t size);
Elf *elf_file_open(const char *path);

/* All of the file. Empty for NULL. */
struct str elf_file_bytes(Elf *elf);

struct build_id elf_file_build_id(Elf *elf);

/* Whether its data is in the other byte order than this machine's. */
bool elf_file_is_swapped(Elf *elf);

/* A place in the list of sections. Zero it, and call elf_file_next_section() until it fails. */
struct elf_section {
	Elf_Scn *scn;
	GElf_Shdr header;
	const char *name;
};

bool elf_file_next_section(Elf *elf, struct elf_section *section);

/* Finds a section whose contents are in this file. */
bool elf_file_find_section(Elf *elf, const char *name, struct elf_section *ret);

/* Whether the file has DWARF's .debug_NAME, compressed or not. */
bool elf_file_has_dwarf(Elf *elf, const char *name);

/* NAME for .debug_NAME and .zdebug_NAME, if the contents are in this file; otherwise NULL. */
const char *elf_section_dwarf_name(const struct elf_section *section);

/* A section's bytes as the file has them; empty if it is damaged. */
struct str elf_section_bytes(const struct elf_section *section);

bool elf_section_is_plt(const struct elf_section *section);

/* Gives each segment of a type in turn. *index starts at 0. */
bool elf_file_next_segment(Elf *elf, uint32_t type, size_t *index, GElf_Phdr *ret);

/* What is loaded from the file at addr, up to the end of its segment; empty if nothing is. */
struct str elf_file_bytes_at(Elf *elf, uint64_t addr);

/* All of that segment. Unless it is empty, *at is set to the place of addr in it. */
struct str elf_file_bytes_around(Elf *elf, uint64_t addr, size_t *at);

/* The address at which a place in the file is loaded, and the reverse. False if it is not loaded.
 */
bool elf_file_address_of(Elf *elf, uint64_t offset, uint64_t *ret);
bool elf_file_offset_of(Elf *elf, uint64_t addr, uint64_t *ret);
