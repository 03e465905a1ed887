/* The files of callgrind and cachegrind, and of the profilers that write their format. */
#include <inttypes.h>

#include "collapse/callgrind/contexts.h"
#include "collapse/formats.h"
#include "lib/base/diag.h"

#define NO_COLUMN SIZE_MAX

/* Each has its own numbers for "(1) name" and "(1)". */
enum name_space {
	SPACE_OBJECT,
	SPACE_FILE,
	SPACE_FUNCTION,
	SPACE_COUNT
};

struct file {
	struct input *in;
	struct error *err;
	struct contexts contexts;
	struct intmap aliases[SPACE_COUNT];

	/* From the headers. */
	struct sample sample;
	struct buf command;
	struct strtab events; /* of all parts */
	uint32_t event;       /* the one that is kept, or STRTAB_NONE */
	bool has_events;      /* in this part */
	size_t cost_column, position_count, line_column;
	bool promises_totals, awaits_totals, group_is_known;
	uint32_t group;

	/* Where the next costs belong. */
	struct context_name function, callee;
	bool has_callee_object, has_callee_file, has_callee;
	uint32_t context, source_file;
	uint64_t line;
	enum {
		NEXT_IS_SELF,
		NEXT_IS_CALL
	} next_cost;

	uint64_t total, part_total;
};

static int fail(struct file *file, const char *reason, struct str line)
{
	error_format(file->err, "%s: %.*s", reason, STR_BRIEF(line));
	return input_locate_error(file->in, file->err);
}

static int reject(struct file *file, const char *reason, struct str line)
{
	return input_reject(file->in, line, reason, file->err);
}

static bool parse_number(struct str word, uint64_t *ret)
{
	return str_cut_prefix(&word, STR("0x")) ? str_hex_to_u64(word, ret) : str_to_u64(word, ret);
}

/* "12", "+3", "-3" or "*". */
static bool parse_position(struct str word, uint64_t *position)
{
	bool adds = str_cut_prefix(&word, STR("+"));
	bool subtracts = !adds && str_cut_prefix(&word, STR("-"));
	uint64_t number;

	if (!parse_number(word, &number))
		return !adds && !subtracts && str_equal(word, STR("*"));
	*position = adds ? *position + number : subtracts ? *position - number : number;
	return true;
}

/* Costs that are left out are 0, and old versions of cachegrind write that as ".". */
static enum weight_syntax parse_cost(const struct file *file, struct str costs, uint64_t *cost)
{
	*cost = 0;
	for (size_t column = 0; costs.len; column++) {
		struct str word = str_take_word(&costs);
		bool has_minus = str_cut_prefix(&word, STR("-"));
		uint64_t number = 0;

		if (!parse_number(word, &number) && !str_equal(word, STR(".")))
			return WEIGHT_NOT_A_NUMBER;
		if (column != file->cost_column)
			continue;
		/* Xdebug's memory costs can be negative, which matters only if they are kept. */
		if (has_minus && number)
			return WEIGHT_NEGATIVE;
		*cost = number;
	}
	return WEIGHT_VALID;
}

/* pexport names the event after its unit. */
static const char *unit_of(struct str event)
{
	if (str_equal(event, STR("ns")))
		return "ns";
	if (str_equal(event, STR("bytes")))
		return "bytes";
	return str_equal(event, STR("samples")) ? "samples" : "events";
}

/* The program's file name stands for the comm. */
static uint32_t current_group(struct file *file)
{
	struct str command = buf_str(&file->command);

	if (!file->group_is_known) {
		file->sample.comm = str_basename(str_take_word(&command));
		file->sample.fields &= ~SAMPLE_COMM;
		file->sample.fields |= file->sample.comm.len ? SAMPLE_COMM : 0;
		file->sample.event = strtab_get(&file->events, file->event);
		file->sample.sum.unit = unit_of(file->sample.event);
		file->group = arc_groups_find(&file->contexts.groups, &file->sample);
		file->group_is_known = true;
	}
	return file->group;
}

