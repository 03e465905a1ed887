#include "record/output/format.h"

bool format_add_position(struct buf *text, const struct site *site,
			 const struct source_frame *frame)
{
	if (!frame->line || site->is_whole_function)
		return false;
	source_frame_add_path(text, frame);
	buf_printf(text, ":%u", frame->line);
	return true;
}
