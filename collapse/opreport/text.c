/* The text of opreport: plain, with -l or -d, and with -c. */
#include "collapse/formats.h"
#include "collapse/opreport/columns.h"

#define TAB_WIDTH 8
/* Of a list of images: "  samples|". */
#define HEADING_PADDING 2
#define SELF_SUFFIX " [self]"

struct text {
	struct input *in;
	struct error *err;
	struct report report;
	struct columns columns;
	struct table_row row;
	bool any_heading;

	/* What the header says of the columns of counts: the events, or else threads or CPUs. */
	VEC(struct str) events;
	VEC(struct sample) classes;
	size_t margin; /* the heading's indentation */

	/* With -c, rules divide the table into entries: callers, a symbol, and callees. */
	bool has_entries, has_symbol;
	uint32_t symbol;
	VEC(struct report_row) caller_rows;

	/* In a list of images: the last application, and its counts that no image has taken. */
	struct buf application;
	VEC(uint64_t) untaken;
	bool has_images;
	size_t image_margin; /* the indentation of the images' own heading, or 0 */
};

static size_t indentation(struct str line)
{
	size_t width = 0;

	for (size_t i = 0; i < line.len && is_blank(line.ptr[i]); i++)
		width += line.ptr[i] == '\t' ? TAB_WIDTH - width % TAB_WIDTH : 1;
	return width;
}

static uint32_t group_of(struct text *text, size_t class, struct str application)
{
	struct sample sample = text->classes.items[class];

	sample.fields |= application.len ? SAMPLE_COMM : 0;
	sample.comm = str_basename(application);
	return arc_groups_find(&text->report.groups, &sample);
}

static void add_image(struct text *text, struct str image, const uint64_t *counts)
{
	struct report_symbol symbol = { image, STR(""), STR(""), STR("") };
	struct report_row row = { .symbol = report_symbol(&text->report, symbol) };

	for (size_t i = 0; i < text->columns.class_count; i++) {
		row.group = group_of(text, i, buf_str(&text->application));
		row.count = counts[i];
		report_add_row(&text->report, row);
	}
}

/* An application that has samples only in its own image is not broken down. */
static void end_application(struct text *text)
{
	if (text->untaken.count)
		add_image(text, text->has_images ? STR("") : buf_str(&text->application),
			  text->untaken.items);
	text->untaken.count = text->application.len = 0;
	text->has_images = false;
}

/* Counts are right-aligned, so it is the end of the first that shows an image's indentation. */
static bool is_image_row(const struct text *text, struct str line)
{
	struct str rest = str_trim_left(line);
	size_t indent = indentation(line);

	return (text->image_margin ? indent + HEADING_PADDING >= text->image_margin
				   : indent >= TAB_WIDTH) &&
	       indent + str_split(&rest, ' ').len > text->margin + strlen("samples");
}

static int read_image_row(struct text *text, struct str line)
{
	const struct table_row *row = &text->row;

	if (!is_image_row(text, line)) {
		end_application(text);
		buf_add(&text->application, row->symbol.name);
		vec_foreach (count, &row->counts)
			vec_push(&text->untaken, *count);
		return 0;
	}
	if (!text->untaken.count)
		return input_reject(text->in, line, "an image with no application above it",
				    text->err);
	for (size_t i = 0; i < row->counts.count; i++) {
		uint64_t *untaken = &text->untaken.items[i];

		*untaken -= row->counts.items[i] < *untaken ? row->counts.items[i] : *untaken;
	}
	text->has_images = true;
	add_image(text, row->symbol.name, row->counts.items);
	return 0;
}

static void add_counts(struct text *text, enum row_kind kind, uint32_t symbol)
{
	for (size_t i = 0; i < text->row.counts.count; i++) {
		struct report_row row = { kind, group_of(text, i, text->row.application),
					  text->symbol, symbol, text->row.counts.items[i] };

		if (kind == ROW_CALLER)
			vec_push(&text->caller_rows, row);
		else
			report_add_row(&text->report, row);
	}
}

