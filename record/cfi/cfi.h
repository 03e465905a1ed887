/* Rules from a binary's call-frame information. */
#pragma once

#include "lib/base/arena.h"
#include "lib/symbols/debug_file.h"
#include "record/arch/arch.h"
#include "record/cfi/frame_table.h"

struct cfi;

/* The file's .eh_frame, which may be empty. The file must outlive it. */
struct frame_table cfi_find_eh_frame(Elf *elf);

/* The arguments must outlive it. It may spoil the handle for reading other DWARF. */
struct cfi *cfi_create(Elf *elf, const char *path, struct debug_search search,
		       const struct arch *arch);
void cfi_destroy(struct cfi *cfi);

/* RULE_NONE if nothing covers addr. What the rule points to goes in the arena. */
struct rule cfi_rule(struct cfi *cfi, uint64_t addr, struct arena *arena);
