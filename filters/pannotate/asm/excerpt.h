/*
 * An ELF file that holds only some functions of a binary. objdump takes seconds to read the symbols
 * and debug files of a large binary, and needs section headers, which boards' files often lack.
 */
#pragma once

#include "filters/pannotate/asm/code.h"
#include "lib/base/error.h"
#include "lib/symbols/elf_file.h"

/* A piece's section is named this and its index. */
#define EXCERPT_SECTION ".text."
/* A symbol is named this and its address in hex, so that objdump's "<f1a0+0x8>" gives an address.
 */
#define EXCERPT_SYMBOL "f"

/* Adds the file's bytes. */
int excerpt_add(struct buf *bytes, Elf *binary, const code_list *pieces, struct error *err);
