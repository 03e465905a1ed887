/* A thread's registers and a copy of its stack: all that unwinding may look at. */
#pragma once

#include "lib/base/cursor.h"

#define REGS_MAX 33
#define NO_REG UINT8_MAX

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
	bool is_32_bit;
	bool swap; /* it is in the other byte order */
};

static inline bool stack_word_at(const struct stack_copy *stack, struct str bytes, uint64_t offset,
				 uint64_t *ret)
{
	if (offset >= bytes.len)
		return false;
	if (__builtin_expect(stack->is_32_bit | stack->swap, false)) {
		struct cursor cur = { str_skip(bytes, offset), stack->swap, false };

		*ret = cursor_word(&cur, stack->is_32_bit ? sizeof(uint32_t) : sizeof(uint64_t));
		return !cur.failed;
	}
	if (bytes.len - offset < sizeof(*ret))
		return false;
	memcpy(ret, bytes.ptr + offset, sizeof(*ret));
	return true;
}

static inline bool stack_read(struct stack_copy *stack, uint64_t addr, uint64_t *ret)
{
	if (stack_word_at(stack, stack->bytes, addr - stack->start_addr, ret) ||
	    stack_word_at(stack, stack->other_bytes, addr - stack->other_addr, ret))
		return true;
	if (addr >= stack->start_addr && !stack->missed_addr)
		stack->missed_addr = addr;
	return false;
}

/* If the stack pointer is in the other stack, leaves the first one for good, and returns true. */
static inline bool stack_switch(struct stack_copy *stack, uint64_t sp)
{
	if (sp - stack->other_addr >= stack->other_bytes.len)
		return false;
	stack->start_addr = stack->other_addr;
	stack->bytes = stack->other_bytes;
	stack->other_addr = stack->other_bytes.len = stack->missed_addr = 0;
	return true;
}
