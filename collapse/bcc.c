/*
 * The default text of bcc's profile, offcputime, offwaketime, wakeuptime and stackcount, in Python
 * or on libbpf. An entry has a line for each frame, then one for the thread and one for the value.
 * From the bottom up, its lines are the stack that the tool prints with -f.
 */

#include "collapse/aggregation.h"
#include "collapse/backtrace.h"
#include "lib/base/clock.h"
#include "lib/base/diag.h"
#include "lib/input/signatures.h"
#include "lib/names/frame.h"

static const struct tool_traits {
	const char *unit, *event;
	uint64_t factor;
	unsigned id_field; /* what the number after the comm is */
} tools[] = {
	[BCC_NONE] = { NULL, "", 1, SAMPLE_PID },
	[BCC_PROFILE] = { "samples", "", 1, SAMPLE_PID },
	[BCC_OFFCPUTIME] = { "ns", EVENT_OFF_CPU, NS_PER_US, SAMPLE_TID },
	[BCC_OFFWAKETIME] = { "ns", "", NS_PER_US, SAMPLE_TID },
	[BCC_WAKEUPTIME] = { "ns", "", NS_PER_US, SAMPLE_TID },
	[BCC_STACKCOUNT] = { "events", "", 1, SAMPLE_PID },
};

struct reader {
	struct aggregation counts;
	struct buf entry;        /* its lines so far */
	struct line_cache sides; /* the kind of a line is whether it is the kernel's */
	enum bcc_tool tool;
	bool is_kernel_only;
	bool is_indented; /* if so, a line that is not belongs to no entry */
	bool started;
};

/* Under Python 3, some versions print a name as b'name'. */
static struct str unquoted(struct str text)
{
	struct str inside = text;

	return str_cut_prefix(&inside, STR("b'")) && str_cut_suffix(&inside, STR("'")) ? inside
										       : text;
}

/* Takes off a last word in these brackets, and gives what is inside; empty if there is none. */
static struct str cut_bracketed(struct str *text, char open, char close)
{
	struct str word = str_last_word(*text);

	if (word.len < 3 || *word.ptr != open || str_end(word)[-1] != close)
		return STR("");
	*text = str_trim_right(str_between(text->ptr, word.ptr));
	return str_between(word.ptr + 1, str_end(word) - 1);
}

/* A name, with any of the parts of "#2 0x4005d0 f+0x1c [app]" or "f+0x1c (app+0x5d0)". */
static struct raw_frame parse_frame(struct str line, struct str *position)
{
	struct str module = STR("");
	uint64_t number;

	line = unquoted(line);
	backtrace_cut_number(&line, &number);

	struct str last = str_last_word(line);
	if (last.len < line.len && str_find(last, STR("+0x"))) {
		module = cut_bracketed(&line, '(', ')');
		if (module.len)
			module = str_between(module.ptr, str_find_last_char(module, '+'));
	} else if (last.len < line.len && !str_equal(last, STR(UNKNOWN_NAME))) {
		module = cut_bracketed(&line, '[', ']');
	}

	struct raw_frame raw = aggregation_parse_frame(line, position);
	raw.symbol = unquoted(str_trim_left(raw.symbol));
	if (module.len)
		raw.module = module;
	return raw;
}

/* The line between the kernel's stack and the user's, with -d. */
static bool is_delimiter(struct str line)
{
	return str_equal(line, STR("-")) || str_equal(line, STR("--"));
}

static bool is_kernel_frame(struct reader *reader, struct str line)
{
	struct line_key key = line_key_of(line, STR(""));
	const struct cached_line *known = line_cache_find(&reader->sides, &key, 0);

	if (known)
		return known->kind;

	struct str position;
	struct raw_frame raw = parse_frame(line, &position);
	bool is_kernel = aggregation_is_kernel_entry(raw) || str_equal(raw.module, STR("kernel")) ||
			 str_equal(line, STR("[Missed Kernel Stack]"));

	line_cache_add(&reader->sides, &key, 0, is_kernel, &(struct frame){ 0 }, 0);
	return is_kernel;
}

/* Adds a thread's frames. Those of a waker run from the root to the leaf, so the kernel's are last.
 */
static void add_frames(struct reader *reader, struct str lines, bool is_waker)
{
	const char *border = NULL;

	for (struct str rest = lines; rest.len && !(is_waker && border);) {
		struct str line = str_split(&rest, '\n');

		if (is_delimiter(line) || is_kernel_frame(reader, line))
			border = is_waker ? line.ptr : str_end(line);
	}
	while (lines.len) {
		struct str line = str_split(&lines, '\n');
		bool is_kernel = border && (is_waker ? line.ptr >= border : line.ptr < border);

		if (!is_delimiter(line))
			aggregation_add_stack(
				&reader->counts,
				(struct stack_key){ line, is_kernel || reader->is_kernel_only });
	}
}

/* "comm 12", or "comm" in older versions of offwaketime. */
static struct str cut_id(struct str *thread)
{
	struct str id = str_last_word(*thread);

	if (id.len == thread->len || !str_all(id, is_digit))
		return STR("");
	*thread = str_trim_right(str_between(thread->ptr, id.ptr));
	return id;
}

/* Takes off the last line if it is "-  comm (12)", "comm [12]", "target: comm 12" or "waker: comm".
 */
