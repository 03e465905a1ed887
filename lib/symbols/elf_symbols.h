/* Fills a symbol table from ELF files, which must outlive it. */
#pragma once

#include "lib/elf/symtab.h"
#include "lib/symbols/elf_file.h"

/* Adds the functions in .symtab and .dynsym. Returns whether there was a .symtab. */
bool elf_symbols_add(struct symtab *tab, Elf *elf);

/* Adds the variables, and finishes. */
void elf_symbols_add_objects(struct symtab *tab, Elf *elf);

/* For an object file, such as a kernel module: adds .text's functions, by offset, and finishes. */
void elf_symbols_add_text_section(struct symtab *tab, Elf *elf);

/* The address of any symbol in .symtab, or 0. */
uint64_t elf_symbols_address(Elf *elf, const char *name);

/* Adds "name@plt" for each PLT stub, and finishes. functions names those of static programs. */
void elf_symbols_add_plt(struct symtab *tab, Elf *elf, const struct symtab *functions);

/*
 * Where a function is nothing but a jump to unnamed code, gives that code its name, in a finished
 * table. The vDSO is built so, and ships with only its exported names.
 */
void elf_symbols_add_jump_targets(struct symtab *tab, Elf *elf);
