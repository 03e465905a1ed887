/* ldd is no way to do this: it runs the program's own loader, and that may be any code. */
#include "record/doctor/libraries.h"

#include "lib/cursor.h"
#include "lib/fd.h"
#include "lib/symbols/elf_file.h"

#define CACHE_PATH "/etc/ld.so.cache"
#define CACHE_MAGIC "glibc-ld.so.cache1.1"
#define CACHE_HEADER_REST 24
#define DEFAULT_DIRECTORIES "/lib64:/usr/lib64:/lib:/usr/local/lib:/usr/lib"

/* A file's dynamic section. */
struct needs {
	const char *path;
	VEC(const char *) names;
	const char *rpath, *runpath;
};

struct search {
	struct libraries *libraries;
	GElf_Ehdr header; /* the program's */
	struct needs program;
	struct buf cache;
	struct strtab names; /* each is loaded once, whoever asks for it */
};

void libraries_deinit(struct libraries *libraries)
{
	strtab_deinit(&libraries->paths);
	strtab_deinit(&libraries->missing);
}

/* The strings last as long as the handle. */
static struct needs read_needs(Elf *elf, const char *path)
{
	struct needs needs = { .path = path };
	struct elf_section section;
	GElf_Dyn entry;

	if (!elf || !elf_file_find_section(elf, ".dynamic", &section))
		return needs;

	Elf_Data *data = elf_getdata(section.scn, NULL);
	for (int i = 0; data && gelf_getdyn(data, i, &entry) && entry.d_tag != DT_NULL; i++) {
		const char *text = elf_strptr(elf, section.header.sh_link, entry.d_un.d_val);

		if (entry.d_tag == DT_NEEDED && text)
			vec_push(&needs.names, text);
		else if (entry.d_tag == DT_RPATH)
			needs.rpath = text;
		else if (entry.d_tag == DT_RUNPATH)
			needs.runpath = text;
	}
	return needs;
}

/* The loader passes over a file for another kind of CPU. */
static bool try_path(struct search *search, const char *path)
{
	char *real = realpath(path, NULL);
	Elf *elf = real ? elf_file_open(real) : NULL;
	GElf_Ehdr header;
	bool fits = elf && gelf_getehdr(elf, &header) &&
		    header.e_machine == search->header.e_machine &&
		    header.e_ident[EI_CLASS] == search->header.e_ident[EI_CLASS];

	if (fits)
		strtab_intern(&search->libraries->paths, str_from(real));
	elf_end(elf);
	free(real);
	return fits;
}

/* The list may be NULL. In it, $ORIGIN stands for the directory of the file at origin. */
static bool try_directories(struct search *search, const char *list, const char *origin,
			    const char *name)
{
	struct buf path = { 0 };
	bool found = false;

	for (struct str rest = str_from(list ? list : ""); rest.len && !found; path.len = 0) {
		struct str directory = str_split(&rest, ':');

		if (str_cut_prefix(&directory, STR("$ORIGIN")) ||
		    str_cut_prefix(&directory, STR("${ORIGIN}")))
			buf_add(&path, str_between(origin, str_basename(str_from(origin)).ptr));
		buf_add(&path, directory);
		buf_printf(&path, "%s%s", path.len ? "/" : "", name);
		found = try_path(search, buf_cstr(&path));
	}
	buf_deinit(&path);
	return found;
}

static bool try_cache(struct search *search, const char *name)
{
	const char *start = str_find(buf_str(&search->cache), STR(CACHE_MAGIC));
	struct str cache = start ? str_between(start, str_end(buf_str(&search->cache))) : STR("");
	struct cursor cur = { .rest = cache };

	cursor_bytes(&cur, STR(CACHE_MAGIC).len);

	uint32_t count = cursor_u32(&cur);
	cursor_bytes(&cur, CACHE_HEADER_REST);
	while (count-- && !cur.failed) {
		cursor_u32(&cur); /* its kind */

		uint32_t key = cursor_u32(&cur), value = cursor_u32(&cur);
		cursor_items(&cur, 3, sizeof(uint32_t)); /* what it needs of the kernel and CPU */
		if (!cur.failed && key < cache.len && value < cache.len &&
		    strcmp(cache.ptr + key, name) == 0 && try_path(search, cache.ptr + value))
			return true;
	}
	return false;
}

static bool find_one(struct search *search, const struct needs *needs, const char *name)
{
	const struct needs *program = &search->program;

	if (strchr(name, '/'))
		return try_path(search, name);
	if (!needs->runpath && (try_directories(search, needs->rpath, needs->path, name) ||
				try_directories(search, program->rpath, program->path, name)))
		return true;
	return try_directories(search, getenv("LD_LIBRARY_PATH"), program->path, name) ||
	       try_directories(search, needs->runpath, needs->path, name) ||
	       try_cache(search, name) || try_directories(search, DEFAULT_DIRECTORIES, "", name);
}

static void find_needed_by(struct search *search, const char *path)
{
	Elf *elf = elf_file_open(path);
	struct needs needs = read_needs(elf, path);

	vec_foreach (name, &needs.names) {
		uint32_t known = strtab_count(&search->names);

		if (strtab_intern(&search->names, str_from(*name)) == known &&
		    !find_one(search, &needs, *name))
			strtab_intern(&search->libraries->missing, str_from(*name));
	}
	vec_deinit(&needs.names);
	elf_end(elf);
}

void libraries_find(struct libraries *libraries, const char *program)
{
	Elf *elf = elf_file_open(program);
	struct search search = { .libraries = libraries, .program = read_needs(elf, program) };

	gelf_getehdr(elf, &search.header);
	read_whole_file(CACHE_PATH, &search.cache);
	buf_cstr(&search.cache); /* ends its last string, even if the file is cut */
	strtab_intern(&libraries->paths, str_from(program));
	for (uint32_t i = 0; i < strtab_count(&libraries->paths); i++)
		find_needed_by(&search, strtab_get(&libraries->paths, i).ptr);
	strtab_deinit(&search.names);
	buf_deinit(&search.cache);
	vec_deinit(&search.program.names);
	elf_end(elf);
}
