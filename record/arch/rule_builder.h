/* A rule being made, before its lists have a size. */
#pragma once

#include "lib/base/arena.h"
#include "record/arch/rule.h"

/* Each register may be given once. */
struct rule_builder {
	struct rule rule;
	struct saved_register saved[REGS_MAX];
	struct computed_register computed[REGS_MAX];
};

static inline void rule_builder_saved(struct rule_builder *builder, unsigned reg,
				      int32_t cfa_offset)
{
	builder->saved[builder->rule.saved_count++] =
		(struct saved_register){ (uint8_t)reg, cfa_offset };
}

static inline void rule_builder_computed(struct rule_builder *builder, unsigned reg,
					 const struct expression *expression)
{
	builder->computed[builder->rule.computed_count++] =
		(struct computed_register){ (uint8_t)reg, NO_REG, expression };
}

/* The caller's register is in another of the callee's, or with NO_REG is lost. */
static inline void rule_builder_moved(struct rule_builder *builder, unsigned reg, unsigned source)
{
	builder->computed[builder->rule.computed_count++] =
		(struct computed_register){ (uint8_t)reg, (uint8_t)source, NULL };
}

/* Registers from the first on, which a signal's context holds one after another. */
static inline void rule_builder_saved_run(struct rule_builder *builder, unsigned count,
					  int32_t cfa_offset, int32_t stride)
{
	for (unsigned reg = 0; reg < count; reg++)
		rule_builder_saved(builder, reg, cfa_offset + (int32_t)reg * stride);
}

static inline struct rule rule_builder_finish(const struct rule_builder *builder,
					      struct arena *arena)
{
	struct rule rule = builder->rule;

	rule.saved = arena_copy(arena, builder->saved, rule.saved_count * sizeof(*rule.saved));
	rule.computed =
		arena_copy(arena, builder->computed, rule.computed_count * sizeof(*rule.computed));
	return rule;
}
