/* opreport --xml. Its symbols' names come last, so the counts wait for them. */
#include <inttypes.h>

#include "collapse/formats.h"
#include "collapse/opreport/report.h"
#include "lib/formats/expat.h"

/* The schema nests 9 deep. */
#define DEPTH_MAX 32
/* expat scans an unfinished tag again with each piece of input. */
#define TAG_SIZE_MAX (4 << 20)
#define END_TAG "</profile>"

/* What holds inside an element. It starts as a copy of its parent's. */
struct scope {
	struct sample sample; /* the comm and the ids */
	struct str image;
	enum row_kind kind;     /* of the counts */
	uint32_t symbol, other; /* indexes of symbols */
	enum {
		COUNTS_NOTHING,
		COUNTS_IMAGE,
		COUNTS_SYMBOL,
		IS_COUNT
	} role;
};

struct xml_symbol {
	struct report_symbol text;
	bool is_named, has_entry;
	uint64_t first_line;
};

struct xml {
	struct input *in;
	struct error *err;
	XML_Parser parser;
	uint64_t lines_before;
	bool failed;
	struct report report;
	struct arena arena;

	struct scope scopes[DEPTH_MAX];
	size_t depth;
	struct buf text;     /* of the open count */
	struct sample class; /* likewise */

	VEC(struct str) events;
	struct strtab class_names, symbol_ids;
	VEC(struct sample) classes;
	VEC(struct xml_symbol) symbols;
	VEC(struct report_row) rows, image_rows;
};

static void fail(struct xml *xml, const char *reason, struct str culprit)
{
	if (xml->failed)
		return;
	xml->failed = true;
	error_format(xml->err, "%s:%" PRIu64 ":%" PRIu64 ": %s%s%.*s", xml->in->name,
		     xml->lines_before + XML_GetCurrentLineNumber64(xml->parser),
		     XML_GetCurrentColumnNumber64(xml->parser) + 1, reason, culprit.len ? ": " : "",
		     STR_BRIEF(culprit));
	XML_StopParser(xml->parser, XML_FALSE);
}

/* Empty if it is absent. */
static struct str attribute(const char **attributes, const char *name)
{
	for (; *attributes; attributes += 2) {
		if (strcmp(attributes[0], name) == 0)
			return str_from(attributes[1]);
	}
	return STR("");
}

static struct str kept_attribute(struct xml *xml, const char **attributes, const char *name)
{
	return arena_copy_str(&xml->arena, attribute(attributes, name));
}

/* "all", where opreport has merged them, is no id. */
static void read_id(struct sample *sample, unsigned field, int32_t *id, struct str text)
{
	uint64_t number;

	if (str_to_u64(text, &number) && number <= INT32_MAX) {
		sample->fields |= field;
		*id = (int32_t)number;
	}
}

static void start_event(struct xml *xml, struct scope *scope, const char **attributes)
{
	vec_push(&xml->events, report_add_event(&xml->report, attribute(attributes, "eventname"),
						attribute(attributes, "unitmask")));
}

static void start_timer(struct xml *xml, struct scope *scope, const char **attributes)
{
	vec_push(&xml->events, report_add_event(&xml->report, STR("TIMER"), STR("")));
}

static void start_class(struct xml *xml, struct scope *scope, const char **attributes)
{
	struct str event = attribute(attributes, "event"), mask = attribute(attributes, "mask");
	struct sample class = { .event = xml->events.count ? xml->events.items[0] : STR("") };
	uint64_t index;

	if (event.len && (!str_to_u64(event, &index) || index >= xml->events.count))
		fail(xml, "the class is of an event that was not set up", event);
	else if (event.len)
		class.event = xml->events.items[index];
	if (mask.len)
		class.event = report_add_event(&xml->report, class.event, mask);
	read_id(&class, SAMPLE_CPU, &class.cpu, attribute(attributes, "cpu"));
	if (strtab_intern(&xml->class_names, attribute(attributes, "name")) == xml->classes.count)
		vec_push(&xml->classes, class);
}

static void start_module(struct xml *xml, struct scope *scope, const char **attributes)
{
	scope->image = kept_attribute(xml, attributes, "name");
	scope->role = scope->kind == ROW_SELF ? COUNTS_IMAGE : COUNTS_NOTHING;
}