static void cut_thread(const struct reader *reader, struct str *lines, struct sample *sample)
{
	const char *newline = str_find_last_char(*lines, '\n');
	struct str line = newline ? str_between(newline + 1, str_end(*lines)) : *lines;
	struct str comm = line, id = STR("");
	struct str label = str_take_word(&comm);
	uint64_t number;

	if (str_equal(label, STR("-"))) {
		id = cut_bracketed(&comm, '(', ')');
	} else if (str_equal(label, STR("target:"))) {
		id = cut_id(&comm);
	} else if (!str_equal(label, STR("waker:"))) {
		comm = line;
		id = cut_bracketed(&comm, '[', ']');
		if (!str_all(id, is_digit))
			return;
	}
	lines->len -= line.len;
	sample->comm = unquoted(comm);
	sample->fields |= SAMPLE_COMM;
	if (str_to_u64(id, &number) && number <= INT32_MAX) {
		sample->fields |= tools[reader->tool].id_field;
		*(sample->fields & SAMPLE_TID ? &sample->tid : &sample->pid) = (int32_t)number;
	}
}

static void add_label(struct reader *reader, struct str text)
{
	import_folded_frame(reader->counts.sink, text, &reader->counts.sink->frames);
}

/* Adds and takes off offwaketime's lines down to "--  --", or wakeuptime's first. */
static void cut_other_thread(struct reader *reader, struct str *lines)
{
	struct str rest = *lines;
	struct str comm = str_split(&rest, '\n');
	struct str label = str_take_word(&comm);
	bool is_waker = str_equal(label, STR("waker:"));

	if (!is_waker && !str_equal(label, STR("target:")))
		return;
	if (is_waker)
		cut_id(&comm);
	add_label(reader, comm.len ? unquoted(comm) : STR(UNKNOWN_NAME));
	*lines = rest;
	while (is_waker && rest.len) {
		struct str line = str_split(&rest, '\n');
		struct str first = str_take_word(&line);

		if (is_delimiter(first) && is_delimiter(line)) {
			add_frames(reader, str_between(lines->ptr, first.ptr), true);
			add_label(reader, STR("--"));
			*lines = rest;
			break;
		}
	}
}

static int end_entry(struct reader *reader, struct str value, struct error *err)
{
	const struct tool_traits *tool = &tools[reader->tool];
	struct sample sample = { .event = str_from(tool->event), .sum.unit = tool->unit };
	struct str lines = buf_str(&reader->entry);

	if (sample.event.len)
		sample.fields |= SAMPLE_EVENT;
	if (reader->tool == BCC_OFFCPUTIME)
		add_label(reader, STR(MARKER_OFF_CPU));
	cut_thread(reader, &lines, &sample);
	cut_other_thread(reader, &lines);
	add_frames(reader, lines, false);
	reader->entry.len = 0;
	reader->started = true;
	return aggregation_end_entry(&reader->counts, sample, value, tool->factor, err);
}

static int read_heading(struct reader *reader, struct str line, struct error *err)
{
	/* What stands above the first is a title. */
	if (!reader->started)
		reader->entry.len = 0;
	reader->started = true;
	reader->tool = signature_of_bcc_heading(line);
	reader->is_kernel_only = str_find(line, STR(" by kernel "));
	return aggregation_drop_entry(&reader->counts, &reader->entry,
				      "the entry above this line has no value", err);
}

static bool is_time_char(char c)
{
	return is_digit(c) || c == ':';
}

/* The time is that of stackcount -T. */
static bool is_passed_over(struct str line)
{
	return !line.len || (*line.ptr == '#' && !backtrace_is_like_frame(line)) ||
	       str_equal(line, STR("^C")) || str_equal(line, STR("Detaching...")) ||
	       str_all(line, is_time_char);
}

static int read_line(struct reader *reader, struct str line, struct error *err)
{
	struct str text = str_trim_left(line);
	bool is_stray = reader->is_indented && text.len == line.len;

	if (signature_of_bcc_heading(text) != BCC_NONE)
		return read_heading(reader, text, err);
	if (str_is_integer(text) && !is_stray)
		return end_entry(reader, text, err);
	if (is_passed_over(text))
		return 0;
	if (!is_stray)
		return aggregation_add_line(&reader->counts, &reader->entry, text, err);
	if (reader->started)
		return input_reject(reader->counts.in, text, "expected a frame or a value", err);
	reader->entry.len = 0;
	return 0;
}

static bool has_indented_value(struct str head)
{
	while (head.len) {
		struct str line = str_split(&head, '\n');

		if (str_is_integer(str_trim(line)) && is_blank(*line.ptr))
			return true;
	}
	return false;
}

static int read_bcc(struct input *in, struct sink *sink, struct error *err)
{
	struct str head, line;
	int status;

	if (input_peek(in, &head, err) < 0)
		return -1;

	struct reader reader = { .is_indented = has_indented_value(head) };
	aggregation_init(&reader.counts, in, sink, parse_frame);
	line_cache_init(&reader.sides);
	while ((status = input_line(in, &line, err)) > 0 &&
	       (status = read_line(&reader, line, err)) == 0)
		;
	if (status == 0)
		status = aggregation_drop_entry(&reader.counts, &reader.entry,
						"the last entry is cut short", err);
	if (status == 0 && reader.started && reader.tool == BCC_NONE)
		diag_warn("%s: the tool's first line is missing, so the weights have no unit",
			  in->name);
	buf_deinit(&reader.entry);
	line_cache_deinit(&reader.sides);
	aggregation_deinit(&reader.counts);
	return status;
}

const struct format format_bcc = { .name = "bcc stacks", .content = CONTENT_BCC, .read = read_bcc };
