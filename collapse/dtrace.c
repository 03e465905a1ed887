/*
 * The aggregations that DTrace prints: an entry's keys and then its value, all on one line, except
 * that a key which is a stack ends that line and has one of its own for each frame.
 */

#include "collapse/aggregation.h"
#include "lib/base/diag.h"
#include "lib/names/symbol.h"

/* The default of the option stackindent. */
#define FRAME_INDENT 14
/* The column where a first key of 32 bits ends, such as pid. A value has 64. */
#define NUMBER_KEY_WIDTH 9

struct reader {
	struct aggregation aggregation;
	/* The entry so far. An empty line in frames ends a stack. */
	struct buf frames, keys;
	bool started, has_blank_lines;
	/* Of the entry before: how many keys it had beside its stacks, and if any came after them.
	 */
	size_t label_count;
	bool has_entry, has_late_keys;
	bool keys_differ;
};

static struct str cut_module(struct str *line)
{
	return str_find_char(*line, '`') ? str_split(line, '`') : STR("");
}

/* "module`function+0x1c", "module`0x4005d0", "0x4005d0", or what a ustack helper says. */
static struct raw_frame parse_frame(struct str line, struct str *position)
{
	struct str module = cut_module(&line);
	struct raw_frame raw = aggregation_parse_frame(line, position);

	raw.module = module;
	return raw;
}

/* A kernel stack starts in the kernel proper: that of Linux, Solaris, FreeBSD or macOS. */
static bool is_in_kernel(struct str line)
{
	static const char *const names[] = { "unix", "genunix", "kernel", "mach_kernel" };
	struct str module = cut_module(&line);

	for (size_t i = 0; i < ARRAY_LEN(names); i++) {
		if (str_equal(module, str_from(names[i])))
			return true;
	}
	return module_is_kernel(module) || str_starts_with(module, STR("kernel."));
}

/* Looks at no more of a long name than its first byte. */
static bool starts_with_integer(struct str text)
{
	return (is_digit(*text.ptr) || *text.ptr == '-') && str_is_integer(str_take_word(&text));
}

static bool is_frame(struct str line)
{
	struct str text = str_trim_left(line);

	if (!text.len || starts_with_integer(text))
		return false;
	if (line.len - text.len >= FRAME_INDENT)
		return true;
	return (str_find_char(text, '`') || str_starts_with(text, STR("0x"))) && *text.ptr != '`' &&
	       !str_is_integer(str_last_word(text));
}

static void split_stacks(struct aggregation *aggregation, struct str frames)
{
	bool in_stack = false, has_callers = false;

	while (frames.len) {
		struct str line = str_split(&frames, '\n');

		has_callers |= in_stack && line.len;
		if (!in_stack && line.len)
			vec_push(&aggregation->stacks, (struct stack_key){ .lines = line });
		in_stack = line.len;
		if (!in_stack)
			continue;

		struct stack_key *stack = &vec_last(&aggregation->stacks);
		stack->lines = str_between(stack->lines.ptr, str_end(line));
		if (!frames.len || *frames.ptr == '\n')
			stack->is_kernel = is_in_kernel(line);
	}
	/* In double-spaced text each frame seems a stack, and they must keep their order. */
	for (size_t i = aggregation->stacks.count; i > 1 && !has_callers; i--)
		aggregation->stacks.items[i - 2].is_kernel |=
			aggregation->stacks.items[i - 1].is_kernel;
}

/* Keys are padded, so one blank is part of a name. */
static void split_labels(struct aggregation *aggregation, struct str keys)
{
	while (keys.len) {
		for (struct str line = str_split(&keys, '\n'); (line = str_trim_left(line)).len;) {
			const char *gap = str_find(line, STR("  "));
			struct str key = gap ? str_between(line.ptr, gap) : line;

			vec_push(&aggregation->labels, key);
			line = str_skip(line, key.len);
		}
	}
}

/* The line has the value, and any keys that follow the last stack. */
static int end_entry(struct reader *reader, struct str line, struct error *err)
{
	struct aggregation *aggregation = &reader->aggregation;
	struct str value = str_last_word(line);
	struct str late_keys = str_trim(str_between(line.ptr, value.ptr));

	split_stacks(aggregation, buf_str(&reader->frames));
	split_labels(aggregation, buf_str(&reader->keys));
	split_labels(aggregation, late_keys);
	reader->keys_differ |=
		reader->has_entry && reader->label_count != aggregation->labels.count;
	reader->label_count = aggregation->labels.count;
	reader->has_late_keys = late_keys.len;
	reader->started = reader->has_entry = true;
	reader->frames.len = reader->keys.len = 0;
	return aggregation_end_entry(aggregation, (struct sample){ .event = STR("") }, value, 1,
				     err);
}

