/* The binaries, and other executable memory, that the sampled processes have mapped. */
#pragma once

#include "lib/base/intmap.h"
#include "lib/base/strtab.h"
#include "lib/symbols/symbolizer.h"
#include "record/arch/arch.h"
#include "record/os/mapped_file.h"

enum module_kind {
	MODULE_FILE, /* the vDSO too */
	MODULE_ANONYMOUS,
	MODULE_KERNEL,
	MODULE_KERNEL_MODULE,
	MODULE_UNMAPPED, /* stands for every address outside the known mappings */
};

struct module {
	/* Fixed before its first site exists, so any thread may read these. */
	enum module_kind kind;
	uint32_t index;
	char *path; /* as recorded */
	struct file_identity identity;
	uint64_t code_offset; /* where in the file its first mapping starts */
	uint64_t load_addr;   /* of a kernel module or the vDSO; 0 if unknown */
	char *found_path;     /* the file that was opened, or refused; NULL if none */
	enum module_problem problem;
	bool is_from_memory;
	/* What has no unwind tables here is a JIT compiler's work, and keeps frame pointers. */
	bool holds_generated_code;
	/* A debug file that only a live process could find, held open, and a path to it; or NULL.
	 */
	int debug_fd;
	char *debug_path;
	/* Of a file that is mapped and not copied, when it was opened. */
	uint64_t mapped_inode, mapped_change_ns;

	/* For the thread that names frames. libelf's handles cannot be shared. */
	Elf *naming_elf; /* a debug file, if there is no elf */

	/* For the thread that unwinds. */
	bool was_searched_for;
	Elf *elf;
	const struct arch *arch; /* NULL if its stacks cannot be unwound */
	uint8_t code_form;
	struct cfi *cfi;
	const struct runtime *runtime; /* which has rules for its code; or NULL */
	void *runtime_table; /* for that runtime: one block from malloc, freed with the file */
	struct symbolizer *functions; /* for code with no call-frame information */
	struct intmap sites;
	uint64_t copy_size;              /* if the handles are on file_guard_copy()'s copy */
	uint32_t mapped_round, closings; /* for idle_modules.c */
	bool may_be_unmounted;
	uint64_t mapped_ns; /* when idle_modules.c last found it mapped */

	/* The bytes behind each handle, where there is no file. */
	char *images[2];
};

struct modules {
	VEC(struct module *) all;
	struct module *kernel, *anonymous, *unmapped;
	/* Private: what tells modules apart, in the order of all. */
	struct strtab keys;
};

void modules_init(struct modules *modules);
void modules_deinit(struct modules *modules);

/* Finds or adds the module behind a mapping. It does not open it. */
struct module *modules_get(struct modules *modules, const struct map_event *map);

/* Finds or adds a second module for the same file. It does not open it. */
struct module *modules_get_successor(struct modules *modules, const struct module *module);

void module_close_files(struct module *module);

/* Frees all that came from its file, and leaves it to be searched for again. */
void module_release(struct module *module);

/* The file's name in a mapping's path, if it looks like a program's and not a library's; or empty.
 */
struct str module_program_name(struct str path);

/* Whether its file is open, and is one that exec takes and dlopen() does not. */
bool module_is_program(const struct module *module);

/* Whether it is generated code, though it has a path. A live module must have been opened. */
bool module_is_memory_file(const struct module *module);

static inline const char *module_file_path(const struct module *module)
{
	return module->found_path ? module->found_path : module->path;
}

static inline bool module_is_in_kernel(const struct module *module)
{
	return module->kind == MODULE_KERNEL || module->kind == MODULE_KERNEL_MODULE;
}
