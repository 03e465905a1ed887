/*
 * Finds the very file that a live process has mapped, though it be in another mount namespace,
 * deleted or replaced. It needs no libelf.
 */
#pragma once

#include "record/model/event.h"

#define VDSO_PATH "[vdso]"
#define ANONYMOUS_PATH "//anon"

/* Why a file cannot be used. Where several were tried, the one listed last here is told. */
enum module_problem {
	PROBLEM_NONE,
	PROBLEM_MISSING,
	PROBLEM_NOT_ELF,
	PROBLEM_FORBIDDEN,
	PROBLEM_OTHER_MACHINE,
	PROBLEM_OTHER_FILE, /* another inode, and no build id to tell more */
	PROBLEM_OTHER_BUILD,
};

struct mapped_file {
	int fd;     /* -1 if there is a problem */
	char *path; /* by which it was opened, or refused; NULL if by none */
	enum module_problem problem;
	/* It was rebuilt from the process's memory: code, unwind tables and exported names. */
	bool is_from_memory;
	/* Its debug file, if that lies where only the process would find it; otherwise -1. */
	int debug_fd;
};

/* Call it at once, before the process can end. The caller owns the path and the descriptors. */
struct mapped_file mapped_file_open(uint32_t pid, const struct map_event *map);
void mapped_file_close(struct mapped_file *file);

/* A mapping's path without the " (deleted)" that the kernel may have added. */
static inline struct str mapped_path_plain(struct str path)
{
	str_cut_suffix(&path, STR(" (deleted)"));
	return path;
}

/* Whether a mapping's path is that of no file, as for a JIT compiler's code and the vDSO. */
bool mapped_path_is_anonymous(struct str path);

/* Whether it is that of memory into which a program can have written code. */
bool mapped_path_holds_generated_code(struct str path);

/*
 * Whether to seek a file again when it is next mapped: the first process to map it may have ended
 * before it could be asked. JIT compilers map their memory thousands of times, and are not asked.
 */
static inline bool mapped_file_may_turn_up(enum module_problem problem, struct str path)
{
	return problem && problem != PROBLEM_NOT_ELF && !mapped_path_holds_generated_code(path);
}

/* Whether fd has the identity's inode, and is no later file that was given its number. */
bool mapped_file_has_inode(int fd, const struct file_identity *identity);

/* What errno means after open_regular_file(). */
enum module_problem mapped_file_problem_of(int cause);
