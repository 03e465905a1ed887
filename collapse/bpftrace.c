/*
 * The maps that bpftrace prints: "@name[KEY, KEY]: VALUE", where a key that is a stack starts a new
 * line, and has a line for each frame from the leaf up.
 */

#include "collapse/aggregation.h"
#include "lib/input/signatures.h"

struct reader {
	struct aggregation map;
	struct buf entry; /* its lines so far */
	bool started;
	struct strtab stack_maps; /* the names of the maps that have stacks */
	/* Entries with no stack: their stacks may be empty, or their map about other things. */
	struct buf bare_entries;
};

static bool is_key_line(struct str line)
{
	return line.len && (line.ptr[0] == ',' || line.ptr[0] == ']');
}

/* Takes "]: 12" off an entry's end, and gives the number; empty if it is not there. */
static struct str cut_value(struct str *entry)
{
	const char *colon = str_find_last_char(*entry, ':');

	if (!colon || colon == entry->ptr || colon[-1] != ']')
		return STR("");

	struct str value = str_trim(str_between(colon + 1, str_end(*entry)));
	if (!str_is_integer(value))
		return STR("");
	*entry = str_between(entry->ptr, colon - 1);
	return value;
}

static void add_labels(struct aggregation *map, struct str keys)
{
	while (keys.len) {
		struct str key = str_trim(str_split(&keys, ','));

		if (key.len)
			vec_push(&map->labels, key);
	}
}

static void split_keys(struct aggregation *map, struct str keys)
{
	bool in_stack = false;

	add_labels(map, str_split(&keys, '\n'));
	while (keys.len) {
		struct str line = str_split(&keys, '\n'), position;

		if (is_key_line(line)) {
			add_labels(map, line);
			in_stack = false;
			continue;
		}
		if (!in_stack)
			vec_push(&map->stacks, (struct stack_key){ .lines = line });
		in_stack = true;

		struct stack_key *stack = &vec_last(&map->stacks);
		stack->lines = str_between(stack->lines.ptr, str_end(line));
		if (!keys.len || is_key_line(keys))
			stack->is_kernel = aggregation_is_kernel_entry(
				aggregation_parse_frame(line, &position));
	}
}

static int add_entry(struct reader *reader, struct str keys, struct error *err)
{
	struct sample sample = { .fields = SAMPLE_EVENT, .event = signature_cut_map_name(&keys) };
	struct str value = cut_value(&keys);

	split_keys(&reader->map, keys);
	return aggregation_end_entry(&reader->map, sample, value, 1, err);
}

static int end_entry(struct reader *reader, struct error *err)
{
	struct str entry = buf_str(&reader->entry), rest = entry;

	reader->entry.len = 0;
	if (!str_find_char(entry, '\n')) {
		buf_add(&reader->bare_entries, entry);
		buf_add_char(&reader->bare_entries, '\n');
		return input_check_held(reader->map.in, reader->bare_entries.len, err);
	}
	strtab_intern(&reader->stack_maps, signature_cut_map_name(&rest));
	return add_entry(reader, entry, err);
}

static int add_bare_entries(struct reader *reader, struct error *err)
{
	for (struct str entries = buf_str(&reader->bare_entries); entries.len;) {
		struct str entry = str_split(&entries, '\n'), rest = entry;
		bool is_wanted = !strtab_count(&reader->stack_maps) ||
				 reader->map.sink->settings->event ||
				 strtab_find(&reader->stack_maps, signature_cut_map_name(&rest)) !=
					 STRTAB_NONE;

		if (is_wanted && add_entry(reader, entry, err) < 0)
			return -1;
	}
	return 0;
}

static int drop_entry(struct reader *reader, const char *reason, struct error *err)
{
	return aggregation_drop_entry(&reader->map, &reader->entry, reason, err);
}

static int read_line(struct reader *reader, struct str line, struct error *err)
{
	struct str rest = line;
	bool starts_entry = signature_cut_map_name(&rest).len;

	if (!line.len || line.ptr[0] == '#')
		return 0;
	if (starts_entry && drop_entry(reader, "the entry before this line has no end", err) < 0)
		return -1;
	if (!starts_entry && !reader->entry.len) {
		/* Before the maps is the script's own output, and "@n: 3" is a map with no keys. */
		bool is_expected = !reader->started || line.ptr[0] == '@' ||
				   str_equal(line, STR("^C")) ||
				   str_starts_with(line, STR("Attach"));

		return is_expected
			       ? 0
			       : input_reject(reader->map.in, line, "expected a map's entry", err);
	}
	reader->started = true;
	if (aggregation_add_line(&reader->map, &reader->entry, line, err) < 0)
		return -1;
	if (!starts_entry && !is_key_line(line))
		return 0;
	if (cut_value(&line).len)
		return end_entry(reader, err);
	if (str_find(line, STR("]:")))
		return drop_entry(reader, "the value is not a count; use count() or sum()", err);
	return 0;
}

static int read_bpftrace(struct input *in, struct sink *sink, struct error *err)
{
	struct reader reader = { 0 };
	struct str line;
	int status;

	aggregation_init(&reader.map, in, sink, aggregation_parse_frame);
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
	aggregation_deinit(&reader.map);
	return status;
}

const struct format format_bpftrace = { .name = "bpftrace maps",
					.content = CONTENT_BPFTRACE,
					.read = read_bpftrace };
