#include "collapse/firefox/tables.h"

#include "lib/names/frame.h"

#define NO_ROW SIZE_MAX

/* From versions 71 and 75 on, these bits of a row's "flags" take the place of nulls. */
enum {
	FRAME_IS_INLINED = 1,
	FRAME_HAS_LIB = 2,
	FRAME_HAS_LINE = 16,
	FUNC_IS_JS = 1,
	FUNC_HAS_RESOURCE = 4,
	FUNC_HAS_SOURCE = 8,
	FUNC_HAS_LINE = 16,
};

struct stack_row {
	size_t frame, caller; /* the caller is an earlier row, or NO_ROW */
};

/* What the rows of the frame table refer to. */
struct frame_tables {
	const json_t *frames, *funcs, *resources, *sources, *strings;
};

struct described_frame {
	struct str name, module, file;
	size_t line, lib; /* or NO_ROW */
	bool is_inlined, is_js;
};

void stack_tables_deinit(struct stack_tables *tables)
{
	frame_store_deinit(&tables->frames);
	vec_deinit(&tables->stacks);
}

static size_t row_of(const json_t *value)
{
	return json_is_integer(value) && json_integer_value(value) >= 0 &&
			       json_integer_value(value) < INT32_MAX
		       ? (size_t)json_integer_value(value)
		       : NO_ROW;
}

static bool has_flag(const json_t *table, size_t row, int flag)
{
	return json_integer_value(table_cell(table, "flags", row)) & flag;
}

static size_t optional_cell(const json_t *table, const char *column, size_t row, int flag)
{
	if (json_object_get(table, "flags") && !has_flag(table, row, flag))
		return NO_ROW;
	return row_of(table_cell(table, column, row));
}

static struct str text_at(const struct frame_tables *from, const json_t *index)
{
	return import_json_string(json_array_get(from->strings, row_of(index)));
}

static struct described_frame describe(const struct frame_tables *from, size_t row)
{
	size_t func = row_of(table_cell(from->frames, "func", row));
	size_t resource = optional_cell(from->funcs, "resource", func, FUNC_HAS_RESOURCE);
	size_t source = optional_cell(from->funcs, "source", func, FUNC_HAS_SOURCE);
	struct described_frame frame = {
		.name = text_at(from, table_cell(from->funcs, "name", func)),
		.module = text_at(from, table_cell(from->resources, "name", resource)),
		.file = text_at(from, table_cell(from->funcs, "fileName", func)
					      ?: table_cell(from->sources, "filename", source)),
		.line = optional_cell(from->frames, "line", row, FRAME_HAS_LINE),
		.lib = optional_cell(from->frames, "lib", row, FRAME_HAS_LIB),
		.is_inlined =
			json_integer_value(table_cell(from->frames, "inlineDepth", row)) > 0 ||
			has_flag(from->frames, row, FRAME_IS_INLINED),
		.is_js = json_is_true(table_cell(from->funcs, "isJS", func)) ||
			 has_flag(from->funcs, func, FUNC_IS_JS),
	};

	if (frame.line == NO_ROW)
		frame.line = optional_cell(from->funcs, "lineNumber", func, FUNC_HAS_LINE);
	if (frame.lib == NO_ROW)
		frame.lib = row_of(table_cell(from->resources, "lib", resource));
	return frame;
}

static void add_folded_frame(struct stack_tables *tables, const struct described_frame *frame)
{
	struct buf text = { 0 };

	if (frame->module.len) {
		buf_add(&text, frame->module);
		buf_add_char(&text, '`');
	}
	buf_add(&text, frame->name);
	if (frame->file.len && frame->line != NO_ROW) {
		buf_add_char(&text, ':');
		buf_add(&text, frame->file);
		buf_printf(&text, ":%zu", frame->line);
	}
	import_folded_frame(tables->sink, buf_str(&text), &tables->frames.frames);
	buf_deinit(&text);
}

static void add_found_frames(struct stack_tables *tables, struct raw_frame raw,
			     const struct source_frames *found)
{
	vec_foreach (frame, &found->frames) {
		raw.symbol = frame->name;
		raw.inlined = frame != &vec_last(&found->frames);
		import_frame(tables->sink, &raw, str_from(frame->file ?: ""), frame->line,
			     &tables->frames.frames);
	}
}

