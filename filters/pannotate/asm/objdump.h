/* Runs GNU's objdump or LLVM's, and reads what it prints. */
#pragma once

#include "filters/pannotate/asm/code.h"
#include "lib/base/error.h"
#include "lib/symbols/elf_file.h"

/* Fills the pieces. If program is NULL, it tries objdump, and then llvm-objdump. */
int objdump_disassemble(const char *program, Elf *binary, const code_list *pieces,
			struct error *err);

/* Fills the pieces from what objdump prints for their excerpt. Returns how many instructions it
 * found. */
size_t objdump_parse(struct str text, const code_list *pieces);
