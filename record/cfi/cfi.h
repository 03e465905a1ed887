/* Rules from a binary's call-frame information. */
#pragma once

#include "lib/base/arena.h"
#include "lib/symbols/debug_file.h"
#include "lib/symbols/frame_table.h"
#include "record/arch/arch.h"

struct cfi;

/* The arguments must outlive it. It may spoil the handle for reading other DWARF. */
struct cfi *cfi_create(Elf *elf, const char *path, struct debug_search search,
		       const struct arch *arch);
void cfi_destroy(struct cfi *cfi);

/* RULE_NONE if nothing covers addr. What the rule points to goes in the arena. */
struct rule cfi_rule(struct cfi *cfi, uint64_t addr, struct arena *arena);
