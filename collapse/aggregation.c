#include "collapse/aggregation.h"

#include "collapse/backtrace.h"

#define KERNEL_MODULE "[kernel.kallsyms]"

void aggregation_init(struct aggregation *aggregation, struct input *in, struct sink *sink,
		      frame_parser *parse_frame)
{
	*aggregation = (struct aggregation){ .in = in, .sink = sink, .parse_frame = parse_frame };
	line_cache_init(&aggregation->lines);
}

void aggregation_deinit(struct aggregation *aggregation)
{
	line_cache_deinit(&aggregation->lines);
	vec_deinit(&aggregation->stacks);
	vec_deinit(&aggregation->labels);
}

/* Takes off "+12". */
static struct str cut_offset(struct str *symbol)
{
	const char *plus = str_find_last_char(*symbol, '+');
	struct str offset = plus ? str_between(plus + 1, str_end(*symbol)) : STR("");

	str_cut_prefix(&offset, STR("0x"));
	if (str_all(offset, is_hex))
		*symbol = str_between(symbol->ptr, plus);
	return *symbol;
}

struct raw_frame aggregation_parse_frame(struct str text, struct str *position)
{
	struct raw_frame raw = { .module = STR(""), .address = STR("") };
	struct str rest = text;
	struct str first = str_split(&rest, ' ');

	if (str_all(first, is_hex) && (rest.len || is_digit(*first.ptr) || first.len == 16)) {
		const char *open = str_find(rest, STR(" (/"));

		open = open ? open : str_find(rest, STR(" (["));
		raw.address = first;
		if (open && str_ends_with(rest, STR(")"))) {
			raw.module = str_between(open + 2, str_end(rest) - 1);
			rest = str_between(rest.ptr, open);
		}
		text = rest;
	}
	raw.inlined = str_cut_prefix(&text, STR("[inlined] ")) ||
		      str_cut_suffix(&text, STR(" (inlined)"));

	const char *at = str_find_last_char(text, '@');
	*position = at ? str_between(at + 1, str_end(text)) : STR("");
	if (at && str_find_char(*position, ':') && is_digit(str_end(text)[-1]))
		text = str_between(text.ptr, at);
	else
		*position = STR("");
	if (str_starts_with(text, STR("0x")))
		raw.address = backtrace_cut_address(&text);
	raw.symbol = cut_offset(&text);
	return raw;
}

bool aggregation_is_kernel_entry(struct raw_frame raw)
{
	static const char *const prefixes[] = {
		"entry_SYSCALL",     "entry_SYSENTER",     "entry_INT80",
		"asm_exc_",          "asm_sysvec_",        "asm_common_interrupt",
		"asm_int80",         "ret_from_fork",      "ret_from_intr",
		"secondary_startup", "common_startup_64",  "el0t_",
		"el0_sync",          "__primary_switched", "__secondary_switched",
	};

	for (size_t i = 0; i < ARRAY_LEN(prefixes); i++) {
		if (str_starts_with(raw.symbol, str_from(prefixes[i])))
			return true;
	}
	return raw.address.len == 16 && str_starts_with(raw.address, STR("ffff"));
}

int aggregation_add_line(const struct aggregation *aggregation, struct buf *entry, struct str line,
			 struct error *err)
{
	if (entry->len)
		buf_add_char(entry, '\n');
	buf_add(entry, line);
	if (entry->len <= INPUT_LINE_MAX)
		return 0;
	error_format(err, "the entry is longer than the limit of 64 MiB");
	return input_locate_error(aggregation->in, err);
}

int aggregation_drop_entry(const struct aggregation *aggregation, struct buf *entry,
			   const char *reason, struct error *err)
{
	struct str lines = buf_str(entry);

	entry->len = 0;
	return lines.len ? input_reject(aggregation->in, str_split(&lines, '\n'), reason, err) : 0;
}

void aggregation_add_stack(struct aggregation *aggregation, struct stack_key stack)
{
	struct sink *sink = aggregation->sink;

	while (stack.lines.len) {
		struct str line = str_split(&stack.lines, '\n'), position;
		size_t first = sink->frames.count;

		if (import_recall(&aggregation->lines, line, stack.is_kernel, &sink->frames))
			continue;

		struct raw_frame raw = aggregation->parse_frame(line, &position);
		if (stack.is_kernel && !raw.module.len)
			raw.module = STR(KERNEL_MODULE);
		import_frame_at(sink, &raw, position, &sink->frames);
		if (stack.is_kernel)
			vec_last(&sink->frames).flags |= FRAME_KERNEL;
		import_remember(&aggregation->lines, line, stack.is_kernel, &sink->frames, first);
	}
}

static void add_stacks(struct aggregation *aggregation, bool of_kernel)
{
	vec_foreach (stack, &aggregation->stacks) {
		if (stack->is_kernel == of_kernel)
			aggregation_add_stack(aggregation, *stack);
	}
}

static void add_labels(const struct aggregation *aggregation, struct sample *sample)
{
	const struct str *labels = aggregation->labels.items;
	size_t comm = 0;

	while (comm < aggregation->labels.count && str_all(labels[comm], is_digit))
		comm++;
	for (size_t i = aggregation->labels.count; i--;) {
		if (i == comm) {
			sample->comm = labels[i];
			sample->fields |= SAMPLE_COMM;
		} else {
			import_folded_frame(aggregation->sink, labels[i],
					    &aggregation->sink->frames);
		}
	}
}

static int add_value(struct sink *sink, struct sample *sample, struct str value, uint64_t factor,
		     struct error *err)
{
	struct sample_sum *sum = &sample->sum;
	enum weight_syntax syntax = weight_parse(value, &sum->weight);

	if (syntax == WEIGHT_NEGATIVE) {
		/* It does no harm in a map that is left out. */
		sink->frames.count = 0;

		int status = sink_begin(sink, sample, err);
		return status > 0 ? error_set(err, WEIGHT_NEGATIVE_TEXT) : status;
	}
	if (syntax != WEIGHT_VALID ||
	    __builtin_mul_overflow(sum->weight.whole, factor, &sum->weight.whole))
		return error_set(err, WEIGHT_OVERFLOW_TEXT);
	if (sum->unit && strcmp(sum->unit, "samples") == 0)
		sum->samples = sum->weight.whole;
	return import_sample(sink, sample, err);
}

int aggregation_end_entry(struct aggregation *aggregation, struct sample sample, struct str value,
			  uint64_t factor, struct error *err)
{
	add_stacks(aggregation, true);
	add_stacks(aggregation, false);
	add_labels(aggregation, &sample);
	aggregation->stacks.count = aggregation->labels.count = 0;
	sample.fields |= SAMPLE_SUM;
	if (add_value(aggregation->sink, &sample, value, factor, err) < 0)
		return input_locate_error(aggregation->in, err);
	return 0;
}
