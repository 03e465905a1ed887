#include "filters/pannotate/listing.h"

#include <inttypes.h>

#include "filters/pannotate/lines.h"
#include "lib/base/utf8.h"
#include "lib/io/terminal.h"
#include "lib/names/label.h"
#include "lib/tool/view.h"

#define SHARE_COLUMNS 7
#define NUMBER_COLUMNS 6
#define NAME_COLUMNS_MIN 30

struct writer {
	const struct overview *overview;
	const struct listing_options *options;
	struct lines lines;
	struct source **sources; /* for each file, once it is needed */
	struct source_gaps gaps;
	struct terminal terminal;
	size_t amount_columns;
	struct buf cell;
	struct buf *text;
};

static struct str amount_of(struct writer *writer, struct weight weight)
{
	writer->cell.len = 0;
	units_add_cell(&writer->cell, &writer->overview->units, weight);
	return buf_str(&writer->cell);
}

static void widen_amounts(struct writer *writer, struct weight weight)
{
	size_t columns = terminal_narrow_columns(amount_of(writer, weight));

	if (columns > writer->amount_columns)
		writer->amount_columns = columns;
}

static void add_weight(struct writer *writer, struct weight weight)
{
	double share = overview_share(writer->overview, weight);
	const char *style = terminal_style_of_share(share);

	terminal_start_style(&writer->terminal, writer->text, style);
	terminal_add_right_aligned(writer->text, share > 0 ? amount_of(writer, weight) : STR(""),
				   writer->amount_columns);
	writer->cell.len = 0;
	if (share > 0)
		units_add_share(&writer->cell, share);
	terminal_add_right_aligned(writer->text, buf_str(&writer->cell), SHARE_COLUMNS);
	terminal_end_style(&writer->terminal, writer->text, style);
	buf_add(writer->text, STR("  "));
}

static void add_margin(struct writer *writer, struct cost cost)
{
	add_weight(writer, cost.self);
	add_weight(writer, cost.total);
}

static void add_line(struct writer *writer, const struct source *source, uint64_t number,
		     struct cost cost)
{
	add_margin(writer, cost);
	buf_printf(writer->text, "%*" PRIu64, NUMBER_COLUMNS, number);
	if (number <= source->lines.count && source->lines.items[number - 1].len) {
		buf_add(writer->text, STR("  "));
		source_add_code(writer->text, source->lines.items[number - 1]);
	}
	buf_add_char(writer->text, '\n');
}

static const struct source *source_of(struct writer *writer, uint32_t file)
{
	struct source **source = &writer->sources[file];

	if (!*source) {
		*source = xmalloc(sizeof(**source));
		source_init(*source, strtab_get(&writer->lines.files, file),
			    &writer->options->search);
		source_gaps_count(&writer->gaps, *source);
	}
	return *source;
}

static void add_file_title(struct writer *writer, const struct source *source,
			   const struct line *last)
{
	struct buf *text = writer->text;

	utf8_add_printable(text, source->path ? str_from(source->path)
					      : strtab_get(&writer->lines.files, last->file));
	if (!source->path)
		buf_printf(text, " (the source %s)", source->why_not);
	else if (last->number > source->lines.count)
		buf_printf(text,
			   " (it has no line %" PRIu64 ", so it is not the source that was built)",
			   last->number);
	buf_add_char(text, '\n');
}

/* Lists lines of one file, in order of number, with their context. */
static void add_file(struct writer *writer, const struct line *line, const struct line *end)
{
	const struct source *source = source_of(writer, line->file);
	uint64_t context = writer->options->context, next = 0;

	add_file_title(writer, source, end - 1);
	for (; line < end; line++) {
		bool has_text = line->number <= source->lines.count;
		uint64_t first = !has_text                ? line->number
				 : line->number > context ? line->number - context
							  : 1;

		if (next && first > next + 1 && has_text) {
			add_margin(writer, (struct cost){ 0 });
			buf_printf(writer->text, "%*s\n", NUMBER_COLUMNS, "...");
		}
		if (!next || first > next + 1 || !has_text)
			next = first;
		for (; next < line->number; next++)
			add_line(writer, source, next, (struct cost){ 0 });
		add_line(writer, source, next++, line->cost);
		for (; next <= line->number + context && next <= source->lines.count &&
		       (line + 1 == end || next < line[1].number);
		     next++)
			add_line(writer, source, next, (struct cost){ 0 });
	}
}

