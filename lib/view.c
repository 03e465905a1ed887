#include "lib/view.h"

#include "lib/utf8.h"

int view_run(const struct tool_call *call, enum grouping grouping, view_fn *show)
{
	struct folded_options options = folded_flags;
	struct costs costs = { 0 };
	struct profile profile;
	struct output out;
	struct error err;

	options.order = ORDER_MERGE;
	tool_open_output(&out, call->output_path);
	profile_init(&profile);

	int status = folded_read(call->operands, &options, &profile, &err);
	if (status == 0)
		status = costs_init(&costs, &profile, grouping, &err);
	if (status == 0)
		status = show(&costs, &out, &err);
	costs_deinit(&costs);
	profile_deinit(&profile);
	return tool_finish(&out, status, &err);
}

void view_add_heading(struct buf *lines, const struct costs *costs)
{
	const char *command = meta_text(&costs->overview.meta, "command");
	struct buf text = { 0 };

	if (command && *command) {
		utf8_add_printable(lines, str_from(command));
		buf_add_char(lines, '\n');
	}
	overview_add_summary(&text, &costs->overview);
	buf_add(lines, STR("Total: "));
	utf8_add_printable(lines, buf_str(&text));
	buf_add_char(lines, '\n');

	text.len = 0;
	costs_add_notes(&text, costs);
	for (struct str rest = buf_str(&text); rest.len;) {
		buf_add(lines, STR("Note: "));
		buf_add(lines, str_split(&rest, '\n'));
		buf_add_char(lines, '\n');
	}
	buf_deinit(&text);
}
