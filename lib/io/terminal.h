/* What text for people has to fit, and whether it may be coloured. */
#pragma once

#include "lib/base/buf.h"

#define STYLE_PLAIN ""
#define STYLE_BOLD "\033[1m"
#define STYLE_FAINT "\033[2m"
#define STYLE_RED "\033[31m"
#define STYLE_YELLOW "\033[33m"
#define STYLE_CYAN "\033[36m"

struct terminal {
	size_t columns, rows; /* SIZE_MAX if there is no limit */
	bool has_color;
};

/* COLUMNS sets the width, on a terminal or not. NO_COLOR and TERM=dumb turn colour off. */
struct terminal terminal_at(int fd);

/* Call these around a piece of text, with the same style. */
void terminal_start_style(const struct terminal *terminal, struct buf *buf, const char *style);
void terminal_end_style(const struct terminal *terminal, struct buf *buf, const char *style);

/* The style for a cost that is this share of the whole. */
const char *terminal_style_of_share(double share);

/* Adds the blanks that right-align text, all of whose characters are narrow, and then the text. */
void terminal_add_right_aligned(struct buf *buf, struct str text, size_t columns);
size_t terminal_narrow_columns(struct str text);
