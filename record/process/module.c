#include "record/process/module.h"

#include <inttypes.h>
#include <unistd.h>

#include "record/cfi/cfi.h"
#include "record/os/file_guard.h"

static struct module *find_or_add(struct modules *modules, struct str key, enum module_kind kind,
				  struct str path)
{
	uint32_t index = strtab_intern(&modules->keys, key);

	if (index == modules->all.count) {
		struct module *module = xmalloc(sizeof(*module));

		*module = (struct module){ .kind = kind, .index = index, .path = str_dup(path) };
		module->holds_generated_code = kind == MODULE_ANONYMOUS;
		vec_push(&modules->all, module);
	}
	return modules->all.items[index];
}

static struct module *add_fileless(struct modules *modules, enum module_kind kind, struct str path)
{
	return find_or_add(modules, path, kind, path);
}

void modules_init(struct modules *modules)
{
	*modules = (struct modules){ 0 };
	modules->kernel = add_fileless(modules, MODULE_KERNEL, STR("[kernel.kallsyms]"));
	modules->anonymous = add_fileless(modules, MODULE_ANONYMOUS, STR(ANONYMOUS_PATH));
	modules->unmapped = add_fileless(modules, MODULE_UNMAPPED, STR("[unknown]"));
}

void module_close_files(struct module *module)
{
	elf_end(module->elf);
	elf_end(module->naming_elf);
	module->elf = module->naming_elf = NULL;
	file_guard_forget_copy(module->copy_size);
	module->copy_size = 0;
}

void module_release(struct module *module)
{
	symbolizer_destroy(module->functions);
	cfi_destroy(module->cfi);
	free(module->runtime_table);
	module_close_files(module);
	for (size_t i = 0; i < ARRAY_LEN(module->images); i++) {
		free(module->images[i]);
		module->images[i] = NULL;
	}
	if (module->debug_path)
		close(module->debug_fd);
	free(module->debug_path);
	free(module->found_path);
	module->functions = NULL;
	module->cfi = NULL;
	module->runtime_table = NULL;
	module->debug_path = module->found_path = NULL;
	module->was_searched_for = false;
}

void modules_deinit(struct modules *modules)
{
	vec_foreach (entry, &modules->all) {
		struct module *module = *entry;

		module_release(module);
		intmap_deinit(&module->sites);
		free(module->path);
		free(module);
	}
	vec_deinit(&modules->all);
	strtab_deinit(&modules->keys);
}

struct str module_program_name(struct str path)
{
	struct str name = str_basename(mapped_path_plain(path));

	return mapped_path_is_anonymous(path) || str_ends_with(name, STR(".so")) ||
			       str_find(name, STR(".so."))
		       ? STR("")
		       : name;
}

bool module_is_program(const struct module *module)
{
	GElf_Ehdr header;

	return gelf_getehdr(module->elf, &header) &&
	       (header.e_type == ET_EXEC ||
		elf_file_next_segment(module->elf, PT_INTERP, &(size_t){ 0 }, &(GElf_Phdr){ 0 }));
}

bool module_is_memory_file(const struct module *module)
{
	struct str path = str_from(module->path);
	bool is_memory =
		str_starts_with(path, STR("/memfd:")) || str_starts_with(path, STR("/SYSV"));

	if (module->kind != MODULE_FILE || module->elf || module->identity.build_id.len)
		return false;
	return is_memory || module->problem == PROBLEM_NOT_ELF ||
	       (module->problem == PROBLEM_MISSING && str_starts_with(path, STR("/dev/shm/")));
}

struct module *modules_get(struct modules *modules, const struct map_event *map)
{
	const struct file_identity *identity = &map->identity;
	bool is_vdso = str_equal(map->path, STR(VDSO_PATH));
	size_t known_count = modules->all.count;
	struct str path = mapped_path_plain(map->path);
	struct buf key = { 0 };

	if (!is_vdso && !map->in_kernel && mapped_path_is_anonymous(map->path))
		return modules->anonymous;

	/* Processes of one word size share a vDSO, and only 64-bit ones map it above 4 GiB. */
	uint64_t variant = map->in_kernel ? map->start : is_vdso && map->start > UINT32_MAX;
	buf_add(&key, path);
	buf_printf(&key, "\n%d %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", map->in_kernel,
		   variant, identity->inode, identity->inode_generation, identity->change_ns);
	buf_printf(&key, "%" PRIu64 "\n", identity->device);
	buf_add(&key,
		(struct str){ (const char *)identity->build_id.bytes, identity->build_id.len });

	struct module *module = find_or_add(
		modules, buf_str(&key), map->in_kernel ? MODULE_KERNEL_MODULE : MODULE_FILE, path);
	if (modules->all.count > known_count) {
		module->identity = *identity;
		module->code_offset = map->file_offset;
		module->load_addr = map->in_kernel || is_vdso ? map->start : 0;
	}
	buf_deinit(&key);
	return module;
}

struct module *modules_get_successor(struct modules *modules, const struct module *module)
{
	size_t known_count = modules->all.count;
	char *key = xasprintf("after %" PRIu32, module->index);
	struct module *next =
		find_or_add(modules, str_from(key), module->kind, str_from(module->path));

	if (modules->all.count > known_count) {
		next->identity = module->identity;
		next->code_offset = module->code_offset;
		next->load_addr = module->load_addr;
	}
	free(key);
	return next;
}
