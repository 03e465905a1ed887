/* For --source. A report gets passed around, so it holds only the lines that it can show. */
#include "flamegraph/html/report.h"
#include "lib/base/diag.h"
#include "lib/names/label.h"
#include "lib/tool/view.h"

#define CONTEXT_LINES 6
/* Minified code has lines of megabytes. */
#define LINE_COLUMNS_MAX 500

struct position {
	struct str file;
	uint64_t line;
};

static int compare_positions(const void *left, const void *right)
{
	const struct position *a = left, *b = right;
	int order = str_compare(a->file, b->file);

	return order ? order : (a->line > b->line) - (a->line < b->line);
}

static json_t *line_value(const struct graph *graph, struct str code)
{
	struct buf text = { 0 };

	source_add_code(&text, code);
	label_shorten(&text, 0, LINE_COLUMNS_MAX);

	json_t *value = json_printable(buf_str(&text), graph->settings->encoding);
	buf_deinit(&text);
	return value;
}

/* The positions are in order. */
static json_t *describe_lines(const struct graph *graph, const struct source *source,
			      const struct position *position, const struct position *end)
{
	json_t *lines = must_allocate(json_object());
	struct buf key = { 0 };

	for (uint64_t next = 1; position < end && position->line <= source->lines.count;
	     position++) {
		if (next + CONTEXT_LINES < position->line)
			next = position->line - CONTEXT_LINES;
		for (; next <= position->line + CONTEXT_LINES && next <= source->lines.count;
		     next++) {
			key.len = 0;
			buf_add_u64(&key, next);
			json_set(lines, buf_cstr(&key),
				 line_value(graph, source->lines.items[next - 1]));
		}
	}
	buf_deinit(&key);
	return lines;
}

static void add_file(json_t *files, const struct graph *graph, const struct position *first,
		     const struct position *end, struct source_gaps *gaps)
{
	json_t *file = must_allocate(json_object());
	struct source source;

	source_init(&source, first->file, &graph->settings->source_search);

	source_gaps_count(gaps, &source);

	const char *problem = !source.path ? source.why_not
			      : end[-1].line > source.lines.count
				      ? "is too short to be what was built"
				      : "";
	json_set(file, "file", json_printable(first->file, graph->settings->encoding));
	json_set(file, "problem", json_string(problem));
	json_set(file, "lines", describe_lines(graph, &source, first, end));
	json_push(files, file);
	source_deinit(&source);
}

json_t *report_excerpts(const struct graph *graph)
{
	json_t *files = must_allocate(json_array());
	VEC(struct position) positions = { 0 };
	struct source_gaps gaps = { 0 };

	vec_foreach (name, &graph->outline.names) {
		struct frame_parts parts = frame_split(*name);
		uint64_t line;

		if (str_to_u64(parts.line, &line) && line && line <= UINT32_MAX)
			vec_push(&positions, (struct position){ parts.file, line });
	}
	vec_sort(&positions, compare_positions);
	for (size_t first = 0, end = 0; first < positions.count; first = end) {
		while (end < positions.count &&
		       str_equal(positions.items[end].file, positions.items[first].file))
			end++;
		add_file(files, graph, &positions.items[first], positions.items + end, &gaps);
	}
	if (!positions.count)
		diag_warn("--source: " VIEW_NO_POSITIONS_TEXT);
	source_gaps_warn(&gaps);
	vec_deinit(&positions);
	return files;
}
