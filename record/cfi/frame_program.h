/*
 * Runs DWARF's call-frame instructions, in fixed memory. libdw 0.188 does so for no MIPS file, and
 * takes memory for every register up to the highest named: gigabytes, for one damaged byte.
 */
#pragma once

#include "lib/symbols/frame_table.h"
#include "record/arch/arch.h"

/* RULE_NONE if nothing covers addr. What the rule points to goes in the arena. */
struct rule frame_program_rule(struct frame_table *table, const struct arch *arch, uint64_t addr,
			       struct arena *arena);
