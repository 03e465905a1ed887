/* A rule being made, before its lists have a size. */
#pragma once

#include "lib/base/arena.h"
#include "record/arch/rule.h"

/* Each register may be given once. */
struct draft {
	struct rule rule;
	struct saved_register saved[REGS_MAX];
	struct computed_register computed[REGS_MAX];
};

static inline void draft_saved(struct draft *draft, unsigned reg, int32_t cfa_offset)
{
	draft->saved[draft->rule.saved_count++] =
		(struct saved_register){ (uint8_t)reg, cfa_offset };
}

static inline void draft_computed(struct draft *draft, unsigned reg,
				  const struct expression *expression)
{
	draft->computed[draft->rule.computed_count++] =
		(struct computed_register){ (uint8_t)reg, NO_REG, expression };
}

/* The caller's register is in another of the callee's, or with NO_REG is lost. */
static inline void draft_moved(struct draft *draft, unsigned reg, unsigned source)
{
	draft->computed[draft->rule.computed_count++] =
		(struct computed_register){ (uint8_t)reg, (uint8_t)source, NULL };
}

/* Registers from the first on, which a signal's context holds one after another. */
static inline void draft_saved_run(struct draft *draft, unsigned count, int32_t cfa_offset,
				   int32_t stride)
{
	for (unsigned reg = 0; reg < count; reg++)
		draft_saved(draft, reg, cfa_offset + (int32_t)reg * stride);
}

static inline struct rule draft_finish(const struct draft *draft, struct arena *arena)
{
	struct rule rule = draft->rule;

	rule.saved = arena_copy(arena, draft->saved, rule.saved_count * sizeof(*rule.saved));
	rule.computed =
		arena_copy(arena, draft->computed, rule.computed_count * sizeof(*rule.computed));
	return rule;
}
