#include "record/process/module_finder.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/diag.h"
#include "lib/elf/elf_view.h"
#include "lib/io/sysroot.h"
#include "lib/symbols/debuginfod.h"
#include "record/archive/archive.h"
#include "record/os/file_guard.h"
#include "record/os/procfs.h"
#include "record/os/vdso.h"

/* What a file must match besides the build id, and what is known about one that does. */
struct candidate_rules {
	uint16_t elf_machine; /* or 0 */
	bool is_original;     /* where there is no build id, a copy will not do */
	uint64_t saved_ns;    /* with is_original: the file was not written after this */
	bool may_change;      /* a running program could overwrite it */
};

/* By as much as the profile tells of it. */
static bool is_file_that_ran(int fd, const struct file_identity *identity, uint64_t saved_ns)
{
	struct stat st;

	if (fstat(fd, &st) < 0 || (identity->inode && !mapped_file_has_inode(fd, identity)))
		return false;
	if (identity->mtime)
		return (uint64_t)st.st_mtime == identity->mtime;
	return !saved_ns || timespec_ns(st.st_mtim) <= saved_ns;
}

static enum module_problem check_contents(const struct module *module, uint16_t elf_machine)
{
	const struct file_identity *identity = &module->identity;
	GElf_Ehdr header;

	if (!module->naming_elf || !gelf_getehdr(module->elf, &header))
		return PROBLEM_NOT_ELF;
	if (identity->build_id.len) {
		struct build_id id = elf_file_build_id(module->elf);

		return build_id_matches(&id, &identity->build_id) ? PROBLEM_NONE
								  : PROBLEM_OTHER_BUILD;
	}
	return elf_machine && !arch_runs_machine(elf_machine, header.e_machine)
		       ? PROBLEM_OTHER_MACHINE
		       : PROBLEM_NONE;
}

/* Takes over fd. */
static enum module_problem open_handles(struct module *module, int fd, const char *path,
					struct candidate_rules rules)
{
	const struct file_identity *identity = &module->identity;
	struct stat st;
	bool is_other_file = rules.is_original && !identity->build_id.len &&
			     !is_file_that_ran(fd, identity, rules.saved_ns);
	int original_fd = fd;

	module->may_be_unmounted =
		rules.may_change && file_guard_may_be_unmounted(fd, module->path);
	if (rules.may_change && !is_other_file)
		fd = file_guard_copy(fd, module->path);
	if (fstat(fd, &st) == 0) {
		module->copy_size = fd != original_fd ? (uint64_t)st.st_size : 0;
		module->mapped_inode = st.st_ino;
		module->mapped_change_ns = file_guard_change_time(path, st.st_ino);
	}
	module->elf = elf_file_from_fd(fd);
	module->naming_elf = elf_file_from_fd(fd);
	close(fd);

	enum module_problem problem = check_contents(module, rules.elf_machine);
	return !problem && is_other_file ? PROBLEM_OTHER_FILE : problem;
}

/* Takes over the path, which may be NULL. Does nothing once a file has been found. */
static void try_file(struct module *module, char *path, struct candidate_rules rules)
{
	if (!path || module->elf) {
		free(path);
		return;
	}

	int fd = open_regular_file(path);
	enum module_problem problem = mapped_file_problem_of(errno);

	if (fd >= 0)
		problem = open_handles(module, fd, path, rules);
	if (problem)
		module_close_files(module);
	if (!problem || problem > module->problem) {
		module->problem = problem;
		free(module->found_path);
		module->found_path = path;
	} else {
		free(path);
	}
}

static void try_vdso_image(struct module *module, struct str image)
{
	if (module->elf || !vdso_fits_address(image, module->load_addr))
		return;
	for (size_t i = 0; i < ARRAY_LEN(module->images); i++) {
		free(module->images[i]);
		module->images[i] = memcpy(xmalloc(image.len), image.ptr, image.len);
	}
	module->elf = elf_file_from_image(module->images[0], image.len);
	module->naming_elf = elf_file_from_image(module->images[1], image.len);
	if (check_contents(module, 0))
		module_close_files(module);
}

static bool is_vdso(const struct module *module)
{
	return strcmp(module->path, VDSO_PATH) == 0;
}

