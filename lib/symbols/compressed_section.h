/* Decompresses one ELF section, into memory or through the cache. */
#pragma once

#include "lib/input/codec.h"
#include "lib/symbols/elf_file.h"

/* It refers to the file's bytes but not to its handle, so any thread may use it. */
struct compressed_section {
	const struct codec *codec; /* NULL if the header is damaged, or names an unknown method */
	struct str stream;
	size_t size; /* once decompressed */
};

/* False if the section is stored as it is. */
bool compressed_section_find(Elf *elf, const struct elf_section *section,
			     struct compressed_section *ret);

/* Tells one version of a file from every other. Zeroed if nothing but all of its bytes does. */
struct file_version {
	struct build_id build_id;
	uint64_t device, inode, size, change_ns;
};

struct file_version file_version_of(Elf *elf, const char *path);

struct decompressed_section {
	struct str bytes; /* followed by a NUL; ptr is NULL on failure */
	bool is_cached;
};

/* cache_fd is from section_cache_open(), or -1. */
struct decompressed_section compressed_section_read(const struct compressed_section *section,
						    int cache_fd, const struct file_version *file);
void decompressed_section_deinit(struct decompressed_section *section);

/* Gives back the pages that can be read from the cache again. The bytes stay valid. */
void decompressed_section_release_pages(const struct decompressed_section *section);