/* A function with no name is called by its offset in the library, as in "0x1317". */
static void add_frame(struct stack_tables *tables, const struct described_frame *frame)
{
	struct raw_frame raw = { .symbol = frame->name,
				 .module = frame->module,
				 .inlined = frame->is_inlined };
	const struct source_frames *found = NULL;
	frame_list *frames = &tables->frames.frames;
	struct str digits = frame->name;
	uint64_t offset;

	if (str_cut_prefix(&digits, STR("0x")) && str_hex_to_u64(digits, &offset)) {
		raw.symbol = STR("");
		raw.address = digits;
		found = libraries_look_up(tables->libraries, frame->lib, offset);
	}
	if (found) {
		add_found_frames(tables, raw, found);
		return;
	}

	struct buf path = { 0 };
	import_add_script_path(&path, frame->file);
	import_frame(tables->sink, &raw, buf_str(&path), frame->line == NO_ROW ? 0 : frame->line,
		     frames);
	if (frame->is_js)
		vec_last(frames).flags = (vec_last(frames).flags & ~FRAME_KERNEL) | FRAME_JIT;
	buf_deinit(&path);
}

static int load_frames(struct stack_tables *tables, const struct frame_tables *from,
		       struct error *err)
{
	size_t count = json_array_size(json_object_get(from->frames, "func"));

	tables->frames.frames.count = tables->frames.ends.count = 0;
	for (size_t row = 0; row < count; row++) {
		const json_t *name = table_cell(from->funcs, "name",
						row_of(table_cell(from->frames, "func", row)));
		struct described_frame frame = describe(from, row);

		if (row_of(name) >= json_array_size(from->strings))
			return error_set(err, FIREFOX_DAMAGED "a frame has no function");
		if (tables->is_ours)
			add_folded_frame(tables, &frame);
		else
			add_frame(tables, &frame);
		frame_store_end_entry(&tables->frames);
	}
	return 0;
}

/* From version 66 on, a row says how far back its caller is, or 0. */
static int load_stacks(struct stack_tables *tables, const json_t *table, struct error *err)
{
	size_t count = json_array_size(json_object_get(table, "frame"));

	tables->stacks.count = 0;
	for (size_t row = 0; row < count; row++) {
		struct stack_row stack = { row_of(table_cell(table, "frame", row)),
					   row_of(table_cell(table, "prefix", row)) };
		size_t back = row_of(table_cell(table, "prefixOffset", row));

		if (back && back != NO_ROW)
			stack.caller = back <= row ? row - back : row;
		if (stack.frame >= tables->frames.ends.count ||
		    (stack.caller != NO_ROW && stack.caller >= row))
			return error_set(err,
					 FIREFOX_DAMAGED "a stack lacks its frame or its caller");
		vec_push(&tables->stacks, stack);
	}
	return 0;
}

int stack_tables_load(struct stack_tables *tables, const json_t *profile, const json_t *thread,
		      struct error *err)
{
	const json_t *shared = json_object_get(profile, "shared");
	const json_t *owner = json_object_get(thread, "stackTable") ? thread : shared;
	struct frame_tables from = {
		.frames = json_object_get(owner, "frameTable"),
		.funcs = json_object_get(owner, "funcTable"),
		.resources = json_object_get(owner, "resourceTable"),
		.sources = json_object_get(shared, "sources"),
		.strings = json_object_get(thread, "stringArray")
				   ?: json_object_get(shared, "stringArray"),
	};

	if (owner == tables->owner)
		return 0;
	tables->owner = owner;
	if (load_frames(tables, &from, err) < 0)
		return -1;
	return load_stacks(tables, json_object_get(owner, "stackTable"), err);
}

int stack_tables_add_frames(const struct stack_tables *tables, const json_t *index,
			    struct error *err)
{
	size_t row = row_of(index);

	if (row >= tables->stacks.count)
		return error_set(err, FIREFOX_DAMAGED "a sample's stack is missing");
	for (; row != NO_ROW; row = tables->stacks.items[row].caller) {
		if (import_entry(tables->sink, &tables->frames, tables->stacks.items[row].frame,
				 err) < 0)
			return -1;
	}
	return 0;
}
