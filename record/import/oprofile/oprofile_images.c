#include "record/import/oprofile/oprofile_images.h"

#include <inttypes.h>
#include <unistd.h>

#include "lib/base/diag.h"
#include "lib/elf/elf_view.h"
#include "record/import/oprofile/oprofile_kernel.h"
#include "record/process/module_finder.h"

/* Enough to tell where an image's keys lie, without naming each of them three times. */
#define KEYS_WEIGHED_PER_FILE 256

static void set_up_kernel(struct oprofile_image *image, struct saved_input *input,
			  struct map_event map)
{
	enum oprofile_kernel kind = oprofile_kernel_kind(map.path);

	image->module = input->session->modules.kernel;
	if (kind == OPROFILE_MODULE) {
		map.in_kernel = true;
		image->module = modules_get(&input->session->modules, &map);
	} else if (kind != OPROFILE_NO_VMLINUX) {
		image->base = oprofile_kernel_place(input, &map);
	}
}

/* A JIT compiler's symbols are in TGID.jo, beside the directories of that process's regions. */
static void set_up_anonymous(struct oprofile_image *image, struct modules *modules,
			     const struct oprofile_file *file,
			     const struct oprofile_image_name *name)
{
	if (str_equal(name->path, STR(VDSO_PATH))) {
		image->module = modules_get(
			modules, &(struct map_event){ .start = name->start, .path = name->path });
		return;
	}

	char *path = xasprintf("%.*s%" PRIu64 ".jo", (int)(name->region.ptr - file->path),
			       file->path, name->tgid);
	image->module = modules->anonymous;
	image->base = name->start;
	image->has_addresses = true;
	if (access(path, F_OK) == 0) {
		image->module = modules_get(modules, &(struct map_event){ .path = str_from(path) });
		finder_open_here(image->module);
		if (!image->module->elf)
			diag_warn("%s: not a readable ELF file, so generated code has no names",
				  path);
	}
	free(path);
}

static void set_up_file(struct oprofile_image *image, struct session *session,
			const struct map_event *map)
{
	GElf_Phdr segment;

	image->module = modules_get(&session->modules, map);
	sites_open_module(&session->sites, image->module);
	for (size_t i = 0; image->module->elf &&
			   elf_file_next_segment(image->module->elf, PT_LOAD, &i, &segment);) {
		if (segment.p_flags & PF_X) {
			image->code_offset =
				segment.p_offset / SMALLEST_PAGE_SIZE * SMALLEST_PAGE_SIZE;
			return;
		}
	}
}

/*
 * Arcs spell some names differently: the vDSO's label may be "anon", and a kernel module's name
 * gains a slash. Files without arcs come first, so the better spelling is the one that is kept.
 */
static struct oprofile_image *get_image(struct oprofile_images *images,
					const struct oprofile_file *file, bool is_callee)
{
	const struct oprofile_image_name *name = is_callee ? &file->name.callee : &file->name.image;
	bool is_kernel = is_callee ? file->table.callee_is_kernel : file->table.is_kernel;
	struct map_event map = { .path = name->path,
				 .identity.mtime = is_callee ? 0 : file->table.mtime };
	struct str key = name->region.len ? name->region : name->path;

	if (is_kernel)
		str_cut_prefix(&key, STR("/"));

	uint32_t index = strtab_intern(&images->names, key);
	if (index < images->by_name.count)
		return images->by_name.items[index];

	struct oprofile_image *image = arena_alloc(&images->arena, sizeof(*image));
	*image = (struct oprofile_image){ 0 };
	if (name->region.len)
		set_up_anonymous(image, &images->input->session->modules, file, name);
	else if (is_kernel)
		set_up_kernel(image, images->input, map);
	else
		set_up_file(image, images->input->session, &map);
	if (is_kernel && !file->name.has_arcs && file->table.entries.count &&
	    oprofile_kernel_kind(name->path) == OPROFILE_NO_VMLINUX)
		image->high_bits = file->table.entries.items[0].key & ~(uint64_t)UINT32_MAX;
	vec_push(&images->by_name, image);
	return image;
}

