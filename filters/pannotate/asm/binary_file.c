#include "filters/pannotate/asm/binary_file.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/elf/elf_view.h"
#include "lib/io/sysroot.h"
#include "lib/names/frame.h"
#include "lib/names/symbol.h"
#include "lib/symbols/build_line.h"
#include "lib/symbols/elf_symbols.h"

#define ADVICE_TREE "give a tree that holds the recorded file to --sysroot"
#define ADVICE_COPY ", or if it is a true copy, use --sysroot /"

static void give_up(struct binary_file *file, const char *cause)
{
	file->state = BINARY_MISSING;
	file->why_not = "the file is not at hand";
	error_format(&file->problem, "%s: %s", file->module->path.ptr, cause);
}

static void refuse(struct binary_file *file, const char *evidence, const char *advice)
{
	file->state = BINARY_REFUSED;
	file->why_not = "the file is not the build that ran";
	error_format(&file->problem, "%s is not the build that ran: %s; record again%s",
		     file->path ? file->path : file->module->path.ptr, evidence, advice);
}

void binary_file_refuse(struct binary_file *file, const char *evidence)
{
	refuse(file, evidence, ", or " ADVICE_TREE);
}

/* perf record leaves each binary in its cache as PATH/BUILD_ID, and perf script takes names from
 * there. */
static bool perf_recorded_only_others(const struct binary_file *file)
{
	struct build_id id = elf_file_build_id(file->elf);
	struct buf path = debug_cache_dir();

	buf_printf(&path, "%s/", file->module->path.ptr);

	bool has_some = access(buf_cstr(&path), F_OK) == 0;
	for (size_t i = 0; i < id.len && i < BUILD_ID_PERF_LEN; i++)
		buf_printf(&path, "%02x", id.bytes[i]);

	bool has_this = access(buf_cstr(&path), F_OK) == 0;
	/* Older versions pad a short id. */
	for (size_t i = id.len; i < BUILD_ID_PERF_LEN; i++)
		buf_add(&path, STR("00"));
	has_this |= access(buf_cstr(&path), F_OK) == 0;
	buf_deinit(&path);
	return has_some && !has_this;
}

/* Where the stream names no build. A copy has a time of its own, so this is not for a sysroot. */
static void check_age(struct binary_file *file)
{
	uint64_t written_ns = file->samples->written_ns;
	struct stat st;

	if (written_ns && stat(file->path, &st) == 0 && timespec_ns(st.st_mtim) > written_ns)
		refuse(file, "it is newer than the recording", ADVICE_COPY);
	else if (!file->samples->is_from_prec && perf_recorded_only_others(file))
		refuse(file, "perf's build-id cache has only other builds of it", ADVICE_COPY);
}

static void check_build(struct binary_file *file)
{
	struct buf build = { 0 };

	build_add_file(&build, file->elf);
	if (!file->module->build.len)
		file->state = BINARY_PLAUSIBLE;
	else if (str_equal(buf_str(&build), file->module->build))
		file->state = BINARY_IDENTIFIED;
	else
		binary_file_refuse(file, str_starts_with(file->module->build, STR(BUILD_BY_ID))
						 ? "its build id differs"
						 : "its code differs");
	buf_deinit(&build);
}

/* Takes over the path, which may be NULL. */
static void try_path(struct binary_file *file, char *path)
{
	Elf *elf = path && !binary_file_is_usable(file) ? elf_file_open(path) : NULL;

	if (!elf) {
		free(path);
		return;
	}
	elf_end(file->elf);
	free(file->path);
	file->elf = elf;
	file->path = path;
	check_build(file);
}

static void find_file(struct binary_file *file)
{
	const char *sysroot = file->search->sysroot, *path = file->module->path.ptr;

	for (const char *tail = path; sysroot && tail && *tail; tail = strchr(tail + 1, '/'))
		try_path(file, path_in_sysroot(sysroot, tail));
	if (!sysroot || file->module->build.len)
		try_path(file, xstrdup(path));
	if (!sysroot && file->state == BINARY_PLAUSIBLE)
		check_age(file);
	if (!file->elf)
		give_up(file, "no such ELF file can be read; " ADVICE_TREE);
}

static void find_vdso(struct binary_file *file)
{
	buf_add(&file->image, elf_view_own_vdso());
	file->path = str_dup(file->module->path);
	file->elf = elf_file_from_image(file->image.data, file->image.len);
	if (file->elf)
		check_build(file);
	if (file->state != BINARY_IDENTIFIED) {
		file->state = BINARY_NONE;
		file->why_not = "the recorded kernel's vDSO is not at hand";
	}
}

