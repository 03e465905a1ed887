#include "record/output/kernel_names.h"

#include "lib/base/diag.h"
#include "lib/elf/kallsyms.h"
#include "lib/io/fd.h"
#include "lib/symbols/debuginfod.h"
#include "lib/symbols/elf_symbols.h"
#include "record/output/kallsyms_cache.h"
#include "record/output/kernel_module.h"
#include "record/process/module_finder.h"

#define KERNEL_SIZE_MAX ((uint64_t)128 << 20)

struct kernel_names {
	const struct settings *settings;
	const struct origin *origin;
	/* Each boot places the kernel anew. A recorded address plus a shift is the file's. */
	struct symtab kallsyms;
	uint64_t kallsyms_shift;
	struct buf kallsyms_text; /* only for --archive */
	/* From the cache. While these answer, the whole list is not read. */
	struct str own_code;
	struct symtab near;
	struct debug_file vmlinux;
	struct symbolizer *symbolizer;
	uint64_t vmlinux_shift;
	VEC(struct kernel_module *) modules; /* by module */
	struct source_frames found;
};

/* Whether the text has this kernel's anchor where the recording saw it. */
static bool is_same_boot(const struct origin *origin, struct str text)
{
	uint64_t anchor = kallsyms_address(text, origin->anchor_symbol);

	return anchor && anchor == origin->anchor_addr &&
	       (!origin->text_end_addr ||
		kallsyms_address(text, "_etext") == origin->text_end_addr);
}

static void use_kallsyms(struct kernel_names *names, struct str text)
{
	const struct origin *origin = names->origin;
	uint64_t anchor = kallsyms_address(text, origin->anchor_symbol);

	kallsyms_add(&names->kallsyms, text);
	/* A list of one profile's functions would misname another's. */
	if (names->settings->archive && !origin->has_own_kallsyms && kallsyms_has_addresses(text))
		buf_add(&names->kallsyms_text, text);
	names->kallsyms_shift = anchor ? anchor - origin->anchor_addr : 0;
}

static bool has_kallsyms(const struct kernel_names *names)
{
	return names->kallsyms.symbols.count > 0;
}

/* Without a build id, only the same machine or the same extent of code, in this boot, will do. */
static bool may_use_own_kallsyms(const struct origin *origin, struct str text)
{
	if (origin->is_live || (origin->kernel_id.len && finder_is_running_kernel(origin)))
		return true;
	return !origin->kernel_id.len &&
	       (origin->text_end_addr || finder_is_running_kernel(origin)) &&
	       is_same_boot(origin, text);
}

/* The caller frees the buffer, which is empty if perf's cache has no copy. */
static struct buf read_cached_kallsyms(const struct origin *origin)
{
	char *path = debug_cache_path(&origin->kernel_id, "kallsyms");
	struct buf text = { 0 };

	if (origin->kernel_id.len && read_whole_file(path, &text) < 0)
		text.len = 0;
	free(path);
	return text;
}

/* The text has no build id, but a kernel moves as a whole, by whole pages. */
static bool is_of_another_kernel(const struct origin *origin, struct str text)
{
	uint64_t anchor = kallsyms_address(text, origin->anchor_symbol);
	uint64_t shift = anchor - origin->anchor_addr;
	uint64_t end = origin->mapped_end_addr + shift;
	uint64_t text_end = kallsyms_address(text, "_etext");

	if (!origin->mapped_end_addr || !anchor)
		return false;
	if (shift % 4096)
		return true;
	/* Some versions of perf stretch the mapping up to the first module. */
	return text_end && origin->mapped_end_addr - origin->anchor_addr < KERNEL_SIZE_MAX &&
	       end != text_end && end != kallsyms_address(text, "_edata");
}

static bool uses_cache(const struct kernel_names *names)
{
	return names->origin->is_live && names->settings->symbols.use_cache &&
	       !names->settings->archive;
}

static void find_kallsyms(struct kernel_names *names)
{
	const struct origin *origin = names->origin;
	bool is_misfit = is_of_another_kernel(origin, names->settings->kallsyms);

	if (names->settings->kallsyms.len && !is_misfit) {
		use_kallsyms(names, names->settings->kallsyms);
		return;
	}
	if (is_misfit && !names->settings->kallsyms_is_archived)
		diag_warn(
			"not using --kallsyms, which is of another kernel than the recorded one, by its size and place");

	/* The kernel takes 30 ms to print its list, so a copy from the same boot comes first. */
	struct buf cached = read_cached_kallsyms(origin), own = { 0 };
	bool may_be_own =
		origin->is_live || origin->text_end_addr || finder_is_running_kernel(origin);

	if (may_be_own && !is_same_boot(origin, buf_str(&cached)) &&
	    read_whole_file("/proc/kallsyms", &own) == 0 &&
	    may_use_own_kallsyms(origin, buf_str(&own)))
		use_kallsyms(names, buf_str(&own));
	if (uses_cache(names) && !names->own_code.len)
		kallsyms_cache_store(buf_str(&own));
	if (!has_kallsyms(names))
		use_kallsyms(names, buf_str(&cached));
	buf_deinit(&cached);
	buf_deinit(&own);
}

/* Takes over the path, which may be NULL. Returns false only for a file of another build. */
static bool try_vmlinux(struct kernel_names *names, char *path)
{
	const struct origin *origin = names->origin;
	struct debug_file file = { path && !names->symbolizer ? elf_file_open(path) : NULL, path };
	struct build_id id = file.elf ? elf_file_build_id(file.elf) : origin->kernel_id;
	bool is_same_build = !origin->kernel_id.len || build_id_matches(&id, &origin->kernel_id);

	if (!file.elf || !is_same_build) {
		debug_file_close(&file);
		return is_same_build;
	}

	uint64_t anchor = elf_symbols_address(file.elf, origin->anchor_symbol);
	names->vmlinux = file;
	names->vmlinux_shift = anchor ? anchor - origin->anchor_addr : 0;
	names->symbolizer = symbolizer_create(file.elf, file.path, &names->settings->symbols);
	return true;
}

