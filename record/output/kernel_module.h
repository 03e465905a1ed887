/* Names in one loadable module of a recorded kernel. */
#pragma once

#include "lib/elf/symtab.h"
#include "lib/symbols/debug_file.h"
#include "record/archive/archive.h"
#include "record/process/module.h"

struct kernel_module;

/*
 * Takes the names from kallsyms if that lists the module as it was loaded, and otherwise from its
 * .ko file. Reports a module that has neither. The arguments must outlive it.
 */
struct kernel_module *kernel_module_create(const struct module *module,
					   const struct symtab *kallsyms, bool is_same_boot,
					   const struct debug_search *search);
void kernel_module_destroy(struct kernel_module *self);

/* "[name]", as kallsyms spells it. */
const char *kernel_module_label(const struct kernel_module *self);

/* offset is from the module's start. *within gets the offset from the function's. */
bool kernel_module_lookup(const struct kernel_module *self, uint64_t offset,
			  struct symbol_match *ret, uint64_t *within);

/* Adds its .ko file, unpacked, if the names came from that. */
void kernel_module_archive(const struct kernel_module *self, struct archive *archive);
