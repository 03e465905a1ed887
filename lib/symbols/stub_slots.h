/* The PLT stubs of other CPUs than x86-64. */
#pragma once

#include "lib/symbols/elf_file.h"

/* The step at which stubs are searched for; 0 if those of that ELF machine are not decoded. */
size_t stub_alignment(uint16_t machine);

/* The slot that a stub at addr jumps through. On i386 it may be relative to .got.plt. */
bool stub_slot(const GElf_Ehdr *header, struct str code, uint64_t addr, uint64_t got_addr,
	       uint64_t *ret);
