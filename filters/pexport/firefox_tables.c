#include "filters/pexport/firefox_tables.h"

#include <inttypes.h>

#include "filters/pexport/export.h"
#include "lib/encoding/json_text.h"
#include "lib/profile/frame_kinds.h"

#define NULL_CELL INT64_MIN

enum category {
	CATEGORY_OTHER,
	CATEGORY_USER,
	CATEGORY_KERNEL,
	CATEGORY_JIT,
	CATEGORY_BLOCKED
};

/* The viewer needs a grey one, and draws a transparent one as idle time. */
static const struct {
	const char *name, *color;
} categories[] = {
	[CATEGORY_OTHER] = { "Other", "grey" },
	[CATEGORY_USER] = { "User", "yellow" },
	[CATEGORY_KERNEL] = { "Kernel", "orange" },
	[CATEGORY_JIT] = { "JIT", "green" },
	[CATEGORY_BLOCKED] = { "Blocked", "transparent" },
};

typedef VEC(int64_t) column;

/* Distinct texts, each with a row in a table. */
struct named_rows {
	struct strtab texts;
	column strings;
};

struct tables {
	struct strtab strings;
	struct named_rows resources, sources;
	struct strtab func_keys;
	column func_names, func_resources, func_sources;
	column frame_funcs, frame_lines,
		frame_categories; /* a frame for each of the profile's names */
	column stack_frames, stack_callers;
};

void firefox_add_categories(struct buf *buf)
{
	for (size_t i = 0; i < ARRAY_LEN(categories); i++)
		buf_printf(buf,
			   "%c{\"name\":\"%s\",\"color\":\"%s\",\"subcategories\":[\"Other\"]}",
			   i ? ',' : '[', categories[i].name, categories[i].color);
	buf_add_char(buf, ']');
}

static enum category category_of(struct str text, const struct frame_kinds *kinds)
{
	if (frame_is_marker(text))
		return str_equal(text, STR(MARKER_OFF_CPU)) ? CATEGORY_BLOCKED : CATEGORY_OTHER;
	switch (frame_split(text).mark ?: frame_kinds_get(kinds, text)) {
	case MARK_KERNEL:
		return CATEGORY_KERNEL;
	case MARK_JIT:
	case MARK_INTERPRETED:
	case MARK_C1:
		return CATEGORY_JIT;
	default:
		return CATEGORY_USER;
	}
}

static int64_t row_of(struct tables *tables, struct named_rows *rows, struct str text, int64_t none)
{
	if (!text.len)
		return none;

	uint32_t row = strtab_intern(&rows->texts, text);
	if (row == rows->strings.count)
		vec_push(&rows->strings, strtab_intern(&tables->strings, text));
	return row;
}

static void add_frame(struct tables *tables, struct str text, const struct frame_kinds *kinds)
{
	struct export_frame frame = export_split(text);
	const int64_t key[] = { strtab_intern(&tables->strings, frame.name),
				row_of(tables, &tables->resources, frame.module, -1),
				row_of(tables, &tables->sources, frame.file, NULL_CELL) };
	uint32_t func =
		strtab_intern(&tables->func_keys, (struct str){ (const char *)key, sizeof(key) });

	if (func == tables->func_names.count) {
		vec_push(&tables->func_names, key[0]);
		vec_push(&tables->func_resources, key[1]);
		vec_push(&tables->func_sources, key[2]);
	}
	vec_push(&tables->frame_funcs, func);
	vec_push(&tables->frame_lines, frame.file.len ? (int64_t)frame.line : NULL_CELL);
	vec_push(&tables->frame_categories, category_of(text, kinds));
}

static void fill_tables(struct tables *tables, const struct profile *profile)
{
	struct frame_kinds kinds = { 0 };

	frame_kinds_load(&kinds, &profile->meta);
	vec_foreach (name, &profile->names.strings)
		add_frame(tables, *name, &kinds);
	frame_kinds_deinit(&kinds);
	for (uint32_t node = 1; node < tree_count(&profile->tree); node++) {
		int64_t parent = tree_parent(&profile->tree, node);

		vec_push(&tables->stack_frames, tree_name(&profile->tree, node));
		vec_push(&tables->stack_callers, parent == TREE_ROOT ? NULL_CELL : parent - 1);
	}
}

