#include "lib/symbols/debug_file.h"

#include <elfutils/libdwelf.h>
#include <zlib.h>

#include "lib/elf/elf_view.h"
#include "lib/symbols/debuginfod.h"

struct quest {
	struct build_id build_id;
	GElf_Word crc;
	bool has_symtab; /* the binary has, so only DWARF would be news */
	struct debug_file found;
};

void debug_file_close(struct debug_file *file)
{
	elf_end(file->elf);
	free(file->path);
	*file = (struct debug_file){ 0 };
}

static bool is_same_build(const struct quest *quest, Elf *candidate)
{
	/* The id, where there is one, spares reading the whole file for its checksum. */
	if (quest->build_id.len) {
		struct build_id id = elf_file_build_id(candidate);

		return build_id_matches(&id, &quest->build_id);
	}

	size_t size;
	const char *bytes = elf_rawfile(candidate, &size);
	return bytes && size < CHECKSUMMED_SIZE_MAX &&
	       crc32_z(0, (const Bytef *)bytes, size) == quest->crc;
}

static bool has_symtab(Elf *elf)
{
	struct elf_section section;

	return elf_file_find_section(elf, ".symtab", &section);
}

/* The places that are searched may also hold a mere copy of the binary. */
static bool tells_more(const struct quest *quest, Elf *candidate)
{
	return elf_file_has_dwarf(candidate, "info") || elf_file_has_dwarf(candidate, "frame") ||
	       (!quest->has_symtab && has_symtab(candidate));
}

/* Takes over the path, which may be NULL. */
static void try_path(struct quest *quest, char *path)
{
	struct debug_file candidate = { path && !quest->found.elf ? elf_file_open(path) : NULL,
					path };

	if (candidate.elf && tells_more(quest, candidate.elf) &&
	    is_same_build(quest, candidate.elf))
		quest->found = candidate;
	else
		debug_file_close(&candidate);
}

static struct debug_file seek(struct quest *quest, const struct debug_search *search,
			      const char *path, const char *link)
{
	path_list paths = debug_search_paths(search, &quest->build_id, path, link);

	vec_foreach (candidate, &paths)
		try_path(quest, *candidate);
	vec_deinit(&paths);
	if (!quest->found.elf && search->use_debuginfod)
		try_path(quest, debuginfod_fetch(DEBUGINFOD_DEBUG_FILE, &quest->build_id));
	return quest->found;
}

struct debug_file debug_file_open(Elf *binary, const char *path, const struct debug_search *search)
{
	struct quest quest = { .build_id = elf_file_build_id(binary),
			       .has_symtab = has_symtab(binary) };
	const char *link = dwelf_elf_gnu_debuglink(binary, &quest.crc);

	return seek(&quest, search, path, link);
}

struct debug_file debug_file_open_by_id(const struct build_id *id,
					const struct debug_search *search)
{
	return seek(&(struct quest){ .build_id = *id }, search, NULL, NULL);
}
