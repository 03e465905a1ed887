#include "lib/names/frame.h"

#include <inttypes.h>

#define VERSION_DIGITS_MIN 5

static void cut_position(struct frame_parts *parts)
{
	struct str text = parts->name;

	if (!text.len || !is_digit(text.ptr[text.len - 1]))
		return;

	const char *line_colon = str_find_last_char(text, ':');
	const char *file_colon =
		line_colon ? str_find_last_char(str_between(text.ptr, line_colon), ':') : NULL;
	if (!file_colon || file_colon == text.ptr || file_colon[-1] == ':')
		return;

	struct str file = str_between(file_colon + 1, line_colon);
	struct str line = str_between(line_colon + 1, str_end(text));
	if (!file.len || str_all(file, is_digit) || !str_all(line, is_digit))
		return;
	parts->name = str_between(text.ptr, file_colon);
	parts->file = file;
	parts->line = line;
}

static void cut_mark(struct frame_parts *parts)
{
	if (parts->name.len <= MARK_LEN)
		return;

	const char *mark = str_end(parts->name) - MARK_LEN;
	if (mark[0] == '_' && mark[1] == '[' && mark[2] && strchr("kjiw01", mark[2]) &&
	    mark[3] == ']') {
		parts->mark = (enum frame_mark)mark[2];
		parts->name.len -= MARK_LEN;
	}
}

struct frame_parts frame_split(struct str text)
{
	struct frame_parts parts = { STR(""), text, MARK_NONE, STR(""), STR("") };

	cut_position(&parts);
	cut_mark(&parts);

	const char *tick = str_find_char(parts.name, '`');
	if (tick && tick > text.ptr && tick + 1 < str_end(parts.name)) {
		parts.module = str_between(text.ptr, tick);
		parts.name = str_skip(parts.name, parts.module.len + 1);
	}
	return parts;
}

void frame_add_text(struct buf *buf, struct str text)
{
	for (const char *newline; (newline = str_find_char(text, '\n'));) {
		buf_add_replacing(buf, str_between(text.ptr, newline), ';', ':');
		buf_add_char(buf, ' ');
		text = str_between(newline + 1, str_end(text));
	}
	buf_add_replacing(buf, text, ';', ':');
}

void frame_join(struct buf *buf, const struct frame_parts *parts)
{
	if (parts->module.len) {
		frame_add_text(buf, parts->module);
		buf_add_char(buf, '`');
	}
	frame_add_text(buf, parts->name);
	if (parts->mark)
		buf_add(buf,
			(struct str){ (char[]){ '_', '[', (char)parts->mark, ']' }, MARK_LEN });
	if (parts->file.len) {
		buf_add_char(buf, ':');
		frame_add_text(buf, parts->file);
		buf_add_char(buf, ':');
		buf_add(buf, parts->line);
	}
}

void frame_add_unnamed_function(struct buf *buf, struct str module, uint64_t start)
{
	buf_add_char(buf, '[');
	buf_add(buf, module);
	buf_printf(buf, "]+0x%" PRIx64, start);
}

struct str frame_without_function_start(struct str name)
{
	const char *close = str_starts_with(name, STR("[")) ? str_find_last_char(name, ']') : NULL;
	struct str start = close ? str_between(close, str_end(name)) : STR("");

	return str_cut_prefix(&start, STR("]+0x")) && str_all(start, is_hex)
		       ? str_between(name.ptr, close + 1)
		       : name;
}

bool frame_is_time_gap(struct str text)
{
	return str_equal(text, STR(MARKER_UNSAMPLED)) || str_equal(text, STR(MARKER_SYSTEM));
}

bool frame_is_marker(struct str text)
{
	return str_equal(text, STR(MARKER_TRUNCATED)) || str_equal(text, STR(MARKER_ESTIMATED)) ||
	       str_equal(text, STR(MARKER_OFF_CPU)) || str_equal(text, STR(MARKER_OTHER)) ||
	       frame_is_time_gap(text);
}

size_t frame_version_tag_len(struct str text)
{
	struct str rest = text;

	if (!str_cut_prefix(&rest, STR("[abi:")))
		return 0;
	str_take_while(&rest, is_alpha);
	if (str_take_while(&rest, is_digit).len < VERSION_DIGITS_MIN ||
	    !str_cut_prefix(&rest, STR("]")))
		return 0;
	return text.len - rest.len;
}