static int drop_entry(struct reader *reader, const char *reason, struct error *err)
{
	if (reader->frames.len || !reader->started)
		reader->keys.len = 0;
	return aggregation_drop_entry(&reader->aggregation,
				      reader->frames.len ? &reader->frames : &reader->keys, reason,
				      err);
}

/* "CPU ID FUNCTION:NAME", and the line under it for each probe that fires. */
static bool is_probe_line(struct str line)
{
	struct str cpu = str_take_word(&line);
	struct str id = str_take_word(&line);

	return (str_equal(cpu, STR("CPU")) || (str_all(cpu, is_digit) && str_all(id, is_digit))) &&
	       str_find_char(str_take_word(&line), ':');
}

/* A number can also be the last key before a stack, which may be empty. */
static bool ends_in_value(const struct reader *reader, struct str line, bool is_above_frame)
{
	struct str text = str_trim_left(line);

	/* The next entry never has its first frame right under a value. */
	if (!str_is_integer(str_last_word(text)) || (is_above_frame && reader->has_blank_lines))
		return false;
	if (reader->frames.len)
		return true;
	if (!str_is_integer(text))
		return reader->has_late_keys;
	return reader->keys.len || line.len != NUMBER_KEY_WIDTH;
}

static int read_line(struct reader *reader, struct str line, bool is_above_frame, struct error *err)
{
	const struct aggregation *aggregation = &reader->aggregation;
	struct str text = str_trim_left(line);

	reader->has_blank_lines |= !text.len;
	/* Scripts print "-" between two stacks. */
	if (!text.len || str_equal(text, STR("-")))
		return aggregation_add_line(aggregation, &reader->frames, STR(""), err);
	if (*text.ptr == '#' || str_equal(text, STR("^C")) ||
	    str_starts_with(text, STR("dtrace: description ")))
		return 0;
	if (str_find_char(text, '-') && str_find(text, STR("- Distribution -"))) {
		error_format(err, "the value is a histogram; use count() or sum()");
		return input_locate_error(aggregation->in, err);
	}
	if (is_frame(line)) {
		reader->started = true;
		return aggregation_add_line(aggregation, &reader->frames, text, err);
	}
	if (is_probe_line(text))
		return drop_entry(
			reader,
			"the stack above has no value; aggregate it, as in @[stack()] = count()",
			err);
	/* Above the first entry is a title, or the script's own output. */
	if (!reader->started && text.len == line.len && !is_above_frame && !str_is_integer(text)) {
		reader->keys.len = 0;
		return 0;
	}
	if (str_starts_with(text, STR("dtrace: ")))
		return input_reject(aggregation->in, text, "DTrace reported a problem", err);
	if (ends_in_value(reader, line, is_above_frame))
		return end_entry(reader, text, err);
	if (!reader->frames.len &&
	    drop_entry(reader, "expected a stack under the line above", err) < 0)
		return -1;
	return aggregation_add_line(aggregation, &reader->keys, text, err);
}

/* Each line is read once the next is known. */
static int read_lines(struct reader *reader, struct input *in, struct error *err)
{
	struct buf held = { 0 };
	struct str next;
	int status = input_line(in, &next, err);

	while (status > 0) {
		uint64_t line_number = in->line_number;

		held.len = 0;
		buf_add(&held, next);
		status = input_line(in, &next, err);
		if (status < 0)
			break;
		in->line_number = line_number;
		if (read_line(reader, buf_str(&held), status && is_frame(next), err) < 0)
			status = -1;
		in->line_number += status > 0;
	}
	buf_deinit(&held);
	return status;
}

static int read_dtrace(struct input *in, struct sink *sink, struct error *err)
{
	struct reader reader = { 0 };

	aggregation_init(&reader.aggregation, in, sink, parse_frame);

	int status = read_lines(&reader, in, err);
	if (status == 0)
		status = drop_entry(&reader, "the last entry has no value", err);
	if (status == 0 && reader.keys_differ)
		diag_warn(
			"%s: the entries differ in their keys, and all were added up; print one aggregation at a time",
			in->name);
	buf_deinit(&reader.frames);
	buf_deinit(&reader.keys);
	aggregation_deinit(&reader.aggregation);
	return status;
}

const struct format format_dtrace = { .name = "DTrace stacks",
				      .content = CONTENT_DTRACE,
				      .read = read_dtrace };