/* NULL if the path should be that of an ELF file, as it is for the code that perf inject writes. */
static const char *why_no_file(struct str path)
{
	if (!path.len || str_equal(path, STR(UNKNOWN_NAME)))
		return "the stream names no binary";
	if (str_equal(path, STR("python")))
		return "it is interpreted; without prec --python, this time is the interpreter's";
	if ((module_is_jit(path) && !str_ends_with(path, STR(".so"))) ||
	    module_is_user_area(path) || str_starts_with(path, STR("//")) ||
	    str_starts_with(path, STR("/memfd:")))
		return "generated code is in no file";
	return module_is_kernel(path) ? "the kernel's code is not read" : NULL;
}

static bool is_code(const struct binary_file *file, uint64_t address)
{
	GElf_Phdr segment;

	for (size_t index = 0; elf_file_next_segment(file->elf, PT_LOAD, &index, &segment);) {
		if ((segment.p_flags & PF_X) && address - segment.p_vaddr < segment.p_filesz)
			return true;
	}
	return false;
}

static bool offset_by_mappings(const struct module *module, uint64_t address, uint64_t *ret)
{
	bool is_found = false;

	vec_foreach (mapping, &module->mappings) {
		uint64_t offset = address - mapping->start + mapping->file_offset;

		if (address - mapping->start >= mapping->len)
			continue;
		if (is_found && offset != *ret)
			return false;
		is_found = true;
		*ret = offset;
	}
	return is_found;
}

/*
 * prec prints the file's own addresses, or offsets into it if it could not read it. perf prints
 * offsets in call chains, and otherwise run-time addresses, which are the file's own only if it
 * cannot move.
 */
static bool place_by_address(const struct binary_file *file, const struct site *site, uint64_t *ret)
{
	uint64_t offset = site->has_file_offset ? site->file_offset : site->frame.address;
	GElf_Ehdr header;

	*ret = site->frame.address;
	if (file->samples->is_from_prec && !site->frame.symbol.len &&
	    (file->module->was_unread || !file->module->build.len) &&
	    (!elf_file_address_of(file->elf, offset, ret) || *ret != offset))
		return false;
	if (file->samples->is_from_prec)
		return is_code(file, *ret);
	if ((site->has_file_offset || site->is_in_chain) &&
	    elf_file_address_of(file->elf, offset, ret) && is_code(file, *ret))
		return true;
	if (offset_by_mappings(file->module, site->frame.address, &offset))
		return elf_file_address_of(file->elf, offset, ret) && is_code(file, *ret);
	*ret = site->frame.address;
	return gelf_getehdr(file->elf, &header) && header.e_type == ET_EXEC && is_code(file, *ret);
}

static struct frame_search find_by_symbol(struct binary_file *file, const struct site *site)
{
	if (!file->finder.elf)
		frame_finder_init(&file->finder, file->elf, file->path, file->search);
	return frame_finder_find(&file->finder, &site->frame);
}

bool binary_file_function(struct binary_file *file, uint64_t address, struct symbol_match *ret)
{
	struct frame_entry entry;

	if (symbolizer_find_function(file->symbolizer, address, ret))
		return true;
	if (!frame_table_find(&file->eh_frame, address, &entry))
		return false;
	*ret = (struct symbol_match){ STR(""), .start = entry.start,
				      .end = entry.start + entry.len };
	return true;
}

/* perf stretches _init, which has no size, over the PLT stubs, and misnames some of those. */
static bool has_sure_symbol(const struct site *site)
{
	struct str symbol = site->frame.symbol;

	return symbol.len && !str_equal(symbol, STR("_init")) &&
	       !str_ends_with(symbol, STR("@plt"));
}

/* Whether the address alone leads to a function that starts where the site's does. */
static bool fits_function(struct binary_file *file, const struct site *site,
			  struct symbol_match *function)
{
	uint64_t address;

	return place_by_address(file, site, &address) &&
	       binary_file_function(file, address, function) && site->frame.has_offset &&
	       address - function->start == site->frame.offset;
}

static bool fits_exactly(struct binary_file *file, const struct site *site)
{
	struct symbol_match function;

	return fits_function(file, site, &function) && str_equal(function.name, site->frame.symbol);
}

static bool place_by_symbol(struct binary_file *file, const struct site *site, uint64_t *ret)
{
	struct frame_search search = find_by_symbol(file, site);

	*ret = search.address;
	return search.is_found && !search.is_ambiguous;
}

