/* ldd is no way to do this: it runs the program's own loader, and that may be any code. */
#include "record/doctor/libraries.h"

#include "lib/base/cursor.h"
#include "lib/io/fd.h"
#include "lib/symbols/elf_file.h"

#define CACHE_MAGIC "glibc-ld.so.cache1.1"
#define CACHE_HEADER_REST 24
#define DEFAULT_DIRECTORIES "/lib64:/usr/lib64:/lib:/usr/local/lib:/usr/lib"

/* The program or a library, with what its dynamic segment says. The strings last as its handle. */
struct object {
	char *path; /* as it was found, which is what $ORIGIN goes by */
	Elf *elf;
	const struct object *needed_by; /* the first to ask for it; NULL for the program */
	VEC(const char *) needs;
	const char *rpath, *runpath;
};

struct search {
	struct libraries *libraries;
	VEC(struct object *) objects; /* in the order of the libraries' paths */
	const struct object *asking;  /* whose needs are being found */
	GElf_Ehdr header;             /* the program's */
	struct buf cache, default_directories;
	struct strtab names; /* each is loaded once, whoever asks for it */
};

void libraries_deinit(struct libraries *libraries)
{
	strtab_deinit(&libraries->paths);
	strtab_deinit(&libraries->missing);
}

/* NULL unless it starts and ends within the bytes. */
static const char *string_at(struct str bytes, uint64_t offset)
{
	struct cursor cur = { .rest = bytes };

	cursor_bytes(&cur, offset);

	struct str text = cursor_cstr(&cur);
	return cur.failed ? NULL : text.ptr;
}

/* By segments, as programs for small boards often have no sections. */
static void read_needs(struct object *object)
{
	Elf *elf = object->elf;
	struct str strings = STR("");
	GElf_Phdr segment;
	GElf_Dyn entry;

	if (!elf_file_next_segment(elf, PT_DYNAMIC, &(size_t){ 0 }, &segment))
		return;

	Elf_Data *data =
		elf_getdata_rawchunk(elf, (int64_t)segment.p_offset, segment.p_filesz, ELF_T_DYN);
	int count = 0;
	for (; data && gelf_getdyn(data, count, &entry) && entry.d_tag != DT_NULL; count++) {
		if (entry.d_tag == DT_STRTAB)
			strings = elf_file_bytes_at(elf, entry.d_un.d_ptr);
	}
	for (int i = 0; i < count && gelf_getdyn(data, i, &entry); i++) {
		if (entry.d_tag == DT_NEEDED && string_at(strings, entry.d_un.d_val))
			vec_push(&object->needs, string_at(strings, entry.d_un.d_val));
		else if (entry.d_tag == DT_RPATH)
			object->rpath = string_at(strings, entry.d_un.d_val);
		else if (entry.d_tag == DT_RUNPATH)
			object->runpath = string_at(strings, entry.d_un.d_val);
	}
}

/* Takes over the handle. */
static void add_object(struct search *search, Elf *elf, const char *path, const char *real_path)
{
	if (strtab_intern(&search->libraries->paths, str_from(real_path)) < search->objects.count) {
		elf_end(elf);
		return;
	}

	struct object *object = xmalloc(sizeof(*object));
	*object = (struct object){ xstrdup(path), elf, .needed_by = search->asking };
	read_needs(object);
	vec_push(&search->objects, object);
}

/* The loader passes over a file for another kind of CPU. */
static bool try_path(struct search *search, const char *path)
{
	char *real = xrealpath(path);
	Elf *elf = real ? elf_file_open(real) : NULL;
	GElf_Ehdr header;
	bool fits = elf && gelf_getehdr(elf, &header) &&
		    header.e_machine == search->header.e_machine &&
		    header.e_ident[EI_CLASS] == search->header.e_ident[EI_CLASS];

	if (fits)
		add_object(search, elf, path, real);
	else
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

		const char *key = string_at(cache, cursor_u32(&cur));
		const char *path = string_at(cache, cursor_u32(&cur));
		cursor_items(&cur, 3, sizeof(uint32_t)); /* what it needs of the kernel and CPU */
		if (!cur.failed && key && path && strcmp(key, name) == 0 && try_path(search, path))
			return true;
	}
	return false;
}

/* DT_RPATH serves all that is loaded through a file, and DT_RUNPATH overrules it. */
static bool try_rpaths(struct search *search, const char *name)
{
	for (const struct object *object = search->asking; object; object = object->needed_by) {
		if (!object->runpath && try_directories(search, object->rpath, object->path, name))
			return true;
	}
	return false;
}

static bool find_one(struct search *search, const char *name)
{
	const struct object *program = search->objects.items[0], *asking = search->asking;

	if (strchr(name, '/'))
		return try_path(search, name);
	return (!asking->runpath && try_rpaths(search, name)) ||
	       try_directories(search, getenv("LD_LIBRARY_PATH"), program->path, name) ||
	       try_directories(search, asking->runpath, asking->path, name) ||
	       try_cache(search, name) ||
	       try_directories(search, buf_cstr(&search->default_directories), "", name);
}

static void find_needed_by(struct search *search, const struct object *object)
{
	search->asking = object;
	vec_foreach (name, &object->needs) {
		uint32_t known = strtab_count(&search->names);

		if (strtab_intern(&search->names, str_from(*name)) == known &&
		    !find_one(search, *name))
			strtab_intern(&search->libraries->missing, str_from(*name));
	}
}

/* A loader is built to search where it really lies, such as /lib/x86_64-linux-gnu. */
static void list_default_directories(Elf *program, struct buf *list)
{
	GElf_Phdr segment;
	const char *loader = elf_file_next_segment(program, PT_INTERP, &(size_t){ 0 }, &segment)
				     ? string_at(elf_file_bytes(program), segment.p_offset)
				     : NULL;
	char *real = loader ? xrealpath(loader) : NULL;

	if (real) {
		*strrchr(real, '/') = '\0';
		buf_printf(list, "%s:/usr%s:", real, real);
	}
	buf_add(list, STR(DEFAULT_DIRECTORIES));
	free(real);
}

static void search_deinit(struct search *search)
{
	vec_foreach (object, &search->objects) {
		vec_deinit(&(*object)->needs);
		elf_end((*object)->elf);
		free((*object)->path);
		free(*object);
	}
	vec_deinit(&search->objects);
	strtab_deinit(&search->names);
	buf_deinit(&search->default_directories);
	buf_deinit(&search->cache);
}

void libraries_find(struct libraries *libraries, const char *program, const char *cache_path)
{
	Elf *elf = elf_file_open(program);
	struct search search = { .libraries = libraries };

	gelf_getehdr(elf, &search.header);
	read_whole_file(cache_path, &search.cache);
	list_default_directories(elf, &search.default_directories);
	add_object(&search, elf, program, program);
	for (size_t i = 0; i < search.objects.count; i++)
		find_needed_by(&search, search.objects.items[i]);
	search_deinit(&search);
}
