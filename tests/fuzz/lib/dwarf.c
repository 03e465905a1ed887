/* The ways in which DWARF is stored: split off, compressed, and in the cache. */
#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include "lib/symbols/compressed_section.h"
#include "lib/symbols/symbolizer.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/scratch.h"

#define PLACES 32

static char directory[] = "/tmp/pflame-dwarf-XXXXXX";

static void remove_directory(void)
{
	scratch_remove(directory);
}

/* It has the input under each name that a binary called "app" leads to. */
static int open_directory(const char *input_path)
{
	static const char *const names[] = { "app", "app.dwp", "app.dwo" };
	static int fd = -1;

	if (fd >= 0)
		return fd;
	fuzz_check(mkdtemp(directory) && atexit(remove_directory) == 0);
	fd = open(directory, O_RDONLY | O_DIRECTORY);
	for (size_t i = 0; i < ARRAY_LEN(names); i++)
		fuzz_check(symlinkat(input_path, fd, names[i]) == 0);
	return fd;
}

/* The input has the sections of the binary, and those of its package or .dwo file. */
static void read_split(struct str input, const struct fuzz_entry *entry)
{
	struct symbolizer_options options = { .inlined = true,
					      .lines = true,
					      .debug_search.sysroot = FUZZ_SYSROOT };
	struct elf_section text;

	open_directory(fuzz_file(input));

	char *path = xasprintf("%s/app", directory);
	Elf *elf = elf_file_open(path);
	if (elf && elf_file_find_section(elf, ".text", &text)) {
		struct symbolizer *symbolizer = symbolizer_create(elf, path, &options);

		for (uint64_t i = 0; i < PLACES; i++) {
			uint64_t addr = text.header.sh_addr + text.header.sh_size * i / PLACES;

			fuzz_check(symbolizer_lookup(symbolizer, addr)->frames.count);
		}
		symbolizer_destroy(symbolizer);
	}
	elf_end(elf);
	free(path);
}

/* What zlib itself inflates to the right size, ISA-L must inflate to the same bytes. */
static void compare_with_zlib(const struct compressed_section *section, struct str found)
{
	uLongf len = section->size;
	Bytef *bytes = xmalloc(len + 1);

	if (len &&
	    uncompress(bytes, &len, (const Bytef *)section->stream.ptr, section->stream.len) ==
		    Z_OK &&
	    len == section->size)
		fuzz_check(found.ptr && str_equal(found, (struct str){ (char *)bytes, len }));
	free(bytes);
}

/* Entries have no checksum, so this changes only their length and what follows the section. */
static void damage_entries(int cache_fd, size_t size, uint64_t choice)
{
	DIR *dir = opendir(directory);

	for (struct dirent *file; (file = readdir(dir));) {
		if (!str_ends_with(str_from(file->d_name), STR(".section")))
			continue;

		int fd = openat(cache_fd, file->d_name, O_WRONLY);
		char byte = (char)(choice >> 8);
		if (!choice)
			unlinkat(cache_fd, file->d_name, 0);
		else if (choice & 1)
			fuzz_check(ftruncate(fd, (off_t)((choice >> 16) % (size + 64))) == 0);
		else
			fuzz_check(pwrite(fd, &byte, 1, (off_t)(size + (choice >> 16) % 64)) == 1);
		close(fd);
	}
	closedir(dir);
}

/* With no entry, a whole one and a damaged one, the cache must give the same bytes. */
static void compare_with_cache(const struct compressed_section *section, struct str found,
			       int cache_fd, uint64_t choice)
{
	for (int round = 0; round < 3; round++) {
		struct decompressed_section again =
			compressed_section_read(section, cache_fd, &(struct file_version){ 0 });

		fuzz_check(!again.bytes.ptr == !found.ptr);
		fuzz_check(!found.ptr ||
			   (str_equal(again.bytes, found) && !again.bytes.ptr[found.len]));
		decompressed_section_deinit(&again);
		if (round && found.ptr)
			damage_entries(cache_fd, found.len, round == 1 ? choice : 0);
	}
}

static void read_compressed(struct str input, const struct fuzz_entry *entry)
{
	const char *path = fuzz_file(input);
	int cache_fd = open_directory(path);
	Elf *elf = elf_file_open(path);
	uint64_t choice = fuzz_choices(input);
	struct compressed_section compressed;

	for (struct elf_section section = { 0 }; elf && elf_file_next_section(elf, &section);) {
		if (!compressed_section_find(elf, &section, &compressed) || !compressed.codec)
			continue;

		struct decompressed_section found = compressed_section_read(&compressed, -1, NULL);
		fuzz_check(!found.bytes.ptr || found.bytes.len == compressed.size);
		if (strcmp(compressed.codec->name, "zlib") == 0)
			compare_with_zlib(&compressed, found.bytes);
		/* This writes to the disk. */
		if (choice >> 62 == 0)
			compare_with_cache(&compressed, found.bytes, cache_fd, choice);
		decompressed_section_deinit(&found);
	}
	elf_end(elf);
}

const struct fuzz_entry fuzz_entries[] = {
	{ "split-dwarf", "", read_split },
	{ "compressed", "", read_compressed },
	{ 0 },
};