static void find_vmlinux(struct kernel_names *names)
{
	const struct debug_search *search = &names->settings->symbols.debug_search;
	const struct build_id *id = &names->origin->kernel_id;
	const char *given =
		names->settings->vmlinux ? names->settings->vmlinux : names->origin->vmlinux;
	struct buf path = { 0 };

	if (given && !try_vmlinux(names, xstrdup(given)))
		diag_warn("not using %s, whose build id differs from the recorded kernel's", given);
	if (has_kallsyms(names) || !id->len)
		return;
	try_vmlinux(names, debug_cache_path(id, "elf"));
	for (size_t i = 0; debug_search_dir(search, i, &path); i++) {
		debug_add_build_id_path(&path, id);
		try_vmlinux(names, xasprintf("%s.debug", buf_cstr(&path)));
	}
	if (!names->symbolizer && search->use_debuginfod)
		try_vmlinux(names, debuginfod_fetch(DEBUGINFOD_DEBUG_FILE, id));
	buf_deinit(&path);
}

struct kernel_names *kernel_names_create(const struct settings *settings,
					 const struct origin *origin)
{
	struct kernel_names *names = xcalloc(1, sizeof(*names));

	names->settings = settings;
	names->origin = origin;
	names->own_code = uses_cache(names) ? kallsyms_cache_map() : STR("");
	if (names->own_code.len)
		return names;
	find_kallsyms(names);
	find_vmlinux(names);
	if (!origin->is_live && !has_kallsyms(names) && !names->symbolizer)
		diag_warn(
			"the recorded kernel's symbols are not at hand, so its frames have no names; give root's copy of its /proc/kallsyms to --kallsyms, or use --vmlinux");
	return names;
}

void kernel_names_destroy(struct kernel_names *names)
{
	if (!names)
		return;
	vec_foreach (module, &names->modules)
		kernel_module_destroy(*module);
	vec_deinit(&names->modules);
	vec_deinit(&names->found.frames);
	symbolizer_destroy(names->symbolizer);
	debug_file_close(&names->vmlinux);
	symtab_deinit(&names->kallsyms);
	symtab_deinit(&names->near);
	kallsyms_cache_unmap(names->own_code);
	buf_deinit(&names->kallsyms_text);
	free(names);
}

static const struct source_frames *one_frame(struct kernel_names *names, struct str name,
					     uint64_t offset)
{
	names->found.frames.count = 0;
	vec_push(&names->found.frames, (struct source_frame){ .name = name });
	names->found.offset = offset;
	return &names->found;
}

static const struct source_frames *lookup_in_module(struct kernel_names *names,
						    const struct site *site, const char **place)
{
	const struct module *module = site->module;
	struct symbol_match match;

	vec_extend(&names->modules, (size_t)module->index + 1);

	struct kernel_module **entry = &names->modules.items[module->index];
	if (!*entry)
		*entry = kernel_module_create(module, &names->kallsyms, !names->kallsyms_shift,
					      &names->settings->symbols.debug_search);
	*place = kernel_module_label(*entry);

	uint64_t offset;
	bool is_named = kernel_module_lookup(*entry, site->addr, &match, &offset);
	return is_named ? one_frame(names, match.name, offset) : one_frame(names, STR(""), 0);
}

const struct source_frames *kernel_names_lookup(struct kernel_names *names, const struct site *site,
						const char **place)
{
	uint64_t addr = site->addr + names->kallsyms_shift;
	struct symbol_match match;

	*place = site->module->path;
	if (names->own_code.len && site->module->kind == MODULE_KERNEL &&
	    kallsyms_add_near(&names->near, names->own_code, addr))
		return symtab_lookup(&names->near, addr, &match)
			       ? one_frame(names, match.name, addr - match.start)
			       : one_frame(names, STR(""), 0);
	if (names->own_code.len) {
		find_kallsyms(names);
		kallsyms_cache_unmap(names->own_code);
		names->own_code = STR("");
	}
	if (site->module->kind == MODULE_KERNEL_MODULE)
		return lookup_in_module(names, site, place);
	if (names->symbolizer) {
		const struct source_frames *found =
			symbolizer_lookup(names->symbolizer, site->addr + names->vmlinux_shift);

		if (vec_last(&found->frames).name.len)
			return found;
	}
	/* Modules do not move along with the rest, so another boot's list says nothing of them. */
	if (!symtab_lookup(&names->kallsyms, addr, &match) ||
	    (match.owner && names->kallsyms_shift))
		return one_frame(names, STR(""), 0);
	if (match.owner)
		*place = match.owner;
	return one_frame(names, match.name, addr - match.start);
}

void kernel_names_archive(const struct kernel_names *names, struct archive *archive)
{
	struct archive_file vmlinux = { .bytes = elf_file_bytes(names->vmlinux.elf) };

	archive_add_kallsyms(archive, buf_str(&names->kallsyms_text));
	/* OProfile names its vmlinux, which is then archived as any binary is. */
	if (names->settings->vmlinux || !names->origin->vmlinux)
		archive_add_plain(archive, ARCHIVE_VMLINUX, vmlinux);
	vec_foreach (module, &names->modules) {
		if (*module)
			kernel_module_archive(*module, archive);
	}
}
