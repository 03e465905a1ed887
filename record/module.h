/* The binaries, and other executable memory, that the sampled processes have mapped. */
#pragma once

#include "lib/intmap.h"
#include "lib/strtab.h"
#include "lib/symbols/debug_file.h"
#include "lib/symbols/symtab.h"
#include "record/arch.h"
#include "record/event.h"

enum module_kind {
	MODULE_ELF,
	MODULE_UNREADABLE, /* a file that is gone, has changed or is not ELF */
	MODULE_ANONYMOUS,  /* generated code */
	MODULE_KERNEL,
	MODULE_UNMAPPED, /* stands for every address outside the known mappings */
};

struct module {
	/* Fixed from the start, so any thread may read these. */
	enum module_kind kind;
	uint32_t index;
	char *path;
	const char *problem; /* why it is MODULE_UNREADABLE */

	/* For the thread that names frames. libelf's handles cannot be shared. */
	Elf *naming_elf;

	/* For the thread that unwinds. */
	Elf *elf;
	const struct arch *arch; /* NULL if its stacks cannot be unwound */
	struct cfi *cfi;
	struct symtab *function_starts;
	struct intmap sites;

	/* Private: the bytes behind each handle, where there is no file. */
	char *images[2];
};

struct modules {
	VEC(struct module *) all;
	struct module *kernel, *unmapped;
	/* Private: what tells modules apart, in the order of all. */
	struct strtab keys;
};

void modules_init(struct modules *modules);
void modules_deinit(struct modules *modules);

/* Finds the module behind a mapping. A new one is opened at once, before its file can go away. */
struct module *modules_get(struct modules *modules, uint32_t pid, const struct map_event *map);

/* What to subtract from an address in the mapping to get the module's own address. */
uint64_t module_bias(const struct module *module, const struct map_event *map);