static void start_binary(struct xml *xml, struct scope *scope, const char **attributes)
{
	start_module(xml, scope, attributes);
	scope->sample.comm = str_basename(scope->image);
	scope->sample.fields |= scope->image.len ? SAMPLE_COMM : 0;
}

static void start_process(struct xml *xml, struct scope *scope, const char **attributes)
{
	start_binary(xml, scope, attributes);
	scope->role = COUNTS_NOTHING;
	read_id(&scope->sample, SAMPLE_PID, &scope->sample.pid, attribute(attributes, "pid"));
}

static void start_thread(struct xml *xml, struct scope *scope, const char **attributes)
{
	read_id(&scope->sample, SAMPLE_TID, &scope->sample.tid, attribute(attributes, "tid"));
}

static uint32_t symbol_index(struct xml *xml, struct str id)
{
	uint32_t index = strtab_intern(&xml->symbol_ids, id);

	if (index == xml->symbols.count)
		vec_push(&xml->symbols,
			 (struct xml_symbol){
				 .text = { STR(""), STR(""), STR(""),
					   strtab_get(&xml->symbol_ids, index) },
				 .first_line = xml->lines_before +
					       XML_GetCurrentLineNumber64(xml->parser),
			 });
	return index;
}

static void start_symbol(struct xml *xml, struct scope *scope, const char **attributes)
{
	uint32_t index = symbol_index(xml, attribute(attributes, "idref"));
	struct xml_symbol *symbol = &xml->symbols.items[index];

	/* A caller or callee from another image is not always wrapped in its module. */
	if (scope->kind == ROW_SELF || !symbol->has_entry)
		symbol->text.image = scope->image;
	if (scope->kind == ROW_SELF) {
		symbol->has_entry = true;
		scope->symbol = index;
		vec_push(&xml->rows, (struct report_row){ .symbol = index, .other = index });
	}
	scope->other = index;
	if (!str_equal(attribute(attributes, "self"), STR("true")))
		scope->role = COUNTS_SYMBOL;
}

static void start_arcs(struct xml *xml, struct scope *scope, enum row_kind kind)
{
	if (scope[-1].role != COUNTS_SYMBOL || scope->kind != ROW_SELF)
		fail(xml, "callers or callees outside a symbol's entry", STR(""));
	scope->kind = kind;
}

static void start_callers(struct xml *xml, struct scope *scope, const char **attributes)
{
	start_arcs(xml, scope, ROW_CALLER);
}

static void start_callees(struct xml *xml, struct scope *scope, const char **attributes)
{
	start_arcs(xml, scope, ROW_CALLEE);
}

static void start_count(struct xml *xml, struct scope *scope, const char **attributes)
{
	struct str name = attribute(attributes, "class");
	uint32_t class = strtab_find(&xml->class_names, name);

	if (scope[-1].role != COUNTS_IMAGE && scope[-1].role != COUNTS_SYMBOL)
		return;
	scope->role = IS_COUNT;
	xml->text.len = 0;
	xml->class = (struct sample){ .event = xml->events.count ? xml->events.items[0] : STR("") };
	if (class != STRTAB_NONE)
		xml->class = xml->classes.items[class];
	else if (name.len)
		fail(xml, "the count is of a class that was not declared", name);
}

static void start_symbol_data(struct xml *xml, struct scope *scope, const char **attributes)
{
	uint32_t index = symbol_index(xml, attribute(attributes, "id"));
	struct xml_symbol *symbol = &xml->symbols.items[index];

	symbol->is_named = true;
	symbol->text.name = kept_attribute(xml, attributes, "name");
	if (!attribute(attributes, "file").len)
		return;
	xml->text.len = 0;
	buf_add(&xml->text, attribute(attributes, "file"));
	buf_add_char(&xml->text, ':');
	buf_add(&xml->text, attribute(attributes, "line"));
	symbol->text.position = arena_copy_str(&xml->arena, buf_str(&xml->text));
}

static const struct {
	const char *name;
	void (*start)(struct xml *xml, struct scope *scope, const char **attributes);
} elements[] = {
	{ "count", start_count },      { "symbol", start_symbol },
	{ "module", start_module },    { "callers", start_callers },
	{ "callees", start_callees },  { "symboldata", start_symbol_data },
	{ "binary", start_binary },    { "process", start_process },
	{ "thread", start_thread },    { "class", start_class },
	{ "eventsetup", start_event }, { "timersetup", start_timer },
};

