#include "lib/input/signatures.h"

#include "lib/base/utf8.h"
#include "lib/encoding/exchange.h"
#include "lib/encoding/protobuf.h"

#define CUT_LINE_MIN 8192

/* A value type, a mapping, a location or a function. Its first tag is a backspace, unlike text. */
static bool is_pprof_record(struct str bytes)
{
	struct cursor cur = { .rest = bytes };
	struct proto_field field;

	if (!proto_next(&cur, &field) || field.number != 1 || field.type != WIRE_VARINT)
		return false;
	while (proto_next(&cur, &field))
		;
	return !cur.failed;
}

/* Writers differ in the order of their fields. */
static bool is_pprof(struct str head)
{
	struct cursor cur = { .rest = head };
	struct proto_field field;

	while (proto_next(&cur, &field)) {
		bool holds_bytes =
			field.number <= PPROF_STRING || field.number == PPROF_PERIOD_TYPE;

		if (field.number > PPROF_DEFAULT_TYPE + 1 ||
		    (field.type != (holds_bytes ? WIRE_BYTES : WIRE_VARINT) &&
		     field.number != PPROF_COMMENT))
			return false;
		if (field.number == PPROF_STRING ? !field.bytes.len
						 : holds_bytes && is_pprof_record(field.bytes))
			return true;
	}
	return false;
}

static struct str skip_space(struct str text)
{
	while (text.len && (is_blank(*text.ptr) || *text.ptr == '\n'))
		text = str_skip(text, 1);
	return text;
}

/* Or an array of objects, as a Chrome trace may be. */
static bool starts_object(struct str text)
{
	if (str_cut_prefix(&text, STR("[")))
		text = skip_space(text);
	if (!str_cut_prefix(&text, STR("{")))
		return false;
	text = skip_space(text);
	if (!str_cut_prefix(&text, STR("\"")))
		return false;
	str_split(&text, '"');
	return str_starts_with(skip_space(text), STR(":"));
}

struct str signature_find_json(struct str text)
{
	for (; text.len; str_split(&text, '\n')) {
		text = skip_space(text);
		str_cut_prefix(&text, STR(UTF8_BOM));
		if (starts_object(text))
			break;
	}
	return text;
}

static bool has_key(struct str json, struct str quoted)
{
	for (const char *at; (at = str_find(json, quoted));) {
		json = skip_space(str_between(at + quoted.len, str_end(json)));
		if (str_starts_with(json, STR(":")))
			return true;
	}
	return false;
}

static enum content signature_of_json(struct str json)
{
	struct str rest = json;
	struct str first_line = str_trim(str_split(&rest, '\n'));

	if (has_key(json, STR("\"preprocessedProfileVersion\"")) ||
	    (has_key(json, STR("\"meta\"")) && has_key(json, STR("\"interval\"")) &&
	     has_key(json, STR("\"processType\""))))
		return CONTENT_FIREFOX;
	/* DevTools puts its metadata first, and that may fill the head. */
	if (has_key(json, STR("\"traceEvents\"")) || has_key(json, STR("\"ph\"")) ||
	    (has_key(json, STR("\"metadata\"")) && str_find(json, STR("\"DevTools\""))))
		return CONTENT_CHROME_TRACE;
	if (has_key(json, STR("\"selfSize\"")))
		return CONTENT_JSON;
	if (has_key(json, STR("\"callFrame\"")) || has_key(json, STR("\"timeDeltas\"")) ||
	    has_key(json, STR("\"hitCount\"")))
		return CONTENT_CPUPROFILE;
	if (str_find(json, STR("speedscope.app")) && has_key(json, STR("\"$schema\"")))
		return CONTENT_SPEEDSCOPE;
	if ((has_key(json, STR("\"shared\"")) && has_key(json, STR("\"frames\""))) ||
	    (has_key(json, STR("\"profiles\"")) &&
	     (str_find(json, STR("\"sampled\"")) || str_find(json, STR("\"evented\"")))))
		return CONTENT_SPEEDSCOPE;
	/* A folded stack may start as JSON does, but it ends in a weight. A cut line may only seem
	 * to. */
	if (first_line.len == json.len && json.len >= CUT_LINE_MIN)
		return CONTENT_JSON;
	return first_line.len && is_digit(str_end(first_line)[-1]) ? CONTENT_UNKNOWN : CONTENT_JSON;
}

