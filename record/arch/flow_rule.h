/*
 * Finds a frame where no table describes it, on CPUs that call through a link register. It runs
 * the code on symbolic values: from the function's start to the address, or from there to a return.
 */
#pragma once

#include "record/arch/arch.h"

/* RULE_NONE unless all the paths that it follows agree. */
struct rule flow_rule(const struct arch *arch, const struct code_view *code);

/* Whether a path leads to the address from a program's entry point. */
bool flow_starts_program(const struct arch *arch, const struct code_view *code, size_t entry);
