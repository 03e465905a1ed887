/* What an ELF file, with its debug file, offers for unwinding and naming. */
#pragma once

#include "lib/symbols/symbolizer.h"

struct binary_facts {
	bool can_be_unwound; /* its CPU is one that prec knows */
	bool needs_no_tables;
	bool has_text; /* the section; without it, no tables or lines are tried */
	/* Of its code; 0 if that is only the usual odds and ends. */
	unsigned percent_without_tables;
	bool has_symbols; /* beyond the exported ones */
	bool has_dwarf, uses_go_table;
	bool has_lines;      /* at some of a few places, if its DWARF was tried */
	char *debug_path;    /* NULL if it has no debug file */
	char *dwarf_problem; /* why DWARF that is there cannot be read; or NULL */
};

/* Reading DWARF can take seconds, so it is tried only if asked for. */
struct binary_facts binary_examine(const char *path, const struct symbolizer_options *options,
				   bool tries_dwarf);
void binary_facts_deinit(struct binary_facts *facts);