static bool is_word_char(char c)
{
	return is_alpha(c) || is_digit(c) || c == '_';
}

struct str signature_cut_map_name(struct str *line)
{
	size_t len = 1;

	if (!str_starts_with(*line, STR("@")))
		return STR("");
	while (len < line->len && is_word_char(line->ptr[len]))
		len++;
	if (len == line->len || line->ptr[len] != '[')
		return STR("");

	struct str name = str_take(*line, len);
	*line = str_skip(*line, len + 1);
	return name;
}

/* "@[" or "@[comm," before a stack, or all of "@[comm]: 12". */
static bool is_bpftrace_line(struct str line)
{
	if (!signature_cut_map_name(&line).len)
		return false;

	const char *end = str_find(line, STR("]: "));
	return !line.len || str_ends_with(line, STR(",")) ||
	       (end && !str_find_char(line, ';') &&
		str_is_integer(str_between(end + 3, str_end(line))));
}

enum bcc_tool signature_of_bcc_heading(struct str line)
{
	if (str_starts_with(line, STR("Sampling at ")) &&
	    (str_find(line, STR(" Hertz of ")) || str_find(line, STR(" events of "))))
		return BCC_PROFILE;
	if (!str_cut_prefix(&line, STR("Tracing ")))
		return BCC_NONE;
	if (str_starts_with(line, STR("off-CPU time (us)")))
		return BCC_OFFCPUTIME;
	if (str_starts_with(line, STR("blocked time (us)")))
		return str_find(line, STR(" and waker ")) ? BCC_OFFWAKETIME : BCC_WAKEUPTIME;
	str_take_word(&line);
	return str_starts_with(line, STR("functions for \"")) ? BCC_STACKCOUNT : BCC_NONE;
}

/* The line above an entry's value: "-   comm (12)", "target: comm" or "waker: comm". */
static bool is_bcc_comm_line(struct str line)
{
	struct str label = str_take_word(&line);

	if (str_equal(label, STR("-")))
		return str_ends_with(line, STR(")"));
	return line.len && (str_equal(label, STR("target:")) || str_equal(label, STR("waker:")));
}

/* "module`function+0x1c", where a name with blanks needs the offset to tell it from a stack. */
static bool is_dtrace_frame(struct str line)
{
	struct str rest = line;
	struct str first = str_take_word(&rest);

	return str_find_char(first, '`') && *first.ptr != '`' && !str_find_char(line, ';') &&
	       (!rest.len || str_find(str_last_word(rest), STR("+0x")));
}

/* Takes off the prefix and the number after it, if both are there. */
static bool cut_numbered(struct str *line, struct str prefix)
{
	struct str rest = *line;

	if (!str_cut_prefix(&rest, prefix) || !rest.len || !is_digit(*rest.ptr))
		return false;
	while (rest.len && is_digit(*rest.ptr))
		rest = str_skip(rest, 1);
	*line = rest;
	return true;
}

static bool is_gdb_line(struct str line)
{
	/* With many threads, these fill the head. */
	if (cut_numbered(&line, STR("[New LWP ")))
		return str_equal(line, STR("]"));
	if (str_starts_with(line, STR("[New Thread 0x")))
		return str_ends_with(line, STR(")]"));
	if (cut_numbered(&line, STR("Thread ")))
		return str_ends_with(line, STR("):")) && str_find(line, STR(" ("));
	/* The number is padded, unlike those in a sanitizer's report. */
	if (!(str_cut_prefix(&line, STR("#0")) || str_cut_prefix(&line, STR("#1"))) ||
	    line.len < str_trim_left(line).len + (str_starts_with(line, STR("\t")) ? 1 : 2))
		return false;
	line = str_trim_left(line);
	if (str_starts_with(line, STR("0x")))
		return str_find(line, STR(" in ")) != NULL;
	return str_find(line, STR(" (")) && str_find(line, STR(") at "));
}

static bool is_eu_stack_line(struct str line)
{
	if (cut_numbered(&line, STR("PID ")))
		return str_starts_with(line, STR(" - process")) ||
		       str_starts_with(line, STR(" - core"));
	return cut_numbered(&line, STR("TID ")) && str_equal(line, STR(":"));
}