/* Frees the column. */
static void write_column(struct output *out, const char *name, column *cells)
{
	buf_printf(&out->buf, ",\n\"%s\":[", name);
	vec_foreach (cell, cells) {
		if (cell != cells->items)
			output_write(out, STR(","));
		if (*cell < 0)
			buf_add(&out->buf, *cell == NULL_CELL ? STR("null") : STR("-1"));
		else
			buf_add_u64(&out->buf, *cell);
	}
	buf_add_char(&out->buf, ']');
	vec_deinit(cells);
}

struct constant_column {
	const char *name, *value;
};

/* Opens a table with the columns that have one value throughout. The list ends with a NULL name. */
static void open_table(struct output *out, const char *name, size_t rows,
		       const struct constant_column *constants)
{
	buf_printf(&out->buf, ",\n\"%s\":{\"length\":%zu", name, rows);
	for (; constants->name; constants++) {
		buf_printf(&out->buf, ",\n\"%s\":[", constants->name);
		for (size_t i = 0; i < rows; i++) {
			output_write(out, i ? STR(",") : STR(""));
			buf_add(&out->buf, str_from(constants->value));
		}
		buf_add_char(&out->buf, ']');
	}
}

#define CONSTANTS(...) ((const struct constant_column[]){ __VA_ARGS__, { 0 } })

static void write_named_rows(struct output *out, const char *name, struct named_rows *rows)
{
	write_column(out, name, &rows->strings);
	strtab_deinit(&rows->texts);
	buf_add_char(&out->buf, '}');
}

void firefox_write_tables(const struct profile *profile, struct output *out)
{
	struct tables tables = { 0 };
	struct buf *buf = &out->buf;

	fill_tables(&tables, profile);
	buf_add(buf, STR("{\"stringArray\":["));
	vec_foreach (text, &tables.strings.strings) {
		output_write(out, text == tables.strings.strings.items ? STR("\n") : STR(",\n"));
		json_text_add_string(buf, *text);
	}
	buf_add_char(buf, ']');
	strtab_deinit(&tables.strings);
	strtab_deinit(&tables.func_keys);

	open_table(out, "nativeSymbols", 0,
		   CONSTANTS({ "libIndex", "" }, { "address", "" }, { "name", "" },
			     { "functionSize", "" }));
	buf_add_char(buf, '}');
	open_table(out, "resourceTable", tables.resources.strings.count,
		   CONSTANTS({ "lib", "null" }, { "host", "null" }, { "type", "0" }));
	write_named_rows(out, "name", &tables.resources);
	open_table(out, "sources", tables.sources.strings.count, CONSTANTS({ "uuid", "null" }));
	write_named_rows(out, "filename", &tables.sources);

	open_table(out, "funcTable", tables.func_names.count,
		   CONSTANTS({ "isJS", "false" }, { "relevantForJS", "false" },
			     { "lineNumber", "null" }, { "columnNumber", "null" }));
	write_column(out, "name", &tables.func_names);
	write_column(out, "resource", &tables.func_resources);
	write_column(out, "source", &tables.func_sources);
	buf_add_char(buf, '}');

	open_table(out, "frameTable", tables.frame_funcs.count,
		   CONSTANTS({ "address", "-1" }, { "inlineDepth", "0" }, { "subcategory", "0" },
			     { "nativeSymbol", "null" }, { "innerWindowID", "null" },
			     { "column", "null" }));
	write_column(out, "func", &tables.frame_funcs);
	write_column(out, "line", &tables.frame_lines);
	write_column(out, "category", &tables.frame_categories);
	buf_add_char(buf, '}');

	open_table(out, "stackTable", tables.stack_frames.count, &(struct constant_column){ 0 });
	write_column(out, "frame", &tables.stack_frames);
	write_column(out, "prefix", &tables.stack_callers);
	buf_add(buf, STR("}}"));
}
