/* Turns a frame's place in its bytecode into a line, by the three forms that the table has had. */
#include "record/inspectors/python/reader.h"

#define INSTRUCTION_SIZE 2

struct table {
	struct remote_memory *memory;
	uint64_t addr, left;
};

static bool has_more(const struct table *table)
{
	return table->left && !table->memory->failed;
}

static uint8_t next_byte(struct table *table)
{
	if (!table->left)
		return 0;
	table->left--;
	return remote_u8(table->memory, table->addr++);
}

/* 3.9: pairs of a step in the code and a step in lines, which say where each line starts. */
static uint32_t line_by_starts(struct table *table, uint64_t offset, uint32_t line)
{
	for (uint64_t start = 0; has_more(table) && (start += next_byte(table)) <= offset;)
		line += (uint32_t)(int8_t)next_byte(table);
	return line;
}

/* 3.10: pairs of a range's length and its step in lines. One with no line gets the one before. */
static uint32_t line_by_ranges(struct table *table, uint64_t offset, uint32_t line)
{
	for (uint64_t end = 0; has_more(table) && end <= offset;) {
		end += next_byte(table);

		int8_t step = (int8_t)next_byte(table);
		line += step == INT8_MIN ? 0 : (uint32_t)step;
	}
	return line;
}

/* Six bits to a byte, lowest first, and the sign in the lowest of all. */
static uint32_t next_step(struct table *table)
{
	uint32_t value = 0;
	uint8_t byte = 0x40;

	for (unsigned shift = 0; (byte & 0x40) && shift < 32; shift += 6) {
		byte = next_byte(table);
		value |= (uint32_t)(byte & 0x3f) << shift;
	}
	return value & 1 ? -(value >> 1) : value >> 1;
}

/* The forms of an entry that change the line. The first three add 0, 1 and 2. */
enum {
	FORM_ONE_LINE = 10,
	FORM_NO_COLUMNS = 13,
	FORM_LONG,
};

/* From 3.11: an entry's first byte, alone, has its top bit set. It gives the form and length. */
static uint32_t line_by_locations(struct table *table, uint64_t offset, uint32_t line)
{
	for (uint64_t end = 0; has_more(table) && end <= offset;) {
		uint8_t byte = next_byte(table);
		unsigned form = byte >> 3 & 15;

		if (!(byte & 0x80))
			continue;
		end += ((uint64_t)(byte & 7) + 1) * INSTRUCTION_SIZE;
		if (form == FORM_NO_COLUMNS || form == FORM_LONG)
			line += next_step(table);
		else if (form >= FORM_ONE_LINE && form < FORM_NO_COLUMNS)
			line += form - FORM_ONE_LINE;
	}
	return line;
}

/* In bytes; negative before the first instruction. */
static int64_t offset_in_code(struct remote_memory *memory, const struct python_offsets *offsets,
			      uint64_t frame, uint64_t code)
{
	uint64_t start = code + offsets->code_instructions;

	if (!offsets->code_instructions)
		return (int64_t)(int32_t)remote_u32(memory, frame + offsets->frame_instruction) *
		       (offsets->minor == 9 ? 1 : INSTRUCTION_SIZE);
	if (offsets->code_copies) {
		/* The array starts with its length. */
		uint64_t place =
			1 + (uint64_t)remote_u32(memory, frame + offsets->frame_copy_index);

		start = remote_u64(memory, remote_u64(memory, code + offsets->code_copies) +
						   place * sizeof(uint64_t));
	}
	return (int64_t)(remote_u64(memory, frame + offsets->frame_instruction) - start);
}

uint32_t python_read_line(struct remote_memory *memory, const struct python_offsets *offsets,
			  uint64_t frame, uint64_t code)
{
	uint64_t bytes = remote_u64(memory, code + offsets->code_lines);
	struct table table = { memory, bytes + offsets->bytes_data,
			       remote_u64(memory, bytes + offsets->bytes_size) };
	uint32_t first = remote_u32(memory, code + offsets->code_first_line), line = first;
	int64_t offset = offset_in_code(memory, offsets, frame, code);

	if (offset >= 0 && offset <= INT32_MAX)
		line = (offsets->minor == 9 ? line_by_starts
			: offsets->minor == 10
				? line_by_ranges
				: line_by_locations)(&table, (uint64_t)offset, first);
	/* A module's first instruction is on line 0. */
	return line && line <= INT32_MAX ? line : first;
}