static int fail(struct text *text, const char *reason)
{
	error_format(text->err, "%s", reason);
	return input_locate_error(text->in, text->err);
}

static int read_symbol_row(struct text *text, bool is_indented)
{
	if (is_indented && str_ends_with(text->row.symbol.name, STR(SELF_SUFFIX)))
		return 0;

	uint32_t symbol = report_symbol(&text->report, text->row.symbol);
	if (is_indented) {
		add_counts(text, text->has_symbol ? ROW_CALLEE : ROW_CALLER, symbol);
		return 0;
	}
	/* Read as symbols, its callers and callees would count the same samples again. */
	if (text->has_entries && text->has_symbol)
		return fail(
			text,
			"this entry has two rows that are not indented; opreport -c must keep its indentation and its rules");
	text->symbol = symbol;
	text->has_symbol = true;
	add_counts(text, ROW_SELF, symbol);
	vec_foreach (row, &text->caller_rows) {
		row->symbol = symbol;
		report_add_row(&text->report, *row);
	}
	text->caller_rows.count = 0;
	return 0;
}

/* With -d, each symbol is followed by its addresses, which have no name. */
static bool is_detail(const struct text *text, struct str line)
{
	struct str rest = str_trim_left(line);

	return !text->has_entries && !text->columns.lists_images &&
	       indentation(line) > text->margin && text->row.symbol.tag.len &&
	       str_all(str_split(&rest, ' '), is_hex);
}

static int read_row(struct text *text, struct str line)
{
	const char *problem = columns_parse_row(&text->columns, str_trim_left(line), &text->row);

	if (is_detail(text, line))
		return 0;
	if (problem)
		return input_reject(text->in, line, problem, text->err);
	if (text->columns.lists_images)
		return read_image_row(text, line);
	return read_symbol_row(text, text->has_entries && indentation(line) > text->margin);
}

static void end_table(struct text *text)
{
	if (!text->columns.class_count)
		return;
	end_application(text);
	text->columns.class_count = text->events.count = text->classes.count = 0;
	text->has_entries = text->has_symbol = false;
	text->caller_rows.count = 0;
}

/* "Counted NAME events (what it counts) with a unit mask of 0x00 (what that means) count 1000" */
static void read_event(struct text *text, struct str rest)
{
	const char *mask_text = str_find(rest, STR("unit mask of "));
	struct str mask = mask_text
				  ? str_between(mask_text + strlen("unit mask of "), str_end(rest))
				  : STR("");
	struct str name = str_split(&rest, ' ');

	/* Only a repeat within one header is another event. */
	mask = text->events.count && str_equal(name, text->events.items[0]) ? mask : STR("");
	vec_push(&text->events, report_add_event(&text->report, name, str_split(&mask, ' ')));
}

static bool read_class(struct text *text, struct str line)
{
	struct sample sample = { 0 };
	int32_t *id = NULL;
	uint64_t number;

	if (str_cut_prefix(&line, STR("Samples on CPU "))) {
		sample.fields = SAMPLE_CPU;
		id = &sample.cpu;
	} else if (str_cut_prefix(&line, STR("Processes with a thread ID of "))) {
		sample.fields = SAMPLE_TID;
		id = &sample.tid;
	} else if (str_cut_prefix(&line, STR("Processes with a thread group ID of "))) {
		sample.fields = SAMPLE_PID;
		id = &sample.pid;
	}
	if (!id || !str_to_u64(line, &number) || number > INT32_MAX)
		return false;
	*id = (int32_t)number;
	end_table(text);
	vec_push(&text->classes, sample);
	return true;
}

static bool read_header_line(struct text *text, struct str line)
{
	if (str_cut_prefix(&line, STR("Counted "))) {
		end_table(text);
		read_event(text, line);
	} else if (str_starts_with(line, STR("Profiling through timer interrupt"))) {
		end_table(text);
		read_event(text, STR("TIMER"));
	} else if (str_starts_with(line, STR("CPU: "))) {
		end_table(text);
	} else {
		return read_class(text, line);
	}
	return true;
}

