/* What opreport's text and its XML both say: events, symbols, their counts and their arcs. */
#pragma once

#include "collapse/arc_groups.h"

/* What the report lacks is empty. */
struct report_symbol {
	struct str image, name;
	struct str position; /* "file:line" */
	struct str tag;      /* whatever else tells it from a namesake */
};

enum row_kind {
	ROW_SELF,
	ROW_CALLER,
	ROW_CALLEE,
};

/* One count in a symbol's entry. */
struct report_row {
	enum row_kind kind;
	uint32_t group;
	uint32_t symbol, other; /* the entry's, and its caller or callee */
	uint64_t count;
};

/* Starts zeroed, but for the sink. */
struct report {
	struct sink *sink;
	struct arc_groups groups;

	/* Private. */
	struct strtab events, keys, texts;
	VEC(struct report_function) functions;
	VEC(struct report_row) callee_rows;
	struct frame_store frames; /* an entry for each function */
};

void report_deinit(struct report *report);

/* Declares the next event, and returns a name for it that lives as long as the report. */
struct str report_add_event(struct report *report, struct str name, struct str unit_mask);

/* The number of a symbol, for rows. Keeps no pointer into it. */
uint32_t report_symbol(struct report *report, struct report_symbol symbol);

void report_add_row(struct report *report, struct report_row row);

/* Gives the sink every stack. */
int report_flush(struct report *report, struct error *err);

/* Whether the line is one of opreport's messages, which are often saved along with a report. */
bool report_is_message(struct str line);