static int add_self(struct file *file, uint64_t cost)
{
	uint32_t context = file->context;

	if (__builtin_add_overflow(file->total, cost, &file->total)) {
		error_format(file->err, WEIGHT_OVERFLOW_TEXT);
		return input_locate_error(file->in, file->err);
	}
	file->part_total += cost;
	if (file->contexts.sink->settings->srcline)
		context =
			contexts_find_line(&file->contexts, context, file->source_file, file->line);
	contexts_add_self(&file->contexts, current_group(file), context, cost);
	return 0;
}

/* A callee is in its caller's object and current file, unless the lines before the call say not. */
static void add_call(struct file *file, uint64_t cost)
{
	struct context_name callee = file->callee;

	if (!file->has_callee_object)
		callee.object = file->function.object;
	if (!file->has_callee_file)
		callee.file = file->source_file;
	contexts_add_call(&file->contexts, current_group(file), file->context,
			  contexts_find(&file->contexts, callee, false), cost);
}

static int read_cost_line(struct file *file, struct str line)
{
	bool is_call = file->next_cost == NEXT_IS_CALL, is_valid = true;
	struct str rest = line;
	uint64_t cost, unused = 0;

	file->next_cost = NEXT_IS_SELF;
	for (size_t i = 0; i < file->position_count && is_valid; i++)
		is_valid = parse_position(str_take_word(&rest),
					  i == file->line_column ? &file->line : &unused);

	enum weight_syntax syntax = is_valid ? parse_cost(file, rest, &cost) : WEIGHT_NOT_A_NUMBER;
	if (syntax == WEIGHT_NEGATIVE)
		return fail(file, WEIGHT_NEGATIVE_TEXT, line);
	if (syntax != WEIGHT_VALID)
		return reject(file, "positions and costs must be whole numbers below 2^64", line);
	if (!file->has_events)
		return fail(file, "a cost before the \"events:\" line that says what it counts",
			    line);
	if (file->context == CONTEXT_NONE)
		return reject(file, "a cost with no \"fn=\" line above it", line);
	if (!is_call)
		return cost ? add_self(file, cost) : 0;
	if (file->has_callee && file->cost_column != NO_COLUMN)
		add_call(file, cost);
	file->has_callee_object = file->has_callee_file = false;
	return file->has_callee ? 0 : reject(file, "a call with no \"cfn=\" line above it", line);
}

/* "name", "(1) name" or "(1)". Gives an id in the contexts' texts; 0 for what is unknown. */
static int read_name(struct file *file, enum name_space space, struct str text, uint32_t *ret)
{
	struct str name = text;
	uint64_t alias = 0;
	bool has_alias = str_cut_prefix(&name, STR("(")) && str_find_char(name, ')') &&
			 parse_number(str_split(&name, ')'), &alias);

	name = has_alias ? str_trim_left(name) : text;
	if (has_alias && !name.len) {
		*ret = intmap_get(&file->aliases[space], alias);
		return *ret != INTMAP_NONE
			       ? 0
			       : fail(file,
				      "no line above gives a name to this number, so a part of the file is missing",
				      text);
	}
	*ret = str_equal(name, STR("???")) ? 0 : strtab_intern(&file->contexts.texts, name);
	if (has_alias)
		intmap_put(&file->aliases[space], alias, *ret);
	return 0;
}

static int read_function(struct file *file, struct str value)
{
	if (read_name(file, SPACE_FUNCTION, value, &file->function.name) < 0)
		return -1;
	file->source_file = file->function.file;
	file->context = contexts_find(&file->contexts, file->function, true);
	file->has_callee = false;
	return 0;
}

/* Cachegrind can name another file for the same function. */
static int read_file_name(struct file *file, struct str value)
{
	int status = read_name(file, SPACE_FILE, value, &file->function.file);

	file->source_file = file->function.file;
	return status;
}

static bool is_key(struct str key, const char *name)
{
	return str_equal(key, str_from(name));
}

