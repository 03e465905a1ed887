#include "record/output/format.h"

bool format_add_position(struct buf *text, const struct site *site,
			 const struct source_frame *frame)
{
	if (!frame->line || site->is_whole_function)
		return false;

	struct str file = str_from(frame->file);
	if (frame->directory) {
		format_add_text(text, str_from(frame->directory));
		buf_add_char(text, '/');
		str_cut_prefix(&file, STR("./"));
	}
	format_add_text(text, file);
	buf_printf(text, ":%u", frame->line);
	return true;
}
