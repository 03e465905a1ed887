/*
 * The maps that bpftrace prints: "@name[KEY, KEY]: VALUE", where a key that is a stack starts a new
 * line, and has a line for each frame from the leaf up.
 */

#include "collapse/backtrace.h"
#include "lib/signatures.h"

#define KERNEL_MODULE "[kernel.kallsyms]"

/* A stack, as the text of its lines. */
struct stack_key {
	struct str lines;
	bool is_kernel;
};

struct reader {
	struct input *in;
	struct sink *sink;
	struct buf entry; /* its lines so far */
	bool started;
	struct strtab stack_maps; /* the names of the maps that have stacks */
	/* Entries with no stack: their stacks may be empty, or their map about other things. */
	struct buf bare_entries;
	VEC(struct stack_key) stacks;
	VEC(struct str) labels; /* the other keys */
};

static bool is_key_line(struct str line)
{
	return line.len && (line.ptr[0] == ',' || line.ptr[0] == ']');
}

/* Takes "]: 12" off an entry's end. */
static bool cut_value(struct str *entry, uint64_t *value)
{
	const char *colon = str_find_last_char(*entry, ':');

	if (!colon || colon == entry->ptr || colon[-1] != ']' ||
	    !str_to_u64(str_trim(str_between(colon + 1, str_end(*entry))), value))
		return false;
	*entry = str_between(entry->ptr, colon - 1);
	return true;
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

/* "f+12" or "0x4005d0"; in perf mode "4005d0 f+12 (/app)"; in raw mode "4005d0". */
static struct raw_frame parse_frame(struct str text, struct str *position)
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

/* The text does not say which stack is the kernel's, but its outermost frame does. */
static bool is_kernel_entry(struct str line)
{
	static const char *const prefixes[] = {
		"entry_SYSCALL",     "entry_SYSENTER",     "entry_INT80",
		"asm_exc_",          "asm_sysvec_",        "asm_common_interrupt",
		"asm_int80",         "ret_from_fork",      "ret_from_intr",
		"secondary_startup", "common_startup_64",  "el0t_",
		"el0_sync",          "__primary_switched", "__secondary_switched",
	};
	struct str position;
	struct raw_frame raw = parse_frame(line, &position);

	for (size_t i = 0; i < ARRAY_LEN(prefixes); i++) {
		if (str_starts_with(raw.symbol, str_from(prefixes[i])))
			return true;
	}
	return raw.address.len == 16 && str_starts_with(raw.address, STR("ffff"));
}

static void add_labels(struct reader *reader, struct str keys)
{
	while (keys.len) {
		struct str key = str_trim(str_split(&keys, ','));

		if (key.len)
			vec_push(&reader->labels, key);
	}
}

static void split_keys(struct reader *reader, struct str keys)
{
	bool in_stack = false;

	reader->stacks.count = reader->labels.count = 0;
	add_labels(reader, str_split(&keys, '\n'));
	while (keys.len) {
		struct str line = str_split(&keys, '\n');

		if (is_key_line(line)) {
			add_labels(reader, line);
			in_stack = false;
			continue;
		}
		if (!in_stack)
			vec_push(&reader->stacks, (struct stack_key){ .lines = line });
		in_stack = true;

		struct stack_key *stack = &vec_last(&reader->stacks);
		stack->lines = str_between(stack->lines.ptr, str_end(line));
		if (!keys.len || is_key_line(keys))
			stack->is_kernel = is_kernel_entry(line);
	}
}

static void add_stacks(struct reader *reader, bool of_kernel)
{
	vec_foreach (stack, &reader->stacks) {
		for (struct str lines = stack->lines; lines.len && stack->is_kernel == of_kernel;) {
			struct str position;
			struct raw_frame raw = parse_frame(str_split(&lines, '\n'), &position);

			if (of_kernel && !raw.module.len)
				raw.module = STR(KERNEL_MODULE);
			import_frame_at(reader->sink, &raw, position, &reader->sink->frames);
		}
	}
}

/* The first key that is not a number stands for the comm, and the others follow it as frames. */
static int add_entry(struct reader *reader, struct str keys, struct error *err)
{
	struct sample sample = { .fields = SAMPLE_SUM | SAMPLE_EVENT };
	size_t comm = 0;

	sample.event = signature_cut_map_name(&keys);
	cut_value(&keys, &sample.sum.weight.whole);
	split_keys(reader, keys);
	add_stacks(reader, true);
	add_stacks(reader, false);
	while (comm < reader->labels.count && str_all(reader->labels.items[comm], is_digit))
		comm++;
	for (size_t i = reader->labels.count; i--;) {
		if (i == comm) {
			sample.comm = reader->labels.items[i];
			sample.fields |= SAMPLE_COMM;
		} else {
			import_folded_frame(reader->sink, reader->labels.items[i],
					    &reader->sink->frames);
		}
	}
	return import_sample(reader->sink, &sample, err) < 0 ? input_locate_error(reader->in, err)
							     : 0;
}

static int end_entry(struct reader *reader, struct error *err)
{
	struct str entry = buf_str(&reader->entry), rest = entry;

	reader->entry.len = 0;
	if (!str_find_char(entry, '\n')) {
		buf_add(&reader->bare_entries, entry);
		buf_add_char(&reader->bare_entries, '\n');
		return input_check_held(reader->in, reader->bare_entries.len, err);
	}
	strtab_intern(&reader->stack_maps, signature_cut_map_name(&rest));
	return add_entry(reader, entry, err);
}

static int add_bare_entries(struct reader *reader, struct error *err)
{
	for (struct str entries = buf_str(&reader->bare_entries); entries.len;) {
		struct str entry = str_split(&entries, '\n'), rest = entry;
		bool is_wanted = !strtab_count(&reader->stack_maps) ||
				 reader->sink->settings->event ||
				 strtab_find(&reader->stack_maps, signature_cut_map_name(&rest)) !=
					 STRTAB_NONE;

		if (is_wanted && add_entry(reader, entry, err) < 0)
			return -1;
	}
	return 0;
}

static int drop_entry(struct reader *reader, const char *reason, struct error *err)
{
	struct str entry = buf_str(&reader->entry);

	reader->entry.len = 0;
	return entry.len ? input_reject(reader->in, str_split(&entry, '\n'), reason, err) : 0;
}

static int read_line(struct reader *reader, struct str line, struct error *err)
{
	struct str rest = line;
	bool starts_entry = signature_cut_map_name(&rest).len;
	uint64_t value;

	if (!line.len || line.ptr[0] == '#')
		return 0;
	if (starts_entry && drop_entry(reader, "the entry before this line has no end", err) < 0)
		return -1;
	if (!starts_entry && !reader->entry.len) {
		/* Before the maps is the script's own output, and "@n: 3" is a map with no keys. */
		bool is_expected = !reader->started || line.ptr[0] == '@' ||
				   str_equal(line, STR("^C")) ||
				   str_starts_with(line, STR("Attach"));

		return is_expected ? 0
				   : input_reject(reader->in, line, "expected a map's entry", err);
	}
	reader->started = true;
	if (!starts_entry)
		buf_add_char(&reader->entry, '\n');
	buf_add(&reader->entry, line);
	if (reader->entry.len > INPUT_LINE_MAX) {
		error_format(err, "the entry is longer than the limit of 64 MiB");
		return input_locate_error(reader->in, err);
	}
	if (!starts_entry && !is_key_line(line))
		return 0;
	if (cut_value(&line, &value))
		return end_entry(reader, err);
	if (str_find(line, STR("]:")))
		return drop_entry(reader, "the value is not a count; use count() or sum()", err);
	return 0;
}

static int read_bpftrace(struct input *in, struct sink *sink, struct error *err)
{
	struct reader reader = { .in = in, .sink = sink };
	struct str line;
	int status;

	while ((status = input_line(in, &line, err)) > 0 &&
	       (status = read_line(&reader, str_trim_left(line), err)) == 0)
		;
	if (status == 0)
		status = drop_entry(&reader, "the last entry is cut short", err);
	if (status == 0)
		status = add_bare_entries(&reader, err);
	buf_deinit(&reader.entry);
	buf_deinit(&reader.bare_entries);
	strtab_deinit(&reader.stack_maps);
	vec_deinit(&reader.stacks);
	vec_deinit(&reader.labels);
	return status;
}

const struct format format_bpftrace = { .name = "bpftrace maps",
					.content = CONTENT_BPFTRACE,
					.read = read_bpftrace };
