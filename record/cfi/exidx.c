#include "record/cfi/exidx.h"

#include "lib/base/buf.h"
#include "lib/base/cursor.h"
#include "lib/base/search.h"
#include "record/arch/arm_code.h"

#define ENTRY_SIZE 8
#define CANNOT_UNWIND 1
#define IS_COMPACT 0x80000000
#define FINISH 0xb0
#define FRAME_SIZE_MAX (1 << 30)

struct machine {
	struct cursor cur;
	unsigned base;
	int64_t offset; /* of the virtual stack pointer from the base */
	unsigned popped;
	int64_t slots[ARM_REG_COUNT];
};

static void pop(struct machine *machine, unsigned regs)
{
	machine->popped |= regs;
	for (; regs; regs &= regs - 1, machine->offset += ARM_WORD)
		machine->slots[__builtin_ctz(regs)] = machine->offset;
}

/* The size of the registers that an instruction pops from a coprocessor, or -1. */
static int64_t coprocessor_size(struct machine *machine, unsigned op)
{
	if (op == 0xb3 || op == 0xc6 || op == 0xc8 || op == 0xc9)
		return 8 * ((cursor_u8(&machine->cur) & 15) + 1) + (op == 0xb3 ? ARM_WORD : 0);
	if (op == 0xc7)
		return (int64_t)ARM_WORD * __builtin_popcount(cursor_u8(&machine->cur));
	if (op >= 0xb8 && op <= 0xd7 && (op < 0xc8 || op >= 0xd0))
		return 8 * ((op & 7) + 1) + (op < 0xc0 ? ARM_WORD : 0);
	return -1;
}

static bool execute(struct machine *machine, unsigned op)
{
	unsigned regs;

	if (op < 0x80) {
		machine->offset += (int64_t)((op & 0x3f) + 1) * (op & 0x40 ? -ARM_WORD : ARM_WORD);
	} else if (op < 0x90) {
		regs = (op & 15) << 12 | (unsigned)cursor_u8(&machine->cur) << 4;
		pop(machine, regs);
		return regs && !(regs >> ARM_SP & 1);
	} else if (op < 0xa0) {
		machine->base = op & 15;
		machine->offset = 0;
		return !machine->popped && machine->base != ARM_SP && machine->base != ARM_PC;
	} else if (op < FINISH) {
		pop(machine, ((2U << (op & 7)) - 1) << 4 | (op >> 3 & 1) << ARM_LR);
	} else if (op == 0xb1) {
		regs = cursor_u8(&machine->cur);
		pop(machine, regs & 15);
		return regs && regs < 16;
	} else if (op == 0xb2) {
		uint64_t words = cursor_uleb128(&machine->cur);

		machine->offset += 0x204 + (int64_t)(words % FRAME_SIZE_MAX) * ARM_WORD;
		return words < FRAME_SIZE_MAX;
	} else {
		int64_t size = coprocessor_size(machine, op);

		machine->offset += size;
		return size >= 0;
	}
	return true;
}

struct rule exidx_run(struct str instructions, struct arena *arena)
{
	struct machine machine = { .cur.rest = instructions, .base = ARM_SP };
	struct rule_builder builder = { .rule = { RULE_EXIDX, .is_for_calls = true } };

	for (unsigned op; machine.cur.rest.len && (op = cursor_u8(&machine.cur)) != FINISH;) {
		if (!execute(&machine, op) || machine.cur.failed ||
		    llabs(machine.offset) >= FRAME_SIZE_MAX)
			return (struct rule){ .kind = RULE_NONE };
	}

	unsigned link = machine.popped >> ARM_PC & 1 ? ARM_PC : ARM_LR;
	builder.rule.cfa_reg = (uint8_t)machine.base;
	builder.rule.cfa_offset = (int32_t)machine.offset;
	for (unsigned reg = 0; reg < ARM_REG_COUNT; reg++) {
		if ((machine.popped >> reg & 1) &&
		    (reg == link || (arch_arm.callee_saved >> reg & 1)))
			rule_builder_saved(&builder, reg == link ? ARM_PC : reg,
					   (int32_t)(machine.slots[reg] - machine.offset));
	}
	if (!(machine.popped >> link & 1))
		rule_builder_moved(&builder, ARM_PC, ARM_LR);
	return rule_builder_finish(&builder, arena);
}

static void add_bytes(struct buf *to, uint32_t word, int count)
{
	while (count--)
		buf_add_char(to, (char)(word >> 8 * count));
}

/* Instructions fill each word from its top. The first word says how many more there are. */
static bool read_instructions(struct cursor cur, struct buf *ret)
{
	uint32_t word = cursor_u32(&cur), more = 0;

	if (!(word & IS_COMPACT)) {
		/* That was a personality routine. Those of GCC and LLVM all use this layout. */
		word = cursor_u32(&cur);
		more = word >> 24;
		add_bytes(ret, word, 3);
	} else if (word >> 24 == 0x80) {
		add_bytes(ret, word, 3);
	} else if (word >> 24 <= 0x82) {
		more = word >> 16 & 0xff;
		add_bytes(ret, word, 2);
	} else {
		return false;
	}
	while (more--)
		add_bytes(ret, cursor_u32(&cur), 4);
	return !cur.failed;
}

/* Addresses are 31 bits, relative to where they stand. */
static uint64_t address_in(struct cursor table, uint64_t table_addr, size_t offset)
{
	cursor_bytes(&table, offset);
	return (uint32_t)(table_addr + offset + (uint64_t)sign_extend(cursor_u32(&table), 31));
}

struct rule exidx_rule(Elf *elf, uint64_t addr, struct arena *arena)
{
	struct rule rule = { .kind = RULE_NONE };
	GElf_Phdr segment;

	if (!elf_file_next_segment(elf, PT_ARM_EXIDX, &(size_t){ 0 }, &segment))
		return rule;

	struct cursor table = { elf_file_bytes_at(elf, segment.p_vaddr),
				.swap = elf_file_is_swapped(elf) };
	size_t count = (segment.p_filesz < table.rest.len ? segment.p_filesz : table.rest.len) /
		       ENTRY_SIZE;
	size_t low = partition_point(
		entry, count, address_in(table, segment.p_vaddr, entry * ENTRY_SIZE) <= addr);
	if (!low)
		return rule;

	size_t offset = low * ENTRY_SIZE - ARM_WORD;
	struct cursor entry = { str_skip(table.rest, offset), .swap = table.swap }, peek = entry;
	uint32_t word = cursor_u32(&peek);
	struct buf instructions = { 0 };

	if (!(word & IS_COMPACT))
		entry.rest = elf_file_bytes_at(elf, address_in(table, segment.p_vaddr, offset));
	if (word != CANNOT_UNWIND && read_instructions(entry, &instructions))
		rule = exidx_run(buf_str(&instructions), arena);
	buf_deinit(&instructions);
	return rule;
}
