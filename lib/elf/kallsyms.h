/* The kernel's symbols, from text in the format of /proc/kallsyms. */
#pragma once

#include "lib/elf/symtab.h"

/* Adds the functions and finishes the table. It stays empty if the kernel hides its addresses. */
void kallsyms_add(struct symtab *tab, struct str text);

/* The address of any symbol in the text, or 0. */
uint64_t kallsyms_address(struct str text, const char *name);

bool kallsyms_has_addresses(struct str text);

/* The lines up to that of _etext; or nothing, unless they have addresses and are in order. */
struct str kallsyms_own_code(struct str text);

/*
 * For such lines: replaces the table's symbols with the few that lie just before an address, which
 * is much quicker than adding them all. False if the address is outside the lines.
 */
bool kallsyms_add_near(struct symtab *tab, struct str own_code, uint64_t addr);
