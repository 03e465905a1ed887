/* The symbolic machine on which each CPU's execute() runs an instruction. */
#pragma once

#include "lib/base/vec.h"
#include "record/arch/arch.h"

#define FLOW_REGS 32
#define FLOW_STORES_MAX 40
/* As ARM numbers conditions, where the lowest bit negates one. */
#define FLOW_ALWAYS 14

/* Registers and memory stand for what they held where the run began. */
struct value {
	enum {
		VALUE_UNKNOWN,
		VALUE_SPOILT,   /* the link register, after a call */
		VALUE_NUMBER,   /* offset */
		VALUE_REGISTER, /* reg + offset */
		VALUE_LOADED,   /* the word at reg + offset */
	} kind : 8;
	uint8_t reg;
	int32_t offset;
};

#define UNKNOWN_VALUE ((struct value){ VALUE_UNKNOWN, 0, 0 })

struct flow_path {
	size_t at; /* in the code around the address */
	unsigned form;
	uint8_t if_then; /* Thumb's IT state */
	struct value regs[FLOW_REGS];

	/* Not for execute(). */
	uint8_t assumed; /* a condition */
	bool made_system_call, is_lost;
	bool is_past_sample;    /* with no call since */
	uint32_t reloaded_regs; /* whose first values came back from the stack */
	uint8_t store_count;
	struct {
		struct value addr, value;
	} stores[FLOW_STORES_MAX];
};

struct flow {
	const struct arch *arch;
	const struct code_view *code;
	struct flow_path path;
	/* Not for execute(). */
	VEC(struct flow_path) forks;
};

struct flow_step {
	enum {
		FLOW_STOP, /* a trap, or no instruction */
		FLOW_NEXT,
		FLOW_JUMP,
		FLOW_CALL,
		FLOW_SYSTEM_CALL,
		FLOW_RETURN,    /* to what the link register holds */
		FLOW_TAIL_CALL, /* a jump through a register, of a kind that switches do not use */
		FLOW_TABLE_JUMP,
	} kind;
	int64_t distance; /* to the next instruction, or a jump's target */
};

/* Another path goes on at that distance from this instruction, with the values as they are now. */
void flow_fork(struct flow *flow, int64_t distance);

/* Whether this path runs an instruction with that condition. Call it before changing anything. */
bool flow_assume(struct flow *flow, unsigned condition);

struct value value_number(int64_t number);
struct value value_plus(struct value value, int64_t addend);
struct value value_sum(struct value a, struct value b, bool subtracts);

/* Of whole words. */
struct value flow_load(struct flow *flow, struct value addr);
void flow_store(struct flow *flow, struct value addr, struct value value);

static inline int64_t sign_extend(uint64_t bits, unsigned width)
{
	return (int64_t)(bits << (64 - width)) >> (64 - width);
}