static void add_function_title(struct writer *writer, const struct group *function)
{
	size_t margin = 2 * (writer->amount_columns + SHARE_COLUMNS + strlen("  "));
	size_t columns = writer->terminal.columns;
	struct buf *text = writer->text;

	if (columns != SIZE_MAX)
		columns = columns > margin + NAME_COLUMNS_MIN ? columns - margin : NAME_COLUMNS_MIN;
	buf_add_char(text, '\n');
	add_margin(writer, function->cost);
	terminal_start_style(&writer->terminal, text, STYLE_BOLD);
	label_add_name(text, function->key, columns);
	terminal_end_style(&writer->terminal, text, STYLE_BOLD);
	buf_add_char(text, '\n');
}

static void add_function(struct writer *writer, const struct line *line, const struct line *end)
{
	bool has_lines = line->file != FILE_NONE;

	add_function_title(writer, line->function);
	for (const struct line *file_end = line; line < end; line = file_end) {
		while (file_end < end && file_end->file == line->file)
			file_end++;
		add_margin(writer,
			   has_lines && line->file == FILE_NONE ? line->cost : (struct cost){ 0 });
		if (line->file == FILE_NONE)
			buf_add(writer->text, STR("(no source position)\n"));
		else
			add_file(writer, line, file_end);
	}
}

static void add_titles(struct writer *writer)
{
	int columns = (int)writer->amount_columns;

	buf_printf(writer->text, "\n%*s%*s  %*s%*s  %*s\n", columns, "Self", SHARE_COLUMNS, "Self%",
		   columns, "Total", SHARE_COLUMNS, "Total%", NUMBER_COLUMNS, "Line");
}

static void add_functions(struct writer *writer, const struct costs *costs, struct output *out)
{
	const struct pattern_set *patterns = &writer->options->functions;
	bool *is_selected =
		patterns->patterns.count ? costs_select(costs, patterns, "--function") : NULL;
	const struct line *line = writer->lines.list.items, *end = line + writer->lines.list.count;
	uint32_t room = writer->options->top;

	for (const struct line *function_end = line; line < end && room; line = function_end) {
		const struct group *function = line->function;

		while (function_end < end && function_end->function == function)
			function_end++;
		/* Without lines, a function is worth a mention only to show where the self went. */
		if (is_selected ? !is_selected[function - costs->groups.items]
				: line->file == FILE_NONE && weight_is_zero(function->cost.self))
			continue;
		add_function(writer, line, function_end);
		output_drain(out);
		room--;
	}
	free(is_selected);
}

static void writer_deinit(struct writer *writer)
{
	for (uint32_t file = 0; file < strtab_count(&writer->lines.files); file++) {
		if (writer->sources[file])
			source_deinit(writer->sources[file]);
		free(writer->sources[file]);
	}
	free(writer->sources);
	lines_deinit(&writer->lines);
	buf_deinit(&writer->cell);
}

int listing_write(const struct costs *costs, const struct listing_options *options,
		  struct output *out, struct error *err)
{
	struct writer writer = { .overview = &costs->overview,
				 .options = options,
				 .terminal = terminal_at(out->fd),
				 .amount_columns = strlen("Total"),
				 .text = &out->buf };

	lines_init(&writer.lines, costs);
	writer.sources = xcalloc(strtab_count(&writer.lines.files), sizeof(*writer.sources));
	if (!strtab_count(&writer.lines.files)) {
		writer_deinit(&writer);
		return error_set(err, VIEW_NO_POSITIONS_TEXT);
	}
	vec_foreach (line, &writer.lines.list) {
		widen_amounts(&writer, line->cost.self);
		widen_amounts(&writer, line->cost.total);
		widen_amounts(&writer, line->function->cost.self);
		widen_amounts(&writer, line->function->cost.total);
	}
	view_add_heading(&out->buf, costs);
	add_titles(&writer);
	add_functions(&writer, costs, out);
	source_gaps_warn(&writer.gaps);
	writer_deinit(&writer);
	return 0;
}