/* "KEY=VALUE". Jumps cost nothing, but their lines can be the first to give a name. */
static int read_body_line(struct file *file, struct str key, struct str value, struct str line)
{
	uint32_t unused;

	if (is_key(key, "fn"))
		return read_function(file, value);
	if (is_key(key, "fl"))
		return read_file_name(file, value);
	if (is_key(key, "fi") || is_key(key, "fe"))
		return read_name(file, SPACE_FILE, value, &file->source_file);
	if (is_key(key, "ob"))
		return read_name(file, SPACE_OBJECT, value, &file->function.object);
	if (is_key(key, "cfn")) {
		file->has_callee = true;
		return read_name(file, SPACE_FUNCTION, value, &file->callee.name);
	}
	if (is_key(key, "cfi") || is_key(key, "cfl")) {
		file->has_callee_file = true;
		return read_name(file, SPACE_FILE, value, &file->callee.file);
	}
	if (is_key(key, "cob")) {
		file->has_callee_object = true;
		return read_name(file, SPACE_OBJECT, value, &file->callee.object);
	}
	if (is_key(key, "jfi"))
		return read_name(file, SPACE_FILE, value, &unused);
	if (is_key(key, "jfn") || is_key(key, "frfn"))
		return read_name(file, SPACE_FUNCTION, value, &unused);
	if (is_key(key, "calls"))
		file->next_cost = NEXT_IS_CALL;
	else if (!is_key(key, "jump") && !is_key(key, "jcnd") && !is_key(key, "rec"))
		return reject(file, "not a line of a callgrind file", line);
	return 0;
}

static void warn_if_cut_short(struct file *file)
{
	if (file->awaits_totals)
		diag_warn(
			"%s:%" PRIu64
			": the costs end without a \"totals:\" line, so the file may be cut short",
			file->in->name, file->in->line_number);
	file->awaits_totals = false;
}

static void read_events(struct file *file, struct str names)
{
	const char *wanted = file->contexts.sink->settings->event;

	warn_if_cut_short(file);
	file->has_events = true;
	file->awaits_totals = file->promises_totals;
	file->part_total = 0;
	file->cost_column = NO_COLUMN;
	for (size_t column = 0; names.len; column++) {
		struct str name = str_take_word(&names);
		uint32_t event = strtab_intern(&file->events, name);

		if (wanted ? str_equal(name, str_from(wanted)) : event == 0) {
			file->event = event;
			file->cost_column = column;
		}
	}
}

static void read_positions(struct file *file, struct str names)
{
	file->line_column = NO_COLUMN;
	file->line = 0;
	for (file->position_count = 0; names.len; file->position_count++) {
		if (is_key(str_take_word(&names), "line"))
			file->line_column = file->position_count;
	}
}

static int read_totals(struct file *file, struct str costs, struct str line)
{
	uint64_t total;

	file->awaits_totals = false;
	if (parse_cost(file, costs, &total) != WEIGHT_VALID)
		return reject(file, "totals must be whole numbers below 2^64", line);
	if (total == file->part_total || !file->part_total)
		return 0;
	error_format(file->err, "the costs above add up to %" PRIu64 ", so the file is damaged",
		     file->part_total);

	struct error reason = *file->err;
	return reject(file, reason.text, line);
}

static int read_id(struct file *file, unsigned field, int32_t *id, struct str text, struct str line)
{
	uint64_t number;

	if (!parse_number(text, &number) || number > INT32_MAX)
		return reject(file, "not an id", line);
	file->sample.fields |= field;
	*id = (int32_t)number;
	return 0;
}

/* Files that were joined with cat each start so. */
static void read_creator(struct file *file, struct str creator)
{
	file->promises_totals = str_starts_with(creator, STR("callgrind-"));
	file->contexts.names_are_plain = !str_starts_with(creator, STR("callgrind"));
	file->sample.fields &= ~(SAMPLE_PID | SAMPLE_TID);
	file->sample.pid = file->sample.tid = 0;
}

