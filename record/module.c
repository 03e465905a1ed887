#include "record/module.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/cfi.h"

#define ANONYMOUS_PATH "//anon"
#define VDSO_PATH "[vdso]"

/* Returns the module with that key, which is MODULE_UNMAPPED and has no path if it is new. */
static struct module *find_or_add(struct modules *modules, struct str key)
{
	uint32_t index = strtab_intern(&modules->keys, key);

	if (index == modules->all.count) {
		struct module *module = xmalloc(sizeof(*module));

		*module = (struct module){ .kind = MODULE_UNMAPPED, .index = index };
		vec_push(&modules->all, module);
	}
	return modules->all.items[index];
}

static struct module *get_fileless(struct modules *modules, enum module_kind kind, const char *path)
{
	struct module *module = find_or_add(modules, str_from(path));

	if (!module->path) {
		module->kind = kind;
		module->path = xstrdup(path);
	}
	return module;
}

void modules_init(struct modules *modules)
{
	*modules = (struct modules){ 0 };
	modules->kernel = get_fileless(modules, MODULE_KERNEL, "[kernel.kallsyms]");
	modules->unmapped = get_fileless(modules, MODULE_UNMAPPED, "[unknown]");
}

static void close_handles(struct module *module)
{
	elf_end(module->elf);
	elf_end(module->naming_elf);
	module->elf = module->naming_elf = NULL;
}

void modules_deinit(struct modules *modules)
{
	vec_foreach (entry, &modules->all) {
		struct module *module = *entry;

		if (module->function_starts)
			symtab_deinit(module->function_starts);
		free(module->function_starts);
		cfi_destroy(module->cfi);
		intmap_deinit(&module->sites);
		close_handles(module);
		free(module->images[0]);
		free(module->images[1]);
		free(module->path);
		free(module);
	}
	vec_deinit(&modules->all);
	strtab_deinit(&modules->keys);
}

static bool is_the_mapped_file(int fd, Elf *elf, const struct map_event *map)
{
	struct stat st;

	if (map->build_id.len) {
		struct build_id id = elf_file_build_id(elf);

		return build_id_equal(&id, &map->build_id);
	}
	/* Overlay file systems show another device, and may use an inode's high bits. */
	return !map->inode || (fstat(fd, &st) == 0 && (uint32_t)st.st_ino == (uint32_t)map->inode);
}

/* Frees the path. The first path that fails gives the problem. */
static void try_file(struct module *module, const struct map_event *map, char *path)
{
	const char *problem = NULL;
	int fd = module->elf ? -1 : open_regular_file(path);

	if (fd >= 0) {
		module->elf = elf_file_from_fd(fd);
		module->naming_elf = elf_file_from_fd(fd);
		if (!module->elf || !module->naming_elf)
			problem = "is not an ELF file";
		else if (!is_the_mapped_file(fd, module->elf, map))
			problem = "was replaced while it ran";
		if (problem)
			close_handles(module);
		close(fd);
	} else {
		problem = errno == EACCES ? "is not readable" : "was deleted while it ran";
	}
	if (!module->problem)
		module->problem = problem;
	free(path);
}

static void open_file(struct module *module, uint32_t pid, const struct map_event *map)
{
	try_file(module, map, xstrdup(module->path));
	/* These reach into other mount namespaces, and to files with no name left. */
	try_file(module, map, xasprintf("/proc/%" PRIu32 "/root%s", pid, module->path));
	try_file(module, map,
		 xasprintf("/proc/%" PRIu32 "/map_files/%" PRIx64 "-%" PRIx64, pid, map->start,
			   map->start + map->len));
	if (map->build_id.len || map->inode)
		try_file(module, map, xasprintf("/proc/%" PRIu32 "/exe", pid));
}

/* Every process of one word size has the same vDSO, and only a 64-bit one maps it this high. */
static void open_vdso(struct module *module, const struct map_event *map)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel hands the address over as a number
	 */
	const Elf64_Ehdr *own = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);

	module->problem = "is not the same as prec's own";
	if (!own || own->e_ident[EI_CLASS] != ELFCLASS64 || map->start <= UINT32_MAX)
		return;

	size_t size = own->e_shoff + (size_t)own->e_shnum * own->e_shentsize;
	for (size_t i = 0; i < ARRAY_LEN(module->images); i++)
		module->images[i] = memcpy(xmalloc(size), own, size);
	module->elf = elf_file_from_image(module->images[0], size);
	module->naming_elf = elf_file_from_image(module->images[1], size);
}

static bool is_anonymous(struct str path)
{
	return !str_starts_with(path, STR("/")) || str_equal(path, STR(ANONYMOUS_PATH)) ||
	       str_starts_with(path, STR("/anon_hugepage")) ||
	       str_starts_with(path, STR("/dev/zero"));
}

struct module *modules_get(struct modules *modules, uint32_t pid, const struct map_event *map)
{
	bool is_vdso = str_equal(map->path, STR(VDSO_PATH));
	struct str path = map->path;
	struct buf key = { 0 };
	GElf_Ehdr header;

	if (!is_vdso && is_anonymous(path))
		return get_fileless(modules, MODULE_ANONYMOUS, ANONYMOUS_PATH);

	str_cut_suffix(&path, STR(" (deleted)"));
	buf_add(&key, path);
	buf_printf(&key, "\n%" PRIu64 "\n", is_vdso ? map->start > UINT32_MAX : map->inode);
	buf_add(&key, (struct str){ (const char *)map->build_id.bytes, map->build_id.len });

	struct module *module = find_or_add(modules, buf_str(&key));
	buf_deinit(&key);
	if (module->path)
		return module;

	module->path = xasprintf("%.*s", (int)path.len, path.ptr);
	if (is_vdso)
		open_vdso(module, map);
	else
		open_file(module, pid, map);
	module->kind = module->elf ? MODULE_ELF : MODULE_UNREADABLE;
	if (module->elf && gelf_getehdr(module->elf, &header))
		module->arch = arch_for_machine(header.e_machine);
	return module;
}

uint64_t module_bias(const struct module *module, const struct map_event *map)
{
	uint64_t bias = module->kind == MODULE_ANONYMOUS ? 0 : map->start - map->file_offset;
	uint64_t map_end = map->file_offset + map->len;
	uint64_t best_overlap = 0, shift = 0;
	GElf_Phdr segment;

	/* With lld, segments share file pages, and each has its own distance from offset to
	 * address. */
	for (size_t i = 0;
	     module->elf && elf_file_next_segment(module->elf, PT_LOAD, &i, &segment);) {
		uint64_t segment_end = segment.p_offset + segment.p_filesz;
		uint64_t from =
			segment.p_offset > map->file_offset ? segment.p_offset : map->file_offset;
		uint64_t to = segment_end < map_end ? segment_end : map_end;

		if ((segment.p_flags & PF_X) && from < to && to - from > best_overlap) {
			best_overlap = to - from;
			shift = segment.p_vaddr - segment.p_offset;
		}
	}
	return bias - shift;
}
