#include "record/samplers/ptrace/obstacles.h"

#include <inttypes.h>
#include <linux/capability.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "lib/elf/elf_view.h"
#include "lib/io/fd.h"
#include "record/os/command.h"
#include "record/os/procfs.h"

#define FILES_REMEMBERED 256

static bool names_leak_runtime(struct str text)
{
	return str_find(text, STR("libasan.so")) || str_find(text, STR("liblsan.so")) ||
	       str_find(text, STR("libhwasan.so")) || str_find(text, STR("libclang_rt.asan"));
}

static bool has_leak_checker(struct str elf)
{
	/* A runtime that is linked in starts from .preinit_array, which few other programs have. */
	return names_leak_runtime(elf_view_section(elf, ".dynstr")) ||
	       (elf_view_section(elf, ".preinit_array").len &&
		str_find(elf_view_section(elf, ".rodata"), STR("LeakSanitizer has encountered")));
}

/* The kernel grants a traced program its privileges if the tracer could have had them anyway. */
static struct obstacles find_privileges(const char *path, const struct stat *st)
{
	const mode_t setgid = S_ISGID | S_IXGRP;
	struct statvfs mount;
	struct obstacles found = {
		.is_setuid = (st->st_mode & S_ISUID) && st->st_uid != geteuid(),
		.is_setgid = (st->st_mode & setgid) == setgid && st->st_gid != getegid(),
		.has_capabilities = geteuid() && getxattr(path, "security.capability", NULL, 0) > 0,
	};

	if ((found.is_setuid || found.is_setgid || found.has_capabilities) &&
	    (procfs_has_capability(CAP_SYS_PTRACE) ||
	     (statvfs(path, &mount) == 0 && (mount.f_flag & ST_NOSUID))))
		return (struct obstacles){ 0 };
	return found;
}

/* A build runs the same few programs over and over, and each waits while it is looked at. */
struct obstacles obstacles_of_file(const char *path)
{
	static struct remembered {
		struct stat st;
		struct obstacles found;
	} files[FILES_REMEMBERED];
	struct stat st;

	if (stat(path, &st) < 0)
		return (struct obstacles){ 0 };

	struct remembered *file = &files[st.st_ino % FILES_REMEMBERED];
	if (file->st.st_ino == st.st_ino && file->st.st_dev == st.st_dev &&
	    file->st.st_size == st.st_size &&
	    !memcmp(&file->st.st_ctim, &st.st_ctim, sizeof(st.st_ctim)))
		return file->found;
	*file = (struct remembered){ st, find_privileges(path, &st) };

	int fd = open_regular_file(path);
	if (fd >= 0) {
		struct str elf = elf_view_map(fd);

		file->found.has_leak_checker = has_leak_checker(elf);
		/* Sanitizers define a function of that name, which says nothing about the program.
		 */
		file->found.uses_ptrace = elf_view_imports(elf, "ptrace");
		elf_view_unmap(elf);
		close(fd);
	}
	return file->found;
}

static struct str variable(struct str environment, struct str name_and_sign)
{
	while (environment.len) {
		struct str entry = str_split(&environment, '\0');

		if (str_cut_prefix(&entry, name_and_sign))
			return entry;
	}
	return STR("");
}

/* The last setting counts. */
static bool detects_leaks(struct str options, bool otherwise)
{
	const struct str key = STR("detect_leaks=");

	for (const char *at; (at = str_find(options, key));) {
		options = str_between(at + key.len, str_end(options));
		otherwise = !options.len || !strchr("0nf", options.ptr[0]);
	}
	return otherwise;
}

/* LeakSanitizer alone does not read ASAN_OPTIONS, so that cannot be relied on to turn it off. */
static struct obstacles in_environment(struct obstacles found, uint32_t pid)
{
	struct buf text = procfs_read("/proc/%" PRIu32 "/environ", pid);

	found.has_leak_checker |= names_leak_runtime(variable(buf_str(&text), STR("LD_PRELOAD=")));
	found.has_leak_checker &=
		detects_leaks(variable(buf_str(&text), STR("LSAN_OPTIONS=")), true);
	buf_deinit(&text);
	return found;
}

struct obstacles obstacles_of_process(uint32_t pid)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/exe", pid);
	return in_environment(obstacles_of_file(path), pid);
}

struct obstacles obstacles_of_command(const char *name)
{
	char *path = command_find(name);
	struct obstacles found = obstacles_of_file(path ? path : "");
	free(path);
	return in_environment(found, (uint32_t)getpid());
}

bool obstacles_describe(struct obstacles obstacles, const char *name, struct buf *line)
{
	const char *privilege = obstacles.is_setuid          ? "is setuid"
				: obstacles.is_setgid        ? "is setgid"
				: obstacles.has_capabilities ? "has file capabilities"
							     : NULL;

	if (privilege)
		buf_printf(
			line,
			"%s %s, which the kernel ignores in a traced program, so it runs without those privileges; run prec as root to keep them",
			name, privilege);
	else if (obstacles.has_leak_checker)
		buf_printf(
			line,
			"%s has LeakSanitizer, which aborts if it is traced, so prec watches its system calls and lets go of it when a leak check starts; LSAN_OPTIONS=detect_leaks=0 spares that cost",
			name);
	else if (obstacles.uses_ptrace)
		buf_printf(
			line,
			"%s can use ptrace itself, and a process has only one tracer, so the programs that it starts are not sampled; run prec on those directly",
			name);
	return privilege || obstacles.has_leak_checker || obstacles.uses_ptrace;
}
