/* Fills a symbol table from ELF files, which must outlive it. */
#pragma once

#include "lib/symbols/elf_file.h"
#include "lib/symbols/symtab.h"

/* Adds the functions in .symtab and .dynsym. Returns whether there was a .symtab. */
bool elf_symbols_add(struct symtab *tab, Elf *elf);

/* Adds "name@plt" for each PLT stub, to a finished table, and finishes it again. */
void elf_symbols_add_plt(struct symtab *tab, Elf *elf);

/*
 * Where a function is nothing but a jump to unnamed code, gives that code its name, in a finished
 * table. The vDSO is built so, and ships with only its exported names.
 */
void elf_symbols_add_jump_targets(struct symtab *tab, Elf *elf);
