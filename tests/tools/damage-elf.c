/*
 * damage-elf SEED <FILE >DAMAGED: spoils a program's section table, symbols, DWARF or unwind
 * tables, the same for a seed on every machine. What the program needs to run stays whole.
 */
#include <elf.h>
#include <link.h>
#include <stdio.h>

#include "lib/elf/elf_view.h"
#include "lib/io/fd.h"
#include "tests/unit/unit.h"

#define BYTES_MAX 24
#define HEADER_SIZE 32

static struct str choose_part(struct str file, uint64_t seed)
{
	static const char *const sections[] = {
		".symtab",         ".strtab",        ".shstrtab",   ".eh_frame",
		".eh_frame_hdr",   ".debug_info",    ".debug_line", ".debug_abbrev",
		".debug_rnglists", ".debug_aranges", ".debug_str",  ".note.gnu.build-id",
	};
	const ElfW(Ehdr) *header = (const void *)file.ptr;
	size_t choice = seed % (ARRAY_LEN(sections) + 2);

	if (choice < ARRAY_LEN(sections))
		return elf_view_section(file, sections[choice]);
	if (choice == ARRAY_LEN(sections))
		return str_skip(file, header->e_shoff);
	return str_between((const char *)&header->e_shentsize, (const char *)(header + 1));
}

int main(int argc, char **argv)
{
	struct buf file = { 0 };
	uint64_t seed;

	if (argc != 2 || !str_to_u64(str_from(argv[1]), &seed) ||
	    read_whole_file("/dev/stdin", &file) < 0 || !elf_view_is_elf(buf_str(&file))) {
		fputs("usage: damage-elf SEED <FILE >DAMAGED\n", stderr);
		return 2;
	}

	struct str part = choose_part(buf_str(&file), seed);
	/* Lengths and counts come first. */
	if (part.len > HEADER_SIZE && random_below(&seed, 3) == 0)
		part.len = HEADER_SIZE;
	for (uint32_t left = 1 + random_below(&seed, BYTES_MAX); left && part.len; left--) {
		size_t at =
			(size_t)(part.ptr - file.data) + random_below(&seed, (uint32_t)part.len);

		file.data[at] = (char)(random_below(&seed, 3) ? random_below(&seed, 256) : 255);
	}

	int status = fd_write_all(1, buf_str(&file));
	buf_deinit(&file);
	return status < 0;
}
