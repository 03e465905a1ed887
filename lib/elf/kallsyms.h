/* The kernel's symbols, from text in the format of /proc/kallsyms. */
#pragma once

#include "lib/elf/symtab.h"

/* Adds the functions and finishes the table. It stays empty if the kernel hides its addresses. */
void kallsyms_add(struct symtab *tab, struct str text);

/* The address of any symbol in the text, or 0. */
uint64_t kallsyms_address(struct str text, const char *name);

bool kallsyms_has_addresses(struct str text);
