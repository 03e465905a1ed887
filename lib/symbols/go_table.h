/*
 * The function table of a Go binary, or pclntab, in the format of Go 1.18 and later. The runtime
 * walks its own stacks by it, so stripping leaves it in.
 */
#pragma once

#include "lib/symbols/elf_file.h"

struct go_table;

struct go_function {
	uint32_t index;
	uint64_t start, end;
	struct str name;
	bool is_top_frame; /* tracebacks end there */
	bool writes_sp;    /* in ways that its table of frame sizes leaves out */

	/* Private. */
	const struct go_table *table;
	struct str record;
};

/* NULL if the file has none. The file must outlive it. The caller frees it with free(). */
struct go_table *go_table_create(Elf *elf);

/* These are false if there is no such function. Indexes go by address. */
bool go_table_find(const struct go_table *table, uint64_t addr, struct go_function *ret);
bool go_table_get(const struct go_table *table, uint32_t index, struct go_function *ret);

/* How far an x86 function has moved the stack pointer at that address; -1 if unknown. */
int32_t go_function_frame_size(const struct go_function *function, uint64_t addr);

/* The file and line of an address, in the innermost call inlined there. NULL if unknown. */
const char *go_function_position(const struct go_function *function, uint64_t addr, unsigned *line);

/*
 * The name of the innermost function that is inlined at *addr, or empty if none is. *addr then
 * moves to an address with the position of that call, so repeating this goes through its callers.
 */
struct str go_function_inlined_call(const struct go_function *function, uint64_t *addr);