/* Columns that the header does not explain may be of different events, so they are never added. */
static struct str event_of_column(struct text *text, size_t column)
{
	struct buf name = { 0 };

	if (text->events.count == text->columns.class_count)
		return text->events.items[column];
	if (text->columns.class_count == 1)
		return STR("");
	buf_printf(&name, "column%zu", column + 1);

	struct str event = report_add_event(&text->report, buf_str(&name), STR(""));
	buf_deinit(&name);
	return event;
}

static void explain_columns(struct text *text)
{
	size_t count = text->columns.class_count;
	bool has_classes = text->classes.count == count && text->events.count <= 1;

	if (!has_classes) {
		text->classes.count = 0;
		vec_extend(&text->classes, count);
	}
	for (size_t i = 0; i < count; i++) {
		struct sample *class = &text->classes.items[i];

		if (has_classes)
			class->event = text->events.count ? text->events.items[0] : STR("");
		else
			class->event = event_of_column(text, i);
		class->fields |= class->event.len ? SAMPLE_EVENT : 0;
	}
}

/* Returns 1 if the line is a heading, 0 if not, or -1. */
static int read_heading(struct text *text, struct str line)
{
	struct columns columns = { 0 };

	if (!columns_parse_heading(&columns, str_trim_left(line)))
		return 0;
	/* Each application's images have the heading again. */
	if (text->columns.lists_images && text->columns.class_count && columns.lists_images) {
		vec_deinit(&columns.kinds);
		text->image_margin = indentation(line);
		if (text->image_margin > text->margin)
			return 1;
		/* Read as applications, the images would count the same samples again. */
		return fail(
			text,
			"this heading of an application's images is not indented; opreport's list must keep its indentation and its header");
	}
	end_table(text);
	vec_deinit(&text->columns.kinds);
	text->columns = columns;
	text->margin = indentation(line);
	text->image_margin = 0;
	text->any_heading = true;
	explain_columns(text);
	return 1;
}

static bool is_dash(char c)
{
	return c == '-';
}

static int read_line(struct text *text, struct str line)
{
	struct str words = str_trim_left(line);

	if (!words.len || read_header_line(text, words))
		return 0;

	int status = read_heading(text, line);
	if (status)
		return status;
	if (str_all(words, is_dash)) {
		text->has_entries = text->columns.class_count > 0;
		text->has_symbol = false;
		text->caller_rows.count = 0;
		return 0;
	}
	/* Above a heading, "CPU_CLK_UNHALT...|" repeats what the header said. */
	if (report_is_message(words) || (str_ends_with(words, STR("|")) && !is_digit(*words.ptr)))
		return 0;
	if (!text->columns.class_count)
		return input_reject(text->in, line, "not a line of opreport's header", text->err);
	return read_row(text, line);
}

static int read_lines(struct text *text)
{
	struct str line;
	int status;

	input_hold(text->in);
	while ((status = input_line(text->in, &line, text->err)) > 0) {
		if (read_line(text, line) < 0)
			return -1;
	}
	if (status < 0)
		return -1;
	if (!text->any_heading)
		return error_set(
			text->err,
			"%s: there is no heading such as \"samples  %%  symbol name\" to say what the columns are; run opreport without --no-header",
			text->in->name);
	end_table(text);
	if (report_flush(&text->report, text->err) < 0)
		return error_set(text->err, "%s: %s", text->in->name, text->err->text);
	return 0;
}

static int read_text(struct input *in, struct sink *sink, struct error *err)
{
	struct text text = { .in = in, .err = err, .report.sink = sink };
	int status = read_lines(&text);

	report_deinit(&text.report);
	vec_deinit(&text.columns.kinds);
	vec_deinit(&text.row.counts);
	vec_deinit(&text.events);
	vec_deinit(&text.classes);
	vec_deinit(&text.caller_rows);
	vec_deinit(&text.untaken);
	buf_deinit(&text.application);
	return status;
}

const struct format format_opreport = {
	.name = "opreport tables",
	.content = CONTENT_OPREPORT,
	.read = read_text,
};