/* A named sample shows where its thread had the file loaded, and so places one with no name. */
static bool place_by_thread(struct binary_file *file, const struct site *site, uint64_t *ret)
{
	const struct site *sites = file->module->sites.items;

	if (site->is_in_chain || !site->tid)
		return false;
	for (; file->sites_tried < file->module->sites.count; file->sites_tried++) {
		const struct site *named = &sites[file->sites_tried];

		if (!named->is_in_chain && has_sure_symbol(named) &&
		    place_by_symbol(file, named, ret))
			intmap_put(&file->named_site_of, (uint32_t)named->tid, file->sites_tried);
	}

	uint32_t index = intmap_get(&file->named_site_of, (uint32_t)site->tid);
	if (index == INTMAP_NONE || !place_by_symbol(file, &sites[index], ret))
		return false;
	*ret += site->frame.address - sites[index].frame.address;
	return is_code(file, *ret);
}

bool binary_file_place(struct binary_file *file, const struct site *site, uint64_t *ret)
{
	if (file->samples->is_from_prec)
		return place_by_address(file, site, ret);
	return (has_sure_symbol(site) && !fits_exactly(file, site) &&
		place_by_symbol(file, site, ret)) ||
	       place_by_address(file, site, ret) || place_by_thread(file, site, ret);
}

static bool contradicts(struct binary_file *file, const struct site *site)
{
	struct symbol_match function;
	uint64_t address;

	if (!has_sure_symbol(site) || fits_exactly(file, site))
		return false;

	struct frame_search search = find_by_symbol(file, site);
	if (search.has_name)
		return !search.is_found;
	/* The name may have been stripped since, or perf may demangle it in another way. */
	if (!symbolizer_is_stripped(file->symbolizer) && str_all(site->frame.symbol, is_name_char))
		return true;
	return site->frame.has_offset && place_by_address(file, site, &address) &&
	       binary_file_function(file, address, &function) &&
	       !fits_function(file, site, &function);
}

/* perf and prec name nothing in a file that they know to be another build. */
static bool was_passed_over(struct binary_file *file)
{
	struct symtab own = { 0 };
	struct symbol_match function;
	bool has_names = false;
	uint64_t address;

	vec_foreach (site, &file->module->sites) {
		if (site->frame.symbol.len)
			return false;
	}
	elf_symbols_add(&own, file->elf);
	symtab_finish(&own);
	vec_foreach (site, &file->module->sites)
		has_names |= place_by_address(file, site, &address) &&
			     symtab_lookup(&own, address, &function);
	symtab_deinit(&own);
	return has_names;
}

static void check_symbols(struct binary_file *file)
{
	if (!file->search->sysroot && was_passed_over(file))
		refuse(file, "it has names where the samples have none", ADVICE_COPY);
	vec_foreach (site, &file->module->sites) {
		if (contradicts(file, site)) {
			char *evidence = xasprintf("%.*s is not at its address",
						   STR_BRIEF(site->frame.symbol));

			binary_file_refuse(file, evidence);
			free(evidence);
			return;
		}
	}
}

/* What follows the last scope, without template arguments: a part of the mangled name too. */
static struct str own_name(struct str name)
{
	name = str_split(&name, '<');
	name = str_split(&name, '(');

	const char *colon = str_find_last_char(name, ':');
	return colon ? str_between(colon + 1, str_end(name)) : name;
}

/* perf prints "(inlined)" in place of the module if the DWARF has another name than the symbol. */
bool binary_file_has_site(struct binary_file *file, const struct site *site)
{
	struct symbol_match function;

	return fits_function(file, site, &function) &&
	       (str_find(function.name, own_name(site->frame.symbol)) ||
		find_by_symbol(file, site).is_found);
}

void binary_file_open(struct binary_file *file, const struct samples *samples,
		      const struct module *module, const struct debug_search *search)
{
	if (file->state != BINARY_UNOPENED)
		return;
	file->samples = samples;
	file->module = module;
	file->search = search;
	if (str_equal(module->path, STR("[vdso]")))
		find_vdso(file);
	else if ((file->why_not = why_no_file(module->path)))
		file->state = BINARY_NONE;
	else if (module->was_unread && !module->build.len)
		give_up(file, "prec had no usable file for it; give one to prec -i --sysroot");
	else if (module->has_several_builds)
		refuse(file, "the samples are of several builds at that path", " with only one");
	else
		find_file(file);
	if (!binary_file_is_usable(file))
		return;
	file->symbolizer = symbolizer_create(
		file->elf, file->path, &(struct symbolizer_options){ .debug_search = *search });
	file->eh_frame = frame_table_eh_frame(file->elf);
	if (file->state == BINARY_PLAUSIBLE)
		check_symbols(file);
}

void binary_file_close(struct binary_file *file)
{
	frame_finder_deinit(&file->finder);
	intmap_deinit(&file->named_site_of);
	frame_table_deinit(&file->eh_frame);
	symbolizer_destroy(file->symbolizer);
	elf_end(file->elf);
	buf_deinit(&file->image);
	free(file->path);
}