static void identify_code(struct module *module, const GElf_Ehdr *header)
{
	uint16_t machine = header->e_machine;
	uint32_t flags = header->e_flags;

	module->arch = arch_for_machine(machine);
	module->code_form = 0;
	/* n32 has 64-bit registers, and saves them whole. */
	if (machine == EM_MIPS &&
	    (header->e_ident[EI_CLASS] == ELFCLASS64 || (flags & EF_MIPS_ABI2)))
		module->arch = &arch_mips64;
	if (machine == EM_MIPS && (flags & EF_MIPS_ARCH) > EF_MIPS_ARCH_64R2)
		module->code_form = CODE_UNREADABLE;
	if (header->e_ident[EI_DATA] == ELFDATA2MSB &&
	    (machine == EM_MIPS || (machine == EM_ARM && !(flags & EF_ARM_BE8))))
		module->code_form |= CODE_BIG_ENDIAN;
}

static void settle(struct module *module)
{
	GElf_Ehdr header;

	module->was_searched_for = true;
	if (gelf_getehdr(module->elf, &header)) {
		identify_code(module, &header);
		module->problem = PROBLEM_NONE;
	} else if (!module->problem) {
		module->problem = PROBLEM_MISSING;
	}
}

/* Takes over all that the file holds. */
static void adopt(struct module *module, struct mapped_file file)
{
	free(module->found_path);
	module->found_path = file.path;
	module->is_from_memory = file.is_from_memory;
	module->problem = file.problem;
	if (file.fd >= 0)
		module->problem = open_handles(
			module, file.fd, module_file_path(module),
			(struct candidate_rules){ .may_change = !file.is_from_memory });
	if (module->problem)
		module_close_files(module);
	if (file.debug_fd >= 0) {
		module->debug_fd = file.debug_fd;
		module->debug_path = xasprintf("/proc/self/fd/%d", file.debug_fd);
	}
}

void finder_open_live(struct module *module, uint32_t pid, const struct map_event *map)
{
	if (is_vdso(module)) {
		struct buf image = vdso_copy(pid, map);

		try_vdso_image(module, buf_str(&image));
		buf_deinit(&image);
	} else {
		adopt(module, mapped_file_open(pid, map));
	}
	settle(module);
}

void finder_open_here(struct module *module)
{
	try_file(module, xstrdup(module->path), (struct candidate_rules){ 0 });
	settle(module);
}

bool finder_was_overwritten(const struct module *module)
{
	uint64_t now = module->elf && module->mapped_change_ns
			       ? file_guard_change_time(module->found_path, module->mapped_inode)
			       : 0;

	return now && now != module->mapped_change_ns;
}

bool finder_is_running_kernel(const struct origin *origin)
{
	struct utsname system;

	if (origin->kernel_id.len) {
		struct build_id own = procfs_kernel_build_id();

		return build_id_matches(&own, &origin->kernel_id);
	}
	return uname(&system) == 0 && strcmp(system.release, origin->release) == 0 &&
	       strcmp(system.nodename, origin->host) == 0;
}

/* The whole path, and then less and less of its front, for trees that hold only a part. */
static void search_sysroot(struct module *module, const char *sysroot, struct candidate_rules rules)
{
	for (const char *tail = module->path; tail && *tail && !module->elf;
	     tail = strchr(tail + 1, '/')) {
		try_file(module, path_in_sysroot(sysroot, tail), rules);
		/* Without a build id, nothing could tell a namesake from the real one. */
		if (module->problem > PROBLEM_MISSING && !module->identity.build_id.len)
			break;
	}
}

static void try_archived_vdso(struct module *module, const char *sysroot)
{
	char *path = path_in_sysroot(sysroot, ARCHIVE_VDSO);
	struct archive_file file = archive_file_take(path ? open_regular_file(path) : -1);

	try_vdso_image(module, file.bytes);
	elf_view_unmap(file.bytes);
	free(path);
}

static void search_by_build_id(struct module *module, const struct debug_search *search)
{
	const struct build_id *id = &module->identity.build_id;
	struct candidate_rules rules = { 0 };
	struct buf path = { 0 };

	try_file(module, debug_cache_path(id, is_vdso(module) ? "vdso" : "elf"), rules);
	/* Before perf 4.8, the cache had the file in place of that directory. */
	if (!module->elf) {
		enum module_problem problem = module->problem;

		try_file(module, debug_cache_path(id, ""), rules);
		module->problem = module->problem == PROBLEM_NOT_ELF ? problem : module->problem;
	}
	for (size_t i = 0; debug_search_dir(search, i, &path); i++) {
		debug_add_build_id_path(&path, id);
		try_file(module, xstrdup(buf_cstr(&path)), rules);
	}
	for (size_t i = 0; i < search->dir_count; i++)
		try_file(module,
			 xasprintf("%s/%s", search->dirs[i],
				   str_basename(str_from(module->path)).ptr),
			 rules);
	buf_deinit(&path);
}