static bool is_massif_line(struct str line)
{
	if (!str_cut_prefix(&line, STR("time_unit:")))
		return false;
	line = str_trim_left(line);
	return str_equal(line, STR("i")) || str_equal(line, STR("ms")) || str_equal(line, STR("B"));
}

bool signature_is_gperftools_heap(struct str head)
{
	struct str line = str_split(&head, '\n');

	if (!str_cut_prefix(&line, STR("heap profile:")))
		return false;
	line = str_trim_left(line);
	return cut_numbered(&line, STR("")) && str_starts_with(line, STR(":"));
}

bool signature_is_jemalloc_heap(struct str head)
{
	struct str line = str_trim(str_split(&head, '\n'));

	return cut_numbered(&line, STR("heap_v2/")) && !line.len;
}

bool signature_is_opreport_xml(struct str head)
{
	const char *tag = str_find(head, STR("<profile"));

	if (!tag)
		return false;

	struct str before = str_between(head.ptr, tag), rest = str_between(tag, str_end(head));
	return !str_find(before, STR("<svg")) && !str_find(before, STR("<html")) &&
	       !str_find(before, STR("PERFILE2")) && !str_starts_with(before, STR("\177ELF")) &&
	       str_find(str_split(&rest, '>'), STR(" schemaversion="));
}

/* The line for an event, or the heading of a table. */
static bool is_opreport_line(struct str line)
{
	if (str_starts_with(line, STR("Counted ")))
		return str_find(line, STR(" events (")) && str_find(line, STR(" count ")) &&
		       !str_find_char(line, ';');
	if (str_cut_prefix(&line, STR("vma ")))
		line = str_trim_left(line);
	return str_starts_with(line, STR("samples")) && str_find_char(line, '%') &&
	       (str_ends_with(line, STR("symbol name")) || str_ends_with(line, STR("%|")));
}

/* The comment is optional, but every file has its events and then its functions. */
static bool is_callgrind_line(struct str line, struct str below)
{
	if (str_equal(line, STR("# callgrind format")))
		return true;
	return str_starts_with(line, STR("events: ")) && str_find(below, STR("fn="));
}

enum content signature_of(struct str head, bool has_samples)
{
	if (is_pprof(head))
		return CONTENT_PPROF;

	struct str json = signature_find_json(head);
	bool is_first = json.ptr == skip_space(head).ptr;
	enum content content = json.len ? signature_of_json(json) : CONTENT_UNKNOWN;
	if (!is_first && (has_samples || content == CONTENT_JSON))
		content = CONTENT_UNKNOWN;
	if (content != CONTENT_UNKNOWN && content != CONTENT_JSON)
		return content;

	char line_end = str_find_char(head, '\n') ? '\n' : '\r';
	bool has_bcc_heading = false, may_be_folded = str_find_char(head, ';');
	for (struct str above = STR(""); head.len;) {
		struct str line = str_trim(str_split(&head, line_end));

		/* The head may stop in mid-line, and leave what looks like a signature. */
		if (!head.len && !(line.len && is_digit(str_end(line)[-1])))
			break;
		if (is_bpftrace_line(line))
			return CONTENT_BPFTRACE;
		if (is_gdb_line(line))
			return CONTENT_GDB;
		if (is_eu_stack_line(line))
			return CONTENT_EU_STACK;
		if (is_massif_line(line))
			return CONTENT_MASSIF;
		if (is_opreport_line(line))
			return CONTENT_OPREPORT;
		if (is_callgrind_line(line, head))
			return CONTENT_CALLGRIND;
		/* Some of bcc's tools print their heading above folded stacks too. */
		if (str_is_integer(line) &&
		    ((has_bcc_heading && !str_find_char(above, ';')) || is_bcc_comm_line(above)))
			return CONTENT_BCC;
		if (is_dtrace_frame(above) &&
		    (is_dtrace_frame(line) || str_is_integer(str_last_word(line))) &&
		    !str_find_char(line, ';'))
			return CONTENT_DTRACE;
		has_bcc_heading |= signature_of_bcc_heading(line) != BCC_NONE;
		if (line.len)
			above = line;
	}
	return has_bcc_heading && !may_be_folded ? CONTENT_BCC : content;
}
