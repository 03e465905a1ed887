#include "record/samplers/heap/program.h"

#include <elf.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "lib/elf/elf_view.h"
#include "lib/io/fd.h"

static bool gains_privileges(const char *path)
{
	const mode_t setgid = S_ISGID | S_IXGRP;
	struct statvfs mount;
	struct stat st;

	return stat(path, &st) == 0 && statvfs(path, &mount) == 0 && !(mount.f_flag & ST_NOSUID) &&
	       (((st.st_mode & S_ISUID) && st.st_uid != getuid()) ||
		((st.st_mode & setgid) == setgid && st.st_gid != getgid()) ||
		(getuid() && getxattr(path, "security.capability", NULL, 0) > 0));
}

/* In a stripped program, only the resident size gives it away. */
static bool has_allocator_beside_malloc(struct str elf)
{
	struct str names = elf_view_section(elf, ".strtab");

	return str_find(names, STR("_rjem_malloc")) || str_find(names, STR("_mi_heap_main"));
}

static const char *obstacle_in(struct str elf, enum heap_visibility *ret)
{
	struct str loader = elf_view_interpreter(elf);
	bool is_go = elf_view_section(elf, ".go.buildinfo").len;

	*ret = HEAP_UNSEEN;
	if (is_go) {
		*ret = loader.len ? HEAP_SEEN_IN_PART : HEAP_UNSEEN;
		return "is a Go program, and only its C code would use malloc; for Go's own heap, give a profile from runtime/pprof to pcollapse";
	}
	/* The loader itself can be run as a command, and has a symbol of this name. */
	if (!loader.len && !elf_view_defines(elf, "_r_debug"))
		return "is linked statically, so no library can be loaded into it; link it dynamically";
	if ((elf.ptr[EI_CLASS] == ELFCLASS64) != (sizeof(void *) == 8) ||
	    str_find(loader, STR("ld-musl")))
		return "is for another word size or C library than prec; build it as prec was built";
	if (str_find(elf_view_section(elf, ".dynstr"), STR("san.so")) &&
	    (elf_view_imports(elf, "__asan_init") || elf_view_imports(elf, "__tsan_init")))
		return "has a sanitizer, which must be the first to take over malloc; build it without one";
	if (elf_view_defines(elf, "malloc"))
		return "has an allocator of its own, which a library cannot take over; build it with libc's, or link the allocator dynamically";
	*ret = HEAP_SEEN_IN_PART;
	if (has_allocator_beside_malloc(elf))
		return "has a jemalloc or mimalloc of its own beside malloc, as with Rust's #[global_allocator]; build it with the default allocator";
	*ret = HEAP_SEEN;
	return NULL;
}

enum heap_visibility heap_program_check(const char *path, const char *name, struct error *reason)
{
	int fd = open_regular_file(path);
	struct str elf = fd < 0 ? STR("") : elf_view_map(fd);
	enum heap_visibility visibility = HEAP_SEEN;
	const char *obstacle = elf_view_is_elf(elf) ? obstacle_in(elf, &visibility) : NULL;

	if (!str_starts_with(elf, STR("#!")) && gains_privileges(path)) {
		visibility = HEAP_UNSEEN;
		obstacle =
			"is setuid, setgid or has capabilities, so no library can be loaded into it; run a plain copy of it";
	}
	if (obstacle)
		error_format(reason, "%s %s", name, obstacle);
	elf_view_unmap(elf);
	if (fd >= 0)
		close(fd);
	return visibility;
}
