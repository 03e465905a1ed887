#include "lib/formats/folded.h"

#include <inttypes.h>

#include "lib/base/diag.h"
#include "lib/formats/folded_times.h"
#include "lib/input/detect.h"
#include "lib/input/input.h"
#include "lib/names/frame.h"
#include "lib/profile/comm.h"
#include "lib/profile/tree_builder.h"

struct reader {
	const struct folded_options *options;
	const struct folded_parts *parts;
	struct profile *profile;
	/*
	 * Whether the input is a differential is known only at its end. While it may be one, BEFORE
	 * is read as part of the leaf's name, and each stack's `before` counts its lines.
	 */
	bool may_be_differential;
	uint64_t stack_lines;
	uint64_t one_number_lines, two_number_lines; /* neither counts " 1 2", which can be both */
	uint64_t empty_stack_lines;
	const char *one_number_file; /* where the first such line is */
	uint64_t one_number_line;
	bool has_file_without_meta;
	const char *two_column_file; /* the first with no metadata and two numbers on every line */
	uint64_t meta_lines;
	struct buf label;
	struct times_reader times;
	bool has_skipped_times;
	struct tree_builder *builder;
	bool differential; /* as in the profile, whose memory the tree builder keeps busy */
};

struct folded_options folded_flags;

static int set_two_columns(const char *value, void *columns, struct error *err)
{
	*(enum folded_columns *)columns = COLUMNS_TWO;
	return 0;
}

static int set_one_column(const char *value, void *columns, struct error *err)
{
	*(enum folded_columns *)columns = COLUMNS_ONE;
	return 0;
}

const struct option_spec folded_option_table[] = {
	{ "diff", 0, NULL, "read lines as STACK BEFORE AFTER", set_two_columns,
	  &folded_flags.columns },
	{ "no-diff", 0, NULL, "read only a line's last number as its weight", set_one_column,
	  &folded_flags.columns },
	{ "strict", 0, NULL, "fail on a line that cannot be read", option_true,
	  &folded_flags.strict },
	{ 0 },
};

/* Takes a number off the end of *text, if a blank stands before it. */
static inline enum weight_syntax cut_number(struct str *text, struct weight *ret)
{
	const char *start = str_end(*text);

	if (!text->len || !(is_digit(start[-1]) || start[-1] == '.'))
		return WEIGHT_NOT_A_NUMBER;
	while (start > text->ptr && !is_blank(start[-1]) && start[-1] != ';')
		start--;

	struct str rest = str_trim_right(str_between(text->ptr, start));
	if (str_end(rest) == start)
		return WEIGHT_NOT_A_NUMBER;

	enum weight_syntax syntax = weight_parse(str_between(start, str_end(*text)), ret);
	if (syntax == WEIGHT_VALID)
		*text = rest;
	return syntax;
}

/* Completes the profile so far. A failure is of a line before any that the caller has met. */
static int catch_up(struct reader *reader, struct input *in, struct error *err)
{
	if (tree_builder_settle(reader->builder, &in->line_number, err) < 0)
		return input_locate_error(in, err);
	return 0;
}

/* heaptrack ends each frame with ';', and py-spy writes a sample with no frames as " 12". */
static struct str without_empty_leaves(struct str stack)
{
	while (str_cut_suffix(&stack, STR(";")))
		stack = str_trim_right(stack);
	return stack.len ? stack : STR(UNKNOWN_NAME);
}

/* Notes whether the line has another number before its weight, and says if it may be BEFORE. */
static bool count_numbers(struct reader *reader, const struct input *in, struct str text)
{
	struct weight before;
	enum weight_syntax syntax = cut_number(&text, &before);

	if (syntax == WEIGHT_VALID || syntax == WEIGHT_NEGATIVE) {
		reader->two_number_lines += text.len > 0;
	} else if (reader->one_number_lines++ == 0) {
		reader->may_be_differential = false;
		reader->one_number_file = in->name;
		reader->one_number_line = in->line_number;
	}
	return reader->may_be_differential;
}

static bool reads_times(const struct reader *reader)
{
	return reader->options->keeps_times || reader->options->order == ORDER_KEEP;
}

