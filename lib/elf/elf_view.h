/*
 * The little of an ELF file that recording needs, read from its bytes without libelf. It takes
 * either word size and byte order, and anything else is simply found to have nothing.
 */
#pragma once

#include "lib/base/vec.h"
#include "lib/elf/build_id.h"

/* Segments are mapped by pages, and no machine has smaller ones. */
#define SMALLEST_PAGE_SIZE UINT64_C(4096)

/* Maps a whole file, which fd need not outlive. Empty if it cannot. */
struct str elf_view_map(int fd);
void elf_view_unmap(struct str file);

bool elf_view_is_elf(struct str file);

/* Whether the file at that path is a regular one that starts as ELF does. If not, errno says why.
 */
bool elf_view_path_is_elf(const char *path);

struct build_id elf_view_build_id(struct str file);

/* The same, from notes alone, as in /sys/kernel/notes. */
struct build_id elf_notes_build_id(struct str notes, bool swap);

struct elf_load {
	uint64_t offset, addr, size; /* of its part of the file */
	bool is_code;
};

typedef VEC(struct elf_load) elf_load_list;

/* The segments that are loaded. */
elf_load_list elf_view_loads(struct str file);

/* Empty unless the section's contents are in this file. */
struct str elf_view_section(struct str file, const char *name);

/* Whether the file takes a symbol of that name from a library. */
bool elf_view_imports(struct str file, const char *name);

/* Whether it offers one to libraries. */
bool elf_view_defines(struct str file, const char *name);

/* The path of its dynamic loader, with a NUL; empty if it has none. */
struct str elf_view_interpreter(struct str file);

struct elf_symbol {
	uint64_t addr, size;
};

/* These find a symbol that the file defines, in .dynsym and in .symtab. */
bool elf_view_export(struct str file, const char *name, struct elf_symbol *ret);
bool elf_view_symbol(struct str file, const char *name, struct elf_symbol *ret);

/* The bytes that are loaded at that address; empty if the file does not hold them. */
struct str elf_view_bytes_at(struct str file, uint64_t addr, uint64_t size);

/* The name of its debug file, from .gnu_debuglink; or NULL. */
const char *elf_view_debug_link(struct str file);

/* The name and build id of the file that dwz has moved some of its DWARF to; or NULL. */
const char *elf_view_shared_link(struct str file, struct build_id *id);

/* A checksum takes a second a gigabyte, and a file of holes may claim terabytes. */
#define CHECKSUMMED_SIZE_MAX ((size_t)UINT32_MAX)

/*
 * Whether a file has symbols or DWARF that the binary lacks, and is its own: by the build id, or
 * without one by the checksum in .gnu_debuglink.
 */
bool elf_view_may_describe(struct str file, struct str binary);

/* The image of this process's vDSO; empty if it has none. */
struct str elf_view_own_vdso(void);
