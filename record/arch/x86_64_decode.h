/* Takes x86-64 instructions apart, far enough to follow jumps and the stack pointer. */
#pragma once

#include "lib/base/str.h"

/* Registers go by their numbers in instructions, which are not DWARF's. */
#define X86_RBX 3
#define X86_RSP 4
#define X86_RBP 5
#define X86_R11 11
#define X86_NO_REG 0xff

/* Opcodes after the byte 0f are this much higher; all later and vector ones are X86_OTHER. */
#define X86_TWO_BYTE 0x100
#define X86_OTHER 0x200

struct x86_instruction {
	uint8_t len;
	uint16_t opcode;
	uint8_t opcode_reg; /* for opcodes that end in a register's number */
	uint8_t reg;        /* ModRM's register, which for some opcodes selects the operation */
	uint8_t rm;         /* its other operand, if that is a register too */
	uint8_t base;       /* of a memory operand that has no index */
	int64_t displacement, immediate;
};

/* False if the code does not start with a whole instruction. */
bool x86_decode(struct str code, struct x86_instruction *ret);
