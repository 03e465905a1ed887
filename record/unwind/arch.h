/* What unwinding needs to know about a CPU. Registers go by their DWARF numbers. */
#pragma once

#include "record/unwind/rule.h"
#include "record/unwind/snapshot.h"

/* The code around an address that has no call-frame information. */
struct code_view {
	struct str before; /* from the function's start if that is known, else a few bytes */
	struct str after;  /* from the address on */
	bool start_is_known;
	bool is_return_addr;
	bool in_plt;
};

#define SYSTEM_CALL_ARGS 6

/* A place in a function that keeps a frame pointer. */
struct frame_query {
	struct str code; /* all that lies around it */
	size_t at;
	/* Whether call-frame information has that pointer set at an offset; NULL if there is none.
	 */
	bool (*has_frame_at)(void *context, size_t at);
	void *context;
};

struct system_call {
	long number; /* negative if the thread is in none, or in one of another word size */
	uint64_t args[SYSTEM_CALL_ARGS];
	int64_t result;
};

/* What ptrace shows of a thread. */
struct stopped_thread {
	struct registers regs;
	bool is_32_bit;
	uint64_t thread_pointer; /* 0 if unknown */
	struct system_call call;
};

struct arch {
	const char *name;
	uint16_t elf_machine;
	uint8_t reg_count;
	uint8_t pc_reg, sp_reg, fp_reg;
	uint8_t ra_reg;        /* holds the return address after a step */
	uint64_t callee_saved; /* a bit for each register */
	/* The registers to ask of perf, and the DWARF number for each of perf's. */
	uint64_t perf_reg_mask;
	const uint8_t *reg_of_perf_reg;

	/* Whether code that ends so ends with a call, and with a system call of what length. */
	bool (*ends_with_call)(struct str code);
	size_t (*system_call_len)(struct str code);
	/* What the instructions suggest, which may be RULE_NONE. */
	struct rule (*guess_rule)(const struct code_view *code);
	/* How far the frame pointer is above the stack pointer; -1 unless the code fixes that. */
	int64_t (*frame_depth)(const struct frame_query *query);
	uint8_t system_call_regs[SYSTEM_CALL_ARGS];

	/* For the ptrace sampler, on the register set NT_PRSTATUS. False if its size is strange. */
	bool (*read_thread)(struct str register_set, struct stopped_thread *ret);
	/* Changes it so that the call starts again; or fails with EINTR, if it may and a handler
	 * runs. */
	void (*repeat_call)(uint64_t *register_set, bool may_fail);
	/* Sets the call's number, arguments and result. NULL where a stop does not show them all.
	 */
	void (*write_call)(uint64_t *register_set, const struct system_call *call);
};

extern const struct arch arch_x86_64;

/* NULL if stacks of that ELF machine, or of this one, cannot be unwound. */
const struct arch *arch_for_machine(uint16_t elf_machine);
const struct arch *arch_native(void);

/* The ELF machine for a name as uname -m gives it, or 0. */
uint16_t arch_machine_named(struct str name);

/* Whether a system of the first ELF machine runs programs of the second. */
bool arch_runs_machine(uint16_t system, uint16_t program);