/* "KEY: VALUE". The format allows keys that a reader does not know. */
static int read_header_line(struct file *file, struct str key, struct str value, struct str line)
{
	uint64_t version;

	file->group_is_known = false;
	if (is_key(key, "events")) {
		read_events(file, value);
	} else if (is_key(key, "positions")) {
		read_positions(file, value);
	} else if (is_key(key, "creator")) {
		read_creator(file, value);
	} else if (is_key(key, "cmd")) {
		file->command.len = 0;
		buf_add(&file->command, value);
	} else if (is_key(key, "pid")) {
		return read_id(file, SAMPLE_PID, &file->sample.pid, value, line);
	} else if (is_key(key, "thread")) {
		return read_id(file, SAMPLE_TID, &file->sample.tid, value, line);
	} else if (is_key(key, "totals")) {
		return read_totals(file, value, line);
	} else if (is_key(key, "version") && str_to_u64(str_split(&value, '.'), &version) &&
		   version > 1) {
		return fail(file, "only version 1 of callgrind's format is known", line);
	}
	return 0;
}

static int read_line(struct file *file, struct str line)
{
	size_t len = str_span(line, is_alpha);

	if (!line.len || *line.ptr == '#')
		return 0;
	if (is_digit(*line.ptr) || *line.ptr == '+' || *line.ptr == '-' || *line.ptr == '*')
		return read_cost_line(file, line);
	if (!len || len == line.len || (line.ptr[len] != '=' && line.ptr[len] != ':'))
		return reject(file, "not a line of a callgrind file", line);
	if (file->next_cost == NEXT_IS_CALL) {
		file->next_cost = NEXT_IS_SELF;
		if (reject(file, "the call above has no cost", line) < 0)
			return -1;
	}

	struct str key = str_take(line, len), value = str_trim_left(str_skip(line, len + 1));
	return line.ptr[len] == '=' ? read_body_line(file, key, value, line)
				    : read_header_line(file, key, value, line);
}

/* The costs are not samples, so the events are chosen here, and the sink sees only one. */
static int report_events(const struct file *file)
{
	const struct fold_settings *settings = file->contexts.sink->settings;
	struct buf others = { 0 };
	int status = 0;

	for (uint32_t event = 0; event < strtab_count(&file->events); event++) {
		if (event != file->event)
			buf_printf(&others, "%s%.*s", others.len ? ", " : "",
				   STR_BRIEF(strtab_get(&file->events, event)));
	}
	if (!strtab_count(&file->events))
		status = error_set(
			file->err,
			"%s: there is no \"events:\" line, so this is not a callgrind file",
			file->in->name);
	else if (file->event == STRTAB_NONE)
		status = error_set(file->err, "%s: no cost is of the event '%s'; the file has %s",
				   file->in->name, settings->event, buf_cstr(&others));
	else if (!file->total || (others.len && !settings->event))
		diag_warn("%s: %s %.*s%s%s%s", file->in->name,
			  file->total ? "kept" : "found no cost of",
			  STR_BRIEF(strtab_get(&file->events, file->event)),
			  others.len ? " and left out " : "", buf_cstr(&others),
			  others.len ? "; choose with --event-filter" : "");
	buf_deinit(&others);
	return status;
}

static int read_lines(struct file *file)
{
	struct str line;
	int status;

	while ((status = input_line(file->in, &line, file->err)) > 0) {
		if (read_line(file, str_trim_left(line)) < 0)
			return -1;
	}
	if (status < 0 || report_events(file) < 0)
		return -1;
	warn_if_cut_short(file);
	if (contexts_flush(&file->contexts, file->err) < 0)
		return error_set(file->err, "%s: %s", file->in->name, file->err->text);
	return 0;
}

static int read_callgrind(struct input *in, struct sink *sink, struct error *err)
{
	struct file file = {
		.in = in,
		.err = err,
		.sample = { .fields = SAMPLE_EVENT, .sum.unit = "events" },
		.event = STRTAB_NONE,
		.cost_column = NO_COLUMN,
		.position_count = 1,
		.context = CONTEXT_NONE,
	};

	input_hold(in);
	contexts_init(&file.contexts, sink);

	int status = read_lines(&file);
	contexts_deinit(&file.contexts);
	for (size_t i = 0; i < SPACE_COUNT; i++)
		intmap_deinit(&file.aliases[i]);
	strtab_deinit(&file.events);
	buf_deinit(&file.command);
	return status;
}

const struct format format_callgrind = {
	.name = "callgrind costs",
	.content = CONTENT_CALLGRIND,
	.read = read_callgrind,
};