/* It names the frames, but has neither the code nor the tables to unwind through them. */
static bool settle_for_debug_file(struct module *module, const struct debug_search *search,
				  bool needs_tables)
{
	struct debug_file file = debug_file_open_by_id(&module->identity.build_id, search);

	if (!file.elf)
		return false;
	module->naming_elf = file.elf;
	free(module->found_path);
	module->found_path = file.path;
	if (needs_tables)
		diag_warn(
			"%s: found only its debug file, so stacks stop there; give a tree that holds the binary to --sysroot",
			module->path);
	return true;
}

static void report_problem(const struct module *module)
{
	const char *by_id = module->identity.build_id.len ? ", or use --debuginfod" : "";
	const char *path = module->path, *found = module->found_path;

	if (is_vdso(module) && !module->identity.build_id.len)
		diag_warn("%s: the profile does not identify it, so its frames have no names",
			  path);
	else if (is_vdso(module))
		diag_warn(
			"%s: the recorded kernel's vDSO is not at hand; run prec -i with --archive on the recorded machine, for --sysroot",
			path);
	else if (module->problem == PROBLEM_OTHER_BUILD)
		diag_warn(
			"%s: not using %s, whose build id differs from the recorded one; give a tree with the right file to --sysroot%s",
			path, found, by_id);
	else if (module->problem == PROBLEM_OTHER_FILE)
		diag_warn(
			"%s: not using it, as it is not the file that ran and no build id was recorded; if it is a true copy, use --sysroot /",
			path);
	else if (module->problem == PROBLEM_OTHER_MACHINE)
		diag_warn(
			"%s: not using %s, which is for another kind of CPU; give the recorded machine's files to --sysroot",
			path, found);
	else if (module->problem == PROBLEM_MISSING)
		diag_warn(
			"%s: not found, so its frames have no names; give a tree that holds it to --sysroot%s",
			path, by_id);
	else
		diag_warn("%s: %s is not %s; give a tree with a good copy to --sysroot%s", path,
			  found, module->problem == PROBLEM_FORBIDDEN ? "readable" : "an ELF file",
			  by_id);
}

/* Copying changes the time too, so this is no reason to refuse a file in the sysroot. */
static void warn_if_modified(const struct module *module)
{
	struct stat st;

	if (module->identity.mtime && module->found_path && stat(module->found_path, &st) == 0 &&
	    (uint64_t)st.st_mtime != module->identity.mtime)
		diag_warn(
			"%s: its time differs from the recorded one, so names are wrong unless it is a true copy; --sysroot picks another",
			module->found_path);
}

void finder_open_saved(struct module *module, const struct debug_search *search,
		       const struct origin *origin, bool needs_tables)
{
	const struct build_id *id = &module->identity.build_id;
	struct candidate_rules rules = { .elf_machine = origin->elf_machine,
					 .saved_ns = origin->saved_ns };

	if (is_vdso(module)) {
		try_vdso_image(module, origin->vdso);
		try_vdso_image(module, origin->other_vdso);
	}
	if (is_vdso(module) && search->sysroot)
		try_archived_vdso(module, search->sysroot);
	if (!is_vdso(module) && search->sysroot)
		search_sysroot(module, search->sysroot, rules);
	rules.is_original = true;
	if (!is_vdso(module) && (!search->sysroot || id->len))
		try_file(module, xstrdup(module->path), rules);
	if (id->len)
		search_by_build_id(module, search);
	if (is_vdso(module) && !module->elf && (id->len || finder_is_running_kernel(origin))) {
		struct buf image = vdso_copy(0, &(struct map_event){ .start = module->load_addr });

		try_vdso_image(module, buf_str(&image));
		buf_deinit(&image);
	}
	if (!module->elf && search->use_debuginfod)
		try_file(module, debuginfod_fetch(DEBUGINFOD_EXECUTABLE, id), rules);
	settle(module);
	if (module->elf)
		warn_if_modified(module);
	else if (!settle_for_debug_file(module, search, needs_tables))
		report_problem(module);
}
