/* The DWARF expressions that call-frame rules use. */
#pragma once

#include <elfutils/libdw.h>

#include "lib/base/arena.h"
#include "record/model/snapshot.h"

struct expression;

/* The copy lasts as long as the arena. */
const struct expression *expression_copy(struct arena *arena, const Dwarf_Op *ops, size_t count);

/*
 * The same from a table's bytes; NULL if there are none or they are damaged. That for a register
 * starts with the CFA on its stack.
 */
const struct expression *expression_parse(struct arena *arena, struct cursor cur,
					  bool is_for_register, bool gives_value);

/* Whether it gives a register's value, and not the address where that was saved. */
bool expression_gives_value(const struct expression *expression);

/* False if it needs a register or memory that is not at hand, or is not a valid expression. */
bool expression_evaluate(const struct expression *expression, const struct registers *regs,
			 struct stack_copy *stack, uint64_t cfa, uint64_t *ret);
