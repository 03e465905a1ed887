/*
 * --archive: gathers what names a profile's frames into a tree for --sysroot. It needs no libelf.
 * Adding reports no failure; the first one is kept for archive_finish().
 */
#pragma once

#include <sys/stat.h>

#include "lib/base/error.h"
#include "lib/elf/debug_search.h"

/* Where the tree keeps what had no path. */
#define ARCHIVE_KALLSYMS "/pflame-kernel/kallsyms"
#define ARCHIVE_VMLINUX "/pflame-kernel/vmlinux"
#define ARCHIVE_VDSO "/pflame-kernel/vdso"

struct archive_file {
	struct str bytes; /* empty if it is not at hand */
	struct stat st;   /* zeroed if unknown */
};

/* These map the file, for elf_view_unmap(). The descriptor may be -1; the second closes it. */
struct archive_file archive_file_from_fd(int fd);
struct archive_file archive_file_take(int fd);

/* All private. */
struct archive {
	const char *dir;
	const struct debug_search *search;
	int fd;
	path_list unidentified; /* the paths that were given to binaries with no build id */
	uint64_t file_count, size, missing_count;
	char *first_missing;
	struct error failure;
};

/* Makes the directory, so that a wrong one fails before the work. */
int archive_prepare(const char *dir, struct error *err);

void archive_init(struct archive *archive, const char *dir, const struct debug_search *search);

/* Says what was gathered and what was not, and frees all. */
int archive_finish(struct archive *archive, struct error *err);

/* The id is the profile's, and may be empty. A file that is empty or has another counts as missing.
 */
void archive_add_binary(struct archive *archive, const char *path, const struct build_id *id,
			struct archive_file file);

/*
 * Adds a binary's debug file, which is searched for if none is given, and the file that dwz has
 * shared its DWARF through. With a debug file, the binary may be empty.
 */
void archive_add_debug_file(struct archive *archive, const char *path, struct str binary,
			    struct archive_file debug_file);

void archive_add_vdso(struct archive *archive, struct str image);
void archive_add_kallsyms(struct archive *archive, struct str text);

/* Any other file. An empty one is left out. */
void archive_add_plain(struct archive *archive, const char *path, struct archive_file file);
