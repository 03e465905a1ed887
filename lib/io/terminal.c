#include "lib/io/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#define HOT_SHARE 0.1
#define WARM_SHARE 0.01

static struct str variable(const char *name)
{
	const char *value = getenv(name);

	return value ? str_from(value) : STR("");
}

struct terminal terminal_at(int fd)
{
	struct terminal terminal = { SIZE_MAX, SIZE_MAX, false };
	struct winsize size;
	uint64_t columns;

	if (ioctl(fd, TIOCGWINSZ, &size) == 0) {
		terminal.columns = size.ws_col ? size.ws_col : SIZE_MAX;
		terminal.rows = size.ws_row ? size.ws_row : SIZE_MAX;
	}
	if (str_to_u64(variable("COLUMNS"), &columns) && columns)
		terminal.columns = columns;
	terminal.has_color = isatty(fd) && !variable("NO_COLOR").len &&
			     !str_equal(variable("TERM"), STR("dumb"));
	return terminal;
}

void terminal_start_style(const struct terminal *terminal, struct buf *buf, const char *style)
{
	if (terminal->has_color)
		buf_add(buf, str_from(style));
}

void terminal_end_style(const struct terminal *terminal, struct buf *buf, const char *style)
{
	if (terminal->has_color && *style)
		buf_add(buf, STR("\033[m"));
}

const char *terminal_style_of_share(double share)
{
	if (share >= HOT_SHARE)
		return STYLE_RED;
	return share >= WARM_SHARE ? STYLE_YELLOW : STYLE_PLAIN;
}

size_t terminal_narrow_columns(struct str text)
{
	size_t columns = 0;

	for (size_t i = 0; i < text.len; i++)
		columns += (text.ptr[i] & 0xc0) != 0x80;
	return columns;
}

void terminal_add_right_aligned(struct buf *buf, struct str text, size_t columns)
{
	for (size_t used = terminal_narrow_columns(text); used < columns; used++)
		buf_add_char(buf, ' ');
	buf_add(buf, text);
}