/* The line has its indentation, which is all that stands before an empty stack's weight. */
static int read_stack(struct reader *reader, struct input *in, struct str line, struct error *err)
{
	struct profile *profile = reader->profile;
	struct stack stack = { 0 };
	struct str text = line;
	enum weight_syntax syntax = cut_number(&text, &stack.weight);

	if (syntax == WEIGHT_VALID && reader->differential) {
		syntax = cut_number(&text, &stack.before);
		if (syntax == WEIGHT_NOT_A_NUMBER && reader->options->columns == COLUMNS_DETECT) {
			error_format(
				err,
				"this line has one weight, and all before it have two; choose with --diff or --no-diff");
			return input_locate_error(in, err);
		}
	}
	if (syntax == WEIGHT_NOT_A_NUMBER)
		return input_reject(in, line,
				    reader->differential ? "expected STACK BEFORE AFTER"
							 : "expected a stack and then its weight",
				    err);
	if (syntax != WEIGHT_VALID) {
		error_format(err,
			     syntax == WEIGHT_NEGATIVE
				     ? WEIGHT_NEGATIVE_TEXT
				     : "the weight is more than 2^64 - 1; scale the weights down");
		return input_locate_error(in, err);
	}
	if (!reader->differential && count_numbers(reader, in, text))
		stack.before = weight_of(1);
	reader->empty_stack_lines += !text.len;
	if (reads_times(reader))
		times_note_stack(&reader->times, text, stack.weight);
	text = without_empty_leaves(str_trim_left(text));

	if (reader->stack_lines++ == 0 && reader->options->order == ORDER_FROM_META)
		profile->time_order = meta_text_is(&profile->meta, "order", "time");
	return tree_builder_add(reader->builder, text, &stack, in->line_number) ? 0 : -1;
}

static int read_meta(struct reader *reader, struct input *in, struct str line, struct error *err)
{
	enum meta_status status = meta_join_line(&reader->profile->meta, line, err);

	if (status == META_UNREADABLE)
		return input_reject(in, line, err->text, err);
	return status == META_FAILED ? input_locate_error(in, err) : 0;
}

static int read_comment(struct reader *reader, struct input *in, struct str line, struct error *err)
{
	if (!reads_times(reader)) {
		reader->has_skipped_times |= times_is_clock_line(line);
		return 0;
	}
	if (!reader->times.timeline.exists && times_is_clock_line(line)) {
		if (catch_up(reader, in, err) < 0)
			return -1;
		tree_builder_note_leaves(reader->builder);
	}
	times_read_comment(&reader->times, line, buf_str(&reader->label));
	if (reader->differential && reader->times.timeline.exists)
		timeline_lose(&reader->times.timeline, "a differential has none");
	return 0;
}

static bool may_be_full(const struct reader *reader)
{
	return reader->parts->take && !times_are_whole(&reader->times) &&
	       tree_builder_bytes(reader->builder) >= reader->parts->memory_max;
}

static void restart_builder(struct reader *reader)
{
	tree_builder_restart(reader->builder, reader->parts->label ? &reader->label : NULL);
	reader->differential = reader->profile->differential;
}

static int settle_columns(struct reader *reader, struct error *err);

static int hand_over_part(struct reader *reader, struct error *err)
{
	struct profile *profile = reader->profile;

	if (profile->time_order) {
		bool all_say_so = meta_text_is(&profile->meta, "order", "time") &&
				  !reader->has_file_without_meta;

		if (reader->options->order == ORDER_KEEP || all_say_so)
			return 0;
		if (profile_forget_order(profile, err) < 0)
			return -1;
	}
	/* A part cannot wait for the input's end to learn what its numbers mean. */
	if (settle_columns(reader, err) < 0 ||
	    reader->parts->take(profile, reader->parts->context, err) < 0)
		return -1;

	struct profile full = *profile;
	profile_init(profile);
	profile->differential = full.differential;
	profile->meta = full.meta;
	full.meta = (struct meta){ 0 };
	profile_deinit(&full);
	restart_builder(reader);
	return 0;
}

static int hand_over_if_full(struct reader *reader, struct input *in, struct error *err)
{
	if (may_be_full(reader) && catch_up(reader, in, err) < 0)
		return -1;
	return may_be_full(reader) ? hand_over_part(reader, err) : 0;
}

static int read_lines(struct reader *reader, struct input *in, struct error *err)
{
	uint64_t earlier_lines = reader->stack_lines;
	uint64_t earlier_meta_lines = reader->meta_lines;
	struct str line;
	int status;

	restart_builder(reader);
	while ((status = input_line(in, &line, err)) > 0) {
		struct str text = str_trim_left(line);

		if (text.len && text.ptr[0] != '#') {
			status = read_stack(reader, in, line, err);
			if (status == 0)
				status = hand_over_if_full(reader, in, err);
		} else if (meta_is_line(text)) {
			reader->meta_lines++;
			status = read_meta(reader, in, text, err);
		} else {
			status = read_comment(reader, in, text, err);
		}
		if (status < 0)
			break;
	}
	if (catch_up(reader, in, err) < 0 || status < 0)
		return -1;
	reader->has_file_without_meta |=
		reader->meta_lines == earlier_meta_lines && reader->stack_lines > earlier_lines;
	return 0;
}