static void start_element(void *context, const char *name, const char **attributes)
{
	struct xml *xml = context;

	if (!xml->depth && strcmp(name, "profile") != 0)
		fail(xml, "opreport's XML starts with <profile>, but this has", str_from(name));
	if (xml->depth + 1 == DEPTH_MAX)
		fail(xml, "elements nest deeper than opreport's do", STR(""));
	if (xml->failed)
		return;

	struct scope *scope = &xml->scopes[++xml->depth];
	*scope = scope[-1];
	scope->role = COUNTS_NOTHING;
	for (size_t i = 0; i < ARRAY_LEN(elements); i++) {
		if (strcmp(name, elements[i].name) == 0)
			elements[i].start(xml, scope, attributes);
	}
}

static void read_characters(void *context, const char *text, int len)
{
	struct xml *xml = context;

	if (xml->scopes[xml->depth].role == IS_COUNT)
		buf_add_replacing(&xml->text, (struct str){ text, (size_t)len }, '\n', ' ');
}

static void end_count(struct xml *xml, const struct scope *scope)
{
	struct report_row row = { scope->kind, 0, scope->symbol, scope->other, 0 };
	struct str text = str_trim(buf_str(&xml->text));
	struct sample sample = scope->sample;

	if (!str_to_u64(text, &row.count)) {
		fail(xml, "the count is not a whole number below 2^64", text);
		return;
	}
	sample.fields |= xml->class.fields | (xml->class.event.len ? SAMPLE_EVENT : 0);
	sample.event = xml->class.event;
	sample.cpu = xml->class.cpu;
	row.group = arc_groups_find(&xml->report.groups, &sample);
	if (scope->role == COUNTS_SYMBOL) {
		vec_push(&xml->rows, row);
		return;
	}
	row.symbol = report_symbol(
		&xml->report, (struct report_symbol){ scope->image, STR(""), STR(""), STR("") });
	vec_push(&xml->image_rows, row);
}

static void end_element(void *context, const char *name)
{
	struct xml *xml = context;

	if (!xml->failed && xml->scopes[xml->depth--].role == IS_COUNT)
		end_count(xml, &xml->scopes[xml->depth]);
}

/* opreport writes none, and entities can expand without bound. */
static void refuse_doctype(void *context, const char *name, const char *system_id,
			   const char *public_id, int has_subset)
{
	fail(context, "opreport's XML has no DOCTYPE", STR(""));
}

/* Passes over the messages that were saved before the document. */
static int skip_preamble(struct xml *xml)
{
	struct input *in = xml->in;
	struct str line = STR("");
	int status;

	while ((status = in->lines.len ? 1 : input_fill(in, xml->err)) > 0) {
		struct str start = in->lines;

		str_cut_prefix(&start, STR(UTF8_BOM));
		start = str_trim_left(start);
		if (str_starts_with(start, STR("<"))) {
			in->lines = start;
			break;
		}
		if (input_line(in, &line, xml->err) < 0 ||
		    (line.len && !report_is_message(line) &&
		     input_reject(in, line, "not XML", xml->err) < 0))
			return -1;
	}
	xml->lines_before = in->line_number;
	return status;
}

static int parse_piece(struct xml *xml, struct str piece)
{
	if (XML_Parse(xml->parser, piece.ptr, (int)piece.len, !piece.len) != XML_STATUS_ERROR)
		return 0;
	if (XML_GetErrorCode(xml->parser) == XML_ERROR_NO_MEMORY)
		out_of_memory();
	if (!piece.len && xml->depth)
		fail(xml, "the XML is cut short; run opreport again", STR(""));
	fail(xml, "the XML is damaged", str_from(XML_ErrorString(XML_GetErrorCode(xml->parser))));
	return -1;
}

