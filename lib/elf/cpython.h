/* Tells a program or library that holds CPython. */
#pragma once

#include "lib/elf/elf_view.h"

/* A program that is linked with the interpreter may export nothing. */
static inline bool cpython_symbol(struct str file, const char *name, struct elf_symbol *ret)
{
	return elf_view_export(file, name, ret) ||
	       (elf_view_section(file, ".PyRuntime").len && elf_view_symbol(file, name, ret));
}

/* The function that evaluates bytecode. Before 3.6 it had the second name. */
static inline bool cpython_find_loop(struct str file, struct elf_symbol *ret)
{
	return (elf_view_section(file, ".PyRuntime").len ||
		str_find(elf_view_section(file, ".dynstr"), STR("PyEval_EvalFrame"))) &&
	       (cpython_symbol(file, "_PyEval_EvalFrameDefault", ret) ||
		cpython_symbol(file, "PyEval_EvalFrameEx", ret));
}