static void explain_emptiness(const struct input *in, struct error *why)
{
	if (input_first_reject(in))
		error_format(
			why,
			"%s; no line is a folded stack such as \"main;work 12\"; pcollapse makes them from a profiler's output",
			input_first_reject(in));
	else if (in->line_number)
		error_format(
			why,
			"%s: no stacks, only comments or blank lines; were any samples recorded and kept?",
			in->name);
	else
		error_format(why, "%s: the input is empty; did the command that makes it fail?",
			     in->name);
}

static int check_content(struct input *in, struct error *err)
{
	struct str head;

	if (input_peek(in, &head, err) < 0)
		return -1;

	enum content content = detect_content(head);
	if (content == CONTENT_FOLDED || content == CONTENT_UNKNOWN)
		return 0;
	return error_set(err, "%s: %s", in->name, detect_advice(content));
}

static void set_label(struct reader *reader, struct str file_name)
{
	str_cut_prefix(&file_name, STR("./"));
	reader->label.len = 0;
	frame_add_text(&reader->label, str_trim_left(file_name));
}

static int read_file(struct reader *reader, const char *path, bool is_only_file, struct error *err)
{
	uint64_t earlier_lines = reader->stack_lines;
	uint64_t earlier_meta_lines = reader->meta_lines;
	uint64_t one_number_lines = reader->one_number_lines;
	uint64_t two_number_lines = reader->two_number_lines;
	struct input in;

	if (input_open(&in, path, reader->options->strict, err) < 0)
		return -1;
	if (reader->parts->label)
		set_label(reader, str_from(in.name));

	int status = check_content(&in, err) < 0 ? -1 : read_lines(reader, &in, err);
	if (status == 0 && reader->stack_lines > earlier_lines) {
		input_warn_of_rejects(&in);
		if (!reader->two_column_file && reader->meta_lines == earlier_meta_lines &&
		    reader->one_number_lines == one_number_lines &&
		    reader->two_number_lines > two_number_lines)
			reader->two_column_file = in.name;
	} else if (status == 0) {
		explain_emptiness(&in, err);
		if (is_only_file)
			status = -1;
		else
			diag_warn("%s", err->text);
	}
	input_close(&in);
	return status;
}

/* The node for a stack whose leaf is renamed, as without_empty_leaves() would leave it. */
static uint32_t rename_leaf(struct profile *profile, uint32_t leaf, struct str name)
{
	uint32_t parent = tree_parent(&profile->tree, leaf);

	for (; !str_trim(name).len; parent = tree_parent(&profile->tree, parent)) {
		if (parent == TREE_ROOT)
			return profile_child(profile, parent, STR(UNKNOWN_NAME));
		name = profile_name(profile, parent);
	}
	return profile_child(profile, parent, name);
}

/* Moves BEFORE from each leaf's name to its column. */
static int split_off_before(struct profile *profile, struct error *err)
{
	uint32_t *node_map = xcalloc(tree_count(&profile->tree), sizeof(*node_map));
	int status = 0;

	vec_foreach (stack, &profile->stacks) {
		struct str name = profile_name(profile, stack->node);
		uint64_t lines = stack->before.whole;
		struct weight before = weight_of(0);
		enum weight_syntax syntax = cut_number(&name, &before);

		/* In " 1 2" the stack is empty. */
		if (syntax == WEIGHT_NOT_A_NUMBER) {
			syntax = weight_parse(name, &before);
			name = STR("");
		}
		if (syntax == WEIGHT_NEGATIVE) {
			status = error_set(
				err,
				"\"%.*s\": the BEFORE weight is negative; if that number is part of a name, add --no-diff",
				STR_BRIEF(profile_name(profile, stack->node)));
			break;
		}
		for (stack->before = weight_of(0); lines && status == 0; lines--) {
			if (!weight_add(&stack->before, before))
				status = error_set(err, WEIGHT_OVERFLOW_TEXT);
		}
		node_map[stack->node] = rename_leaf(profile, stack->node, name);
	}
	profile->differential = true;
	if (status == 0)
		status = profile_remap(profile, NULL, node_map, err);
	free(node_map);
	return status;
}

