#include "lib/symbols/debug_file.h"

#include <elfutils/libdwelf.h>
#include <zlib.h>

#include "lib/symbols/debuginfod.h"

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"

struct quest {
	struct build_id build_id;
	GElf_Word crc;
	bool has_symtab; /* the binary has, so only DWARF would be news */
	struct debug_file found;
};

bool debug_search_dir(const struct debug_search *search, size_t n, struct buf *path)
{
	path->len = 0;
	if (n < search->dir_count)
		buf_add(path, str_from(search->dirs[n]));
	else if (n == search->dir_count && search->sysroot)
		buf_printf(path, "%s" SYSTEM_DEBUG_DIR, search->sysroot);
	else if (n == search->dir_count + (search->sysroot != NULL))
		buf_add(path, STR(SYSTEM_DEBUG_DIR));
	else
		return false;
	return true;
}

void debug_add_build_id_path(struct buf *path, const struct build_id *id)
{
	buf_add(path, STR("/.build-id/"));
	for (size_t i = 0; i < id->len; i++)
		buf_printf(path, i == 1 ? "/%02x" : "%02x", id->bytes[i]);
}

char *debug_cache_path(const struct build_id *id, const char *name)
{
	const char *dir = getenv("PERF_BUILDID_DIR");
	const char *home = getenv("HOME");
	struct buf path = { 0 };

	if (dir)
		buf_add(&path, str_from(dir));
	else
		buf_printf(&path, "%s/.debug", home ? home : "");
	debug_add_build_id_path(&path, id);
	buf_printf(&path, "%s%s", *name ? "/" : "", name);
	return path.data;
}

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
	return bytes && crc32_z(0, (const Bytef *)bytes, size) == quest->crc;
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

static void search_by_build_id(struct quest *quest, const struct debug_search *search)
{
	struct buf stem = { 0 };

	for (size_t i = 0; quest->build_id.len && debug_search_dir(search, i, &stem); i++) {
		debug_add_build_id_path(&stem, &quest->build_id);
		try_path(quest, xasprintf("%s.debug", buf_cstr(&stem)));
	}
	buf_deinit(&stem);
}

static void search_by_link(struct quest *quest, const char *path, const char *link,
			   const struct debug_search *search)
{
	struct str name = str_basename(str_from(path));
	struct str home = str_between(path, name.ptr);
	struct buf dir = { 0 };

	/* A link with the binary's own name means a file elsewhere. */
	if (!str_equal(name, str_from(link)))
		try_path(quest, xasprintf("%.*s%s", (int)home.len, home.ptr, link));
	try_path(quest, xasprintf("%.*s.debug/%s", (int)home.len, home.ptr, link));
	if (search->sysroot)
		str_cut_prefix(&home, str_from(search->sysroot));
	for (size_t i = 0; debug_search_dir(search, i, &dir); i++) {
		try_path(quest,
			 xasprintf("%s/%.*s%s", buf_cstr(&dir), (int)home.len, home.ptr, link));
		try_path(quest, xasprintf("%s/%s", buf_cstr(&dir), link));
	}
	buf_deinit(&dir);
}

static struct debug_file search_last_places(struct quest *quest, const struct debug_search *search)
{
	const struct build_id *id = &quest->build_id;

	if (id->len) {
		try_path(quest, debug_cache_path(id, "debug"));
		try_path(quest, debug_cache_path(id, "elf"));
	}
	if (!quest->found.elf && search->use_debuginfod)
		try_path(quest, debuginfod_fetch(DEBUGINFOD_DEBUG_FILE, id));
	return quest->found;
}

struct debug_file debug_file_open(Elf *binary, const char *path, const struct debug_search *search)
{
	struct quest quest = { .build_id = elf_file_build_id(binary),
			       .has_symtab = has_symtab(binary) };
	const char *link = dwelf_elf_gnu_debuglink(binary, &quest.crc);

	search_by_build_id(&quest, search);
	if (link)
		search_by_link(&quest, path, link, search);
	/* An unstripped copy under the binary's own name. */
	for (size_t i = 0; quest.build_id.len && i < search->dir_count; i++)
		try_path(&quest,
			 xasprintf("%s/%s", search->dirs[i], str_basename(str_from(path)).ptr));
	return search_last_places(&quest, search);
}

struct debug_file debug_file_open_by_id(const struct build_id *id,
					const struct debug_search *search)
{
	struct quest quest = { .build_id = *id };

	search_by_build_id(&quest, search);
	return search_last_places(&quest, search);
}
