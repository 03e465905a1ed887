/* Rules from .ARM.exidx, which describes a frame only between its prologue and its epilogue. */
#pragma once

#include "lib/symbols/elf_file.h"
#include "record/arch/rule_builder.h"

/* RULE_NONE if nothing covers addr, or its entry says that it cannot be unwound. */
struct rule exidx_rule(Elf *elf, uint64_t addr, struct arena *arena);

/* The same from an entry's instructions, a byte each. */
struct rule exidx_run(struct str instructions, struct arena *arena);
