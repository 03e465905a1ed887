/* A thread's registers and a copy of its stack: all that unwinding may look at. */
#pragma once

#include "lib/str.h"

#define REGS_MAX 33

struct registers {
	uint64_t values[REGS_MAX];
	uint64_t known; /* a bit for each */
};

static inline bool registers_has(const struct registers *regs, unsigned reg)
{
	return reg < REGS_MAX && (regs->known >> reg & 1);
}

static inline void registers_set(struct registers *regs, unsigned reg, uint64_t value)
{
	regs->values[reg] = value;
	regs->known |= (uint64_t)1 << reg;
}

static inline void registers_forget(struct registers *regs, unsigned reg)
{
	regs->known &= ~((uint64_t)1 << reg);
}

struct stack_copy {
	uint64_t start_addr;
	struct str bytes;
	/* Of a stack that the walk may come to. Often empty. */
	uint64_t other_addr;
	struct str other_bytes;
	/* The address of the first read that went past the copy's end, or 0. */
	uint64_t missed_addr;
};

static inline bool stack_read(struct stack_copy *stack, uint64_t addr, uint64_t *ret)
{
	uint64_t offset = addr - stack->start_addr;

	if (offset < stack->bytes.len && stack->bytes.len - offset >= sizeof(*ret)) {
		memcpy(ret, stack->bytes.ptr + offset, sizeof(*ret));
		return true;
	}
	offset = addr - stack->other_addr;
	if (offset < stack->other_bytes.len && stack->other_bytes.len - offset >= sizeof(*ret)) {
		memcpy(ret, stack->other_bytes.ptr + offset, sizeof(*ret));
		return true;
	}
	if (addr >= stack->start_addr && !stack->missed_addr)
		stack->missed_addr = addr;
	return false;
}

/* If the stack pointer is in the other stack, leaves the first one for good, and returns true. */
static inline bool stack_switch(struct stack_copy *stack, uint64_t sp)
{
	if (sp - stack->other_addr >= stack->other_bytes.len)
		return false;
	*stack =
		(struct stack_copy){ .start_addr = stack->other_addr, .bytes = stack->other_bytes };
	return true;
}