static int settle_columns(struct reader *reader, struct error *err)
{
	struct profile *profile = reader->profile;
	bool meta_says_two =
		meta_has(&profile->meta, "before") || meta_has(&profile->meta, "after");
	bool meta_says_one =
		profile->timeline.exists || (!meta_says_two && meta_has(&profile->meta, "weight"));
	bool may_be_differential =
		reader->may_be_differential && (reader->two_number_lines || meta_says_two);

	reader->may_be_differential = false;
	if (reader->options->columns != COLUMNS_DETECT || profile->differential)
		return 0;
	if (may_be_differential && !meta_says_one)
		return split_off_before(profile, err);
	if (meta_says_two)
		return error_set(err,
				 "the metadata describes a differential, but only %" PRIu64
				 " of %" PRIu64
				 " lines have two weights; choose with --diff or --no-diff",
				 reader->two_number_lines, reader->stack_lines);
	vec_foreach (stack, &profile->stacks)
		stack->before = weight_of(0);
	return 0;
}

/* For input that was read with one weight on each line. */
static void warn_if_like_differential(const struct reader *reader)
{
	if (reader->two_column_file)
		diag_warn(
			"%s looks like a differential, unlike the other files, so its first numbers are read as parts of names; --no-diff confirms that",
			reader->two_column_file);
	else if (reader->two_number_lines > reader->one_number_lines &&
		 !meta_has(&reader->profile->meta, "weight"))
		diag_warn(
			"%s:%" PRIu64
			": this line has one number and most have two, so their first numbers are read as parts of names; choose with --diff or --no-diff",
			reader->one_number_file, reader->one_number_line);
}

static int finish(struct reader *reader, struct error *err)
{
	struct profile *profile = reader->profile;

	if (!reader->stack_lines)
		return error_set(err, "none of the files holds a stack");
	if (reader->empty_stack_lines == reader->stack_lines)
		return error_set(
			err,
			"no line has a stack before its number, as \"main;work 12\" has; pcollapse makes folded stacks from a profiler's output");
	if (reader->has_skipped_times && reader->options->times_warning)
		diag_warn("%s", reader->options->times_warning);
	times_finish(&reader->times, tree_builder_leaves(reader->builder), profile);
	if (settle_columns(reader, err) < 0)
		return -1;
	if (reader->options->columns == COLUMNS_DETECT && !profile->differential &&
	    !profile->timeline.exists)
		warn_if_like_differential(reader);
	if (reader->has_file_without_meta && meta_exists(&profile->meta)) {
		diag_warn(
			"only some of the files have metadata, so it is dropped; pcollapse --meta adds it");
		meta_drop_all_but_partial(&profile->meta);
	}
	if (reader->parts->label)
		comm_set_depth(profile, comm_depth(profile) + 1);
	if (profile->timeline.exists)
		return reader->options->order == ORDER_KEEP ? profile_order_by_time(profile, err)
							    : profile_forget_order(profile, err);
	if (reader->options->order != ORDER_KEEP &&
	    !(profile->time_order && meta_text_is(&profile->meta, "order", "time")))
		return profile_forget_order(profile, err);
	if (meta_exists(&profile->meta))
		meta_set_text(&profile->meta, "order", STR("time"));
	return 0;
}

static struct reader reader_start(const struct folded_options *options,
				  const struct folded_parts *parts, struct profile *profile)
{
	profile->differential = options->columns == COLUMNS_TWO;
	profile->time_order = options->order == ORDER_KEEP;
	return (struct reader){
		.options = options,
		.parts = parts,
		.profile = profile,
		.builder = tree_builder_create(profile),
		.may_be_differential = options->columns == COLUMNS_DETECT,
	};
}

static int reader_end(struct reader *reader, int status, struct error *err)
{
	if (status == 0)
		status = finish(reader, err);
	tree_builder_destroy(reader->builder);
	times_reader_deinit(&reader->times);
	buf_deinit(&reader->label);
	return status;
}

int folded_read_parts(char *const *paths, const struct folded_options *options,
		      const struct folded_parts *parts, struct profile *profile, struct error *err)
{
	struct reader reader = reader_start(options, parts, profile);
	int status = 0;

	for (char *const *path = paths; *path && status == 0; path++)
		status = read_file(&reader, *path, !paths[1], err);
	return reader_end(&reader, status, err);
}

int folded_read_input(struct input *in, const struct folded_options *options,
		      struct profile *profile, struct error *err)
{
	const struct folded_parts whole = { 0 };
	struct reader reader = reader_start(options, &whole, profile);
	int status = read_lines(&reader, in, err);

	if (status == 0 && !reader.stack_lines) {
		explain_emptiness(in, err);
		status = -1;
	}
	return reader_end(&reader, status, err);
}

int folded_read(char *const *paths, const struct folded_options *options, struct profile *profile,
		struct error *err)
{
	return folded_read_parts(paths, options, &(struct folded_parts){ 0 }, profile, err);
}
