/* The table in opreport's text: its heading says which columns the rows have. */
#pragma once

#include "collapse/opreport/report.h"

/* Starts zeroed. */
struct columns {
	VEC(uint8_t) kinds;
	size_t class_count; /* each event, thread or CPU has a column of counts; 0 before a heading
			     */
	bool lists_images;  /* instead of symbols, as plain opreport does */
};

struct table_row {
	struct report_symbol symbol;
	struct str application;
	VEC(uint64_t) counts; /* one for each class */
};

/* Whether the line, without its indentation, is a heading. If not, columns is left alone. */
bool columns_parse_heading(struct columns *columns, struct str line);

/* Returns NULL, or what is wrong with the line. The row then points into the line. */
const char *columns_parse_row(const struct columns *columns, struct str line,
			      struct table_row *row);