static bool is_in_code(Elf *elf, uint64_t offset)
{
	GElf_Phdr segment;

	for (size_t i = 0; elf_file_next_segment(elf, PT_LOAD, &i, &segment);) {
		if ((segment.p_flags & PF_X) && offset - segment.p_offset < segment.p_filesz)
			return true;
	}
	return false;
}

/* Only where all functions have symbols does a place without one count against a reading. */
static bool is_between_functions(struct naming *naming, struct module *module, uint64_t offset)
{
	struct site probe = { .module = module };
	uint64_t start;

	return elf_file_address_of(module->elf, offset, &probe.addr) &&
	       !naming_function_start(naming, &probe, &start) &&
	       !naming_quality(naming, module).is_stripped;
}

static void weigh_keys(struct oprofile_image *image, const struct oprofile_file *file,
		       struct naming *naming)
{
	struct module *module = image->module;

	for (size_t i = 0; i < file->table.entries.count; i++) {
		uint64_t key = file->table.entries.items[i].key;
		uint64_t offset = file->name.has_arcs ? (key >> 32) - 1 : key;
		uint64_t shifted = offset + image->code_offset;
		int vote = is_in_code(module->elf, shifted) - is_in_code(module->elf, offset);

		if (!vote && i < KEYS_WEIGHED_PER_FILE)
			vote = is_between_functions(naming, module, offset) -
			       is_between_functions(naming, module, shifted);
		image->short_key_votes += vote;
	}
}

/*
 * Before 1.4, operf counted from the start of the mapping and not of the file, under the same
 * version numbers as writers that did not. So see under which reading the keys land in code. An
 * image's own keys come first, so that one wrong binary cannot spoil the names in the others.
 */
static void fix_short_keys(struct oprofile_images *images, const struct oprofile_tree *tree)
{
	uint32_t version = tree->files.items[0].table.version;
	bool matters = false;
	int64_t votes = 0;

	if (version == OPROFILE_0_9_4)
		return;
	for (size_t i = 0; i < tree->files.count; i++) {
		struct oprofile_image *image = images->of_files.items[i].image;

		if (image->code_offset)
			weigh_keys(image, &tree->files.items[i], images->input->naming);
	}
	vec_foreach (image, &images->by_name) {
		votes += (*image)->short_key_votes;
		matters |= (*image)->code_offset > 0;
	}
	if (!votes && version == OPROFILE_0_9_8)
		votes = tree->has_operf_log;
	else if (!votes && matters)
		diag_warn(
			"%s: taking this for OProfile 1.4's data; if 1.0 to 1.3 wrote it, names are wrong, so keep operf.data and read that",
			images->input->path);
	vec_foreach (image, &images->by_name) {
		if (((*image)->short_key_votes ? (*image)->short_key_votes : votes) > 0)
			(*image)->base += (*image)->code_offset;
	}
}

void oprofile_images_init(struct oprofile_images *images, const struct oprofile_tree *tree,
			  struct saved_input *input)
{
	*images = (struct oprofile_images){ .input = input };
	vec_foreach (file, &tree->files)
		vec_push(&images->of_files,
			 (struct oprofile_ends){ .image = get_image(images, file, false) });
	for (size_t i = 0; i < tree->files.count; i++) {
		if (tree->files.items[i].name.has_arcs)
			images->of_files.items[i].callee =
				get_image(images, &tree->files.items[i], true);
	}
	if (tree->files.count)
		fix_short_keys(images, tree);
}

void oprofile_images_deinit(struct oprofile_images *images)
{
	vec_deinit(&images->of_files);
	vec_deinit(&images->by_name);
	strtab_deinit(&images->names);
	arena_deinit(&images->arena);
}

const struct site *oprofile_images_site(const struct oprofile_images *images,
					const struct oprofile_image *image, uint64_t key,
					bool is_return_addr)
{
	struct sites *sites = &images->input->session->sites;
	uint64_t place = image->base + (key > UINT32_MAX ? key : key | image->high_bits);

	return image->has_addresses
		       ? sites_get_function(sites, image->module, place - is_return_addr)
		       : sites_get(sites, image->module, place, is_return_addr);
}
