#include "lib/tool/view.h"

#include "lib/base/utf8.h"

int view_run(const struct tool_call *call, enum grouping grouping, view_fn *show)
{
	return view_run_comparing(call, grouping, show, NULL);
}

int view_run_comparing(const struct tool_call *call, enum grouping grouping, view_fn *show,
		       view_differential_fn *compare)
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
	if (status == 0 && profile.differential && compare)
		status = compare(&profile, &out, &err);
	else if (status == 0 && (status = costs_init(&costs, &profile, grouping, &err)) == 0)
		status = show(&costs, &out, &err);
	costs_deinit(&costs);
	profile_deinit(&profile);
	return tool_finish(&out, status, &err);
}

static void add_line(struct buf *lines, struct str start, struct str text)
{
	buf_add(lines, start);
	utf8_add_printable(lines, text);
	buf_add_char(lines, '\n');
}

void view_join_heading(struct buf *lines, struct str command, struct str summary, struct str notes)
{
	if (command.len)
		add_line(lines, STR(""), command);
	add_line(lines, STR("Total: "), summary);
	while (notes.len)
		add_line(lines, STR("Note: "), str_split(&notes, '\n'));
}

void view_add_heading(struct buf *lines, const struct costs *costs)
{
	const char *command = meta_text(&costs->overview.meta, "command");
	struct buf summary = { 0 }, notes = { 0 };

	overview_add_summary(&summary, &costs->overview);
	costs_add_notes(&notes, costs);
	view_join_heading(lines, str_from(command ? command : ""), buf_str(&summary),
			  buf_str(&notes));
	buf_deinit(&summary);
	buf_deinit(&notes);
}
