#include "record/unwind/precise.h"

#include <sys/param.h>

#include "record/arch/x86_64_decode.h"

static bool is_call(const struct x86_instruction *instruction)
{
	return instruction->opcode == 0xe8 ||
	       (instruction->opcode == 0xff && instruction->reg == 2);
}

static bool is_return(const struct x86_instruction *instruction)
{
	return instruction->opcode == 0xc2 || instruction->opcode == 0xc3;
}

/* What follows such a jump is other code, with another rule. */
static bool is_jump(const struct x86_instruction *instruction)
{
	return instruction->opcode == 0xe9 || instruction->opcode == 0xeb ||
	       (instruction->opcode == 0xff && instruction->reg == 4);
}

/* The two kinds of 32-bit instruction that the decoder misreads. Neither touches the stack. */
static bool differs_in_32_bits(struct str code)
{
	uint8_t first = code.len ? (uint8_t)*code.ptr : 0;

	return (first & 0xf0) == 0x40 || (first & 0xfc) == 0xa0;
}

bool precise_align_registers(const struct arch *arch, const struct site *site,
			     struct sample_event *sample)
{
	struct x86_instruction instruction;

	if ((arch != &arch_x86_64 && arch != &arch_i386) || !site->module->elf)
		return true;

	struct str code = elf_file_bytes_at(site->module->elf, site->addr);
	if ((sample->is_32_bit && differs_in_32_bits(code)) || !x86_decode(code, &instruction))
		return true;
	if (is_call(&instruction)) {
		/* Where it led may be unknown, but it is easy to undo. */
		sample->regs.values[arch->sp_reg] += arch->word_size;
		sample->stack = str_skip(sample->stack, MIN(arch->word_size, sample->stack.len));
		sample->window -= MIN(arch->word_size, sample->window);
	} else if (!is_jump(&instruction)) {
		sample->regs.values[arch->pc_reg] += instruction.len;
	}
	return !is_return(&instruction);
}