/* Passes over a prompt or messages that were saved after the document. */
static int skip_trailer(struct xml *xml)
{
	struct str line;
	int status;

	while ((status = input_line(xml->in, &line, xml->err)) > 0) {
		if (str_starts_with(str_trim_left(line), STR("<"))) {
			error_format(
				xml->err,
				"the XML is damaged: more of it follows the document's end; give each report as a file of its own");
			return input_locate_error(xml->in, xml->err);
		}
		if (line.len && !report_is_message(line) &&
		    input_reject(xml->in, line, "not XML", xml->err) < 0)
			return -1;
	}
	return status;
}

static int parse_document(struct xml *xml)
{
	struct input *in = xml->in;
	int64_t size = 0;
	int status = skip_preamble(xml);

	if (status == 0)
		return error_set(xml->err, "%s: there is no XML in it", in->name);
	for (; status > 0; status = in->lines.len ? 1 : input_fill(in, xml->err)) {
		const char *end = str_find(in->lines, STR(END_TAG));
		struct str piece =
			end ? str_between(in->lines.ptr, end + strlen(END_TAG)) : in->lines;

		if (parse_piece(xml, piece) < 0)
			return -1;
		size += (int64_t)piece.len;
		in->lines = str_skip(in->lines, piece.len);

		int64_t parsed = XML_GetCurrentByteIndex64(xml->parser);
		if (parsed >= 0 && size - parsed > TAG_SIZE_MAX) {
			fail(xml, "the XML is damaged: a tag does not end", STR(""));
			return -1;
		}
		in->line_number = xml->lines_before + XML_GetCurrentLineNumber64(xml->parser) - 1;
		if (end && !xml->depth)
			return parse_piece(xml, STR("")) < 0 ? -1 : skip_trailer(xml);
	}
	return status < 0 ? -1 : parse_piece(xml, STR(""));
}

static int add_rows(struct xml *xml)
{
	VEC(uint32_t) numbers = { 0 };

	vec_foreach (symbol, &xml->symbols) {
		if (!symbol->is_named)
			return error_set(xml->err,
					 "%s:%" PRIu64 ": the symbol table lacks the symbol '%.*s'",
					 xml->in->name, symbol->first_line,
					 STR_BRIEF(symbol->text.tag));
	}
	vec_foreach (symbol, &xml->symbols)
		vec_push(&numbers, report_symbol(&xml->report, symbol->text));
	for (size_t i = 0; numbers.count && i < xml->rows.count; i++) {
		struct report_row row = xml->rows.items[i];

		row.symbol = numbers.items[row.symbol];
		row.other = numbers.items[row.other];
		report_add_row(&xml->report, row);
	}
	/* An image's count repeats those of its symbols. */
	for (size_t i = 0; !xml->rows.count && i < xml->image_rows.count; i++)
		report_add_row(&xml->report, xml->image_rows.items[i]);
	vec_deinit(&numbers);
	return 0;
}

static void xml_deinit(struct xml *xml)
{
	XML_ParserFree(xml->parser);
	report_deinit(&xml->report);
	arena_deinit(&xml->arena);
	buf_deinit(&xml->text);
	strtab_deinit(&xml->class_names);
	strtab_deinit(&xml->symbol_ids);
	vec_deinit(&xml->events);
	vec_deinit(&xml->classes);
	vec_deinit(&xml->symbols);
	vec_deinit(&xml->rows);
	vec_deinit(&xml->image_rows);
}

static int read_xml(struct input *in, struct sink *sink, struct error *err)
{
	struct xml xml = {
		.in = in,
		.err = err,
		/* The input has turned UTF-16 into this, whatever the declaration says. */
		.parser = must_allocate(XML_ParserCreate("UTF-8")),
		.report.sink = sink,
		.scopes[0] = { .sample.comm = STR(""), .image = STR("") },
	};

	input_hold(in);
	XML_SetUserData(xml.parser, &xml);
	XML_SetElementHandler(xml.parser, start_element, end_element);
	XML_SetCharacterDataHandler(xml.parser, read_characters);
	XML_SetStartDoctypeDeclHandler(xml.parser, refuse_doctype);

	int status = parse_document(&xml) < 0 ? -1 : add_rows(&xml);
	if (status == 0 && report_flush(&xml.report, err) < 0)
		status = error_set(err, "%s: %s", in->name, err->text);
	xml_deinit(&xml);
	return status;
}

const struct format format_opreport_xml = {
	.name = "opreport XML elements",
	.content = CONTENT_OPREPORT_XML,
	.read = read_xml,
};
