/* Groups the sampled addresses into functions, and picks those to show. */
#pragma once

#include "filters/pannotate/asm/binary_file.h"
#include "filters/pannotate/asm/objdump.h"
#include "lib/names/demangle/worker.h"
#include "lib/names/pattern.h"

struct hit {
	uint64_t address, weight;
};

struct function {
	struct str name; /* demangled */
	uint32_t module;
	uint64_t weight;
	/* By address, each once. In a function with no code they count from its start, or are as
	 * printed. */
	VEC(struct hit) hits;
	bool has_offsets;
	const char *why_not; /* why it has no code; or NULL */
	struct code code;
	bool is_selected;
};

struct functions {
	VEC(struct function) list; /* the hottest first */
	bool has_more;             /* beyond the top */
	struct binary_file *files; /* for each module */

	/* Private. */
	struct samples *samples;
	const struct pattern_set *patterns;
	const struct debug_search *search;
	struct worker demangler;
	struct strtab keys, names;
	struct buf text;
};

/*
 * Opens only the binaries that can hold one of the top functions. With patterns, a function must
 * match by its own name, or by one that is inlined in it. The arguments must outlive it.
 */
void functions_init(struct functions *functions, struct samples *samples,
		    const struct pattern_set *patterns, uint32_t top,
		    const struct debug_search *search);
void functions_deinit(struct functions *functions);

/* Fills in their code. program is as for objdump_disassemble(). */
int functions_disassemble(struct functions *functions, const char *program, struct error *err);

/* The result lasts as long as the functions or the symbol. */
struct str functions_demangle(struct functions *functions, struct str symbol);
