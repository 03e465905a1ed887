/* What unwinding needs to know about a CPU. Registers go by their DWARF numbers. */
#pragma once

#include "lib/base/arena.h"
#include "lib/base/host.h"
#include "record/arch/rule.h"
#include "record/model/snapshot.h"

/* How instructions are encoded. */
enum code_form {
	CODE_BIG_ENDIAN = 1,
	CODE_THUMB = 2,
	CODE_UNREADABLE = 4, /* in a way that is not decoded here */
};

/* These give 0 for what is not all within the code. */
static inline struct cursor code_cursor(struct str code, size_t at, unsigned form)
{
	struct cursor cur = { code, (form & CODE_BIG_ENDIAN) != HOST_IS_BIG_ENDIAN, false };

	cursor_bytes(&cur, at);
	return cur;
}

static inline uint32_t code_word(struct str code, size_t at, unsigned form)
{
	struct cursor cur = code_cursor(code, at, form);

	return cursor_u32(&cur);
}

static inline uint16_t code_half(struct str code, size_t at, unsigned form)
{
	struct cursor cur = code_cursor(code, at, form);

	return cursor_u16(&cur);
}

/* The code around an address that has no call-frame information. */
struct code_view {
	struct str before; /* from the function's start if that is known, else a few bytes */
	struct str after;  /* from the address on */
	bool start_is_known;
	bool is_return_addr;
	bool in_plt;

	/* Only CPUs with a link register need the rest. */
	struct str around; /* all that can be read, with the address that far in */
	size_t at;
	uint64_t addr;
	unsigned form;
	bool is_generated;
	struct arena *arena; /* for what a rule points to */
};

#define SYSTEM_CALL_ARGS 6

/* A place in a function that keeps a frame pointer. */
struct frame_query {
	struct str code; /* all that lies around it */
	size_t at;
	/* Whether the tables have that pointer set at an offset; NULL if there are none. */
	bool (*has_frame_at)(void *context, size_t at);
	void *context;
};

/* Results that only a tracer sees, negated. They make the kernel start the call again. */
enum {
	RESTART_IF_ASKED = 512,       /* ERESTARTSYS */
	RESTART_ALWAYS = 513,         /* ERESTARTNOINTR */
	RESTART_UNLESS_HANDLED = 514, /* ERESTARTNOHAND: after a handler, it fails with EINTR */
	RESTART_BY_OTHER_CALL = 516,  /* ERESTART_RESTARTBLOCK: that is restart_syscall */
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

struct flow;
struct flow_step;

struct arch {
	const char *name;
	uint16_t elf_machine;
	uint8_t word_size;
	const struct arch *other_width; /* which the same kernel can run */
	uint8_t reg_count;
	uint8_t pc_reg, sp_reg, fp_reg;
	uint8_t ra_reg;              /* the link register, or else the program counter */
	uint64_t callee_saved;       /* a bit for each register */
	uint64_t frame_regs;         /* those of them that serve as frame pointers */
	uint64_t other_link_regs;    /* in which some code is handed a return address */
	bool signs_return_addresses; /* in their upper bits */
	uint8_t odd_address_form;    /* what an address's lowest bit says of its code */
	/* The registers to ask of perf, others that it may give, and the DWARF number for each. */
	uint64_t perf_reg_mask, other_perf_regs;
	const uint8_t *reg_of_perf_reg;

	/* Whether code that ends so ends with a call, and with a system call of what length. */
	bool (*ends_with_call)(struct str code, unsigned form);
	size_t (*system_call_len)(struct str code, unsigned form);
	/* What the instructions suggest, which may be RULE_NONE. */
	struct rule (*guess_rule)(const struct code_view *code);
	/* Any of the next four may be NULL. */
	bool (*seems_thumb)(const struct code_view *code);
	/* For a signal trampoline, whatever the tables say of it; otherwise RULE_NONE. */
	struct rule (*signal_rule)(const struct code_view *code);
	/* Runs the first instruction, as flow.h describes. */
	struct flow_step (*execute)(struct flow *flow, struct str code);
	/* How far the frame pointer is above the stack pointer; -1 unless the code fixes that. */
	int64_t (*frame_depth)(const struct frame_query *query);
	uint8_t system_call_regs[SYSTEM_CALL_ARGS]; /* or NO_REG */

	/* For the ptrace sampler, on the register set NT_PRSTATUS. False if its size is strange. */
	bool (*read_thread)(struct str register_set, struct stopped_thread *ret);
	/* The register sets that hold what that one lacks, or 0. */
	unsigned thread_pointer_set, call_number_set;
	/* Sets the call's number, arguments and result. NULL where a stop hides some. */
	void (*write_call)(uint64_t *register_set, const struct system_call *call);
};

extern const struct arch arch_x86_64, arch_i386, arch_aarch64, arch_arm, arch_mips, arch_mips64;

static inline bool arch_has_link_register(const struct arch *arch)
{
	return arch->ra_reg != arch->pc_reg;
}

/* The CPU as a program of that word size sees it. */
static inline const struct arch *arch_of_width(const struct arch *arch, bool is_32_bit)
{
	return (arch->word_size == sizeof(uint32_t)) == is_32_bit ? arch : arch->other_width;
}

/* The register behind a bit of perf's mask, or NO_REG. */
static inline unsigned arch_reg_of_perf_reg(const struct arch *arch, int bit)
{
	return (arch->perf_reg_mask | arch->other_perf_regs) >> bit & 1 ? arch->reg_of_perf_reg[bit]
									: NO_REG;
}

/* A return address without its signature, given an address with as many bits as any code's. */
static inline uint64_t address_without_signature(uint64_t addr, uint64_t highest_addr)
{
	return addr & UINT64_MAX >> __builtin_clzll(highest_addr | 1);
}

/* NULL if that ELF machine, or this one, is not unwound. The first takes MIPS as 32-bit. */
const struct arch *arch_for_machine(uint16_t elf_machine);
const struct arch *arch_native(void);

/* The ELF machine on which prec samples these registers, or 0. */
uint16_t arch_machine_of_reg_mask(uint64_t perf_reg_mask);

/* The ELF machine for a name as uname -m gives it, or 0. */
uint16_t arch_machine_named(struct str name);

/* Whether a system of the first ELF machine runs programs of the second. */
bool arch_runs_machine(uint16_t system, uint16_t program);
