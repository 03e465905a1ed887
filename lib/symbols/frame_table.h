/* Finds the entry for an address in .eh_frame or .debug_frame, of any word size and byte order. */
#pragma once

#include "lib/base/cursor.h"
#include "lib/base/vec.h"
#include "lib/symbols/elf_file.h"

struct frame_span {
	uint64_t start;
	size_t offset;
};

/* Starts zeroed, but for the first group. */
struct frame_table {
	struct str bytes;
	uint64_t addr;
	struct str header; /* .eh_frame_hdr, or empty */
	uint64_t header_addr;
	bool is_eh_frame, swap;
	bool has_mode_bit; /* an odd start marks Thumb, MIPS16 or microMIPS code */
	uint8_t address_size;

	/* Private. */
	bool is_indexed;
	VEC(struct frame_span) spans;
};

/* An FDE, with what its CIE says. */
struct frame_entry {
	const struct frame_table *table;
	uint8_t encoding, address_size; /* of its addresses */
	uint64_t start, len;
	uint64_t code_factor, return_column;
	int64_t data_factor;
	bool has_data, is_signal_frame;
	struct cursor common_program, program;
};

/* A table for that file, with no bytes yet. */
struct frame_table frame_table_empty(Elf *elf, bool is_eh_frame);

/* The file's .eh_frame, which may be empty. The file must outlive it. */
struct frame_table frame_table_eh_frame(Elf *elf);

void frame_table_deinit(struct frame_table *table);

/* The sorted list in its header, if that is in the one encoding that linkers write; or empty. */
struct str frame_table_search_list(const struct frame_table *table);

/* False if no entry covers the address. The result points into the table's bytes. */
bool frame_table_find(struct frame_table *table, uint64_t addr, struct frame_entry *ret);

/* Reads an address of code, with a cursor into the entry. */
uint64_t frame_entry_address(const struct frame_entry *entry, struct cursor *cur);
