/*
 * Valgrind's massif.out: snapshots of the heap, some with a tree. The tree is upside down, from the
 * allocator to its callers, and each line is "nCHILDREN: BYTES 0xADDRESS: name (place)".
 */
#include <inttypes.h>

#include "collapse/backtrace.h"
#include "lib/base/diag.h"
#include "lib/cli/command_line.h"
#include "lib/names/frame.h"

struct snapshot {
	struct buf tree; /* its lines; empty if it has none */
	uint64_t line_number, bytes;
	bool is_peak;
};

/* A node whose children are being read. */
struct level {
	uint64_t children, bytes; /* still to come */
};

struct reader {
	struct input *in;
	struct sink *sink;
	struct snapshot current, best;
	bool started;
	VEC(struct level) levels;
	struct frame_store path; /* an entry for each level */
};

static bool cut_counts(struct str *line, struct level *level)
{
	if (!str_cut_prefix(line, STR("n")) || !str_to_u64(str_split(line, ':'), &level->children))
		return false;
	*line = str_trim_left(*line);
	return str_to_u64(str_take_word(line), &level->bytes);
}

/* Takes " (file.c:12)" or " (in /lib/libc.so.6)" off the text, and gives what is inside. */
static struct str cut_place(struct str *text)
{
	const char *open = str_find(*text, STR(" (in "));

	if (text->len < 2 || !str_ends_with(*text, STR(")")))
		return STR("");
	if (!open && is_digit(str_end(*text)[-2]))
		open = str_find_last_char(*text, '(');
	if (open && *open == '(')
		open = open > text->ptr && open[-1] == ' ' ? open - 1 : NULL;
	if (!open)
		return STR("");

	struct str place = str_between(open + 2, str_end(*text) - 1);
	*text = str_between(text->ptr, open);
	return place;
}

static void add_frame(struct reader *reader, struct str text)
{
	struct raw_frame raw = { .address = backtrace_cut_address(&text) };
	frame_list *frames = &reader->path.frames;

	if (!raw.address.len) {
		/* "in 3 places, all below massif's threshold": callers too light to keep. */
		import_folded_frame(reader->sink,
				    frames->count ? STR(MARKER_TRUNCATED) : STR(MARKER_OTHER),
				    frames);
		return;
	}
	str_cut_prefix(&text, STR(":"));
	text = str_trim_left(text);

	struct str place = cut_place(&text);
	if (str_cut_prefix(&place, STR("in "))) {
		raw.module = place;
		place = STR("");
	}
	raw.symbol = str_equal(text, STR("???")) ? STR("") : text;
	import_frame_at(reader->sink, &raw, place, frames);
}

/* The bytes that a finished node's children leave over belong to the stack that ends with it. */
static int end_levels(struct reader *reader, struct error *err)
{
	struct frame_store *path = &reader->path;

	while (reader->levels.count && !vec_last(&reader->levels).children) {
		struct sample sample = { .fields = SAMPLE_SUM,
					 .event = STR("heap"),
					 .sum.unit = "bytes" };

		sample.sum.weight = weight_of(vec_last(&reader->levels).bytes);
		for (size_t i = 0; sample.sum.weight.whole && i < path->ends.count; i++) {
			if (import_entry(reader->sink, path, i, err) < 0)
				return -1;
		}
		if (sample.sum.weight.whole && import_sample(reader->sink, &sample, err) < 0)
			return -1;
		reader->levels.count--;
		path->ends.count--;
		path->frames.count = path->ends.count ? vec_last(&path->ends) : 0;
	}
	return 0;
}

static int read_node(struct reader *reader, struct str line, bool is_first, struct error *err)
{
	struct level level;

	if (!cut_counts(&line, &level) || (!is_first && !reader->levels.count))
		return error_set(err, "the heap tree is damaged: this line has no place in it");
	if (!is_first) {
		struct level *parent = &vec_last(&reader->levels);

		if (level.bytes > parent->bytes)
			return error_set(
				err,
				"the heap tree is damaged: callers hold more bytes than their callee");
		parent->children--;
		parent->bytes -= level.bytes;
		add_frame(reader, line);
	}
	frame_store_end_entry(&reader->path);
	vec_push(&reader->levels, level);
	return end_levels(reader, err);
}

static int read_best_tree(struct reader *reader, struct error *err)
{
	struct snapshot *best = &reader->best;
	struct str rest = buf_str(&best->tree);
	uint64_t number = best->line_number;

	if (!rest.len)
		return error_set(
			err, "%s: no snapshot has a heap tree; did the program allocate anything?",
			reader->in->name);
	if (!best->is_peak)
		diag_warn(
			"%s: no snapshot is marked as the peak, so the largest detailed one is used",
			reader->in->name);
	for (bool is_first = true; rest.len; number++) {
		struct str line = str_split(&rest, '\n');

		if (!line.len)
			continue;
		if (read_node(reader, line, is_first, err) < 0)
			return error_set(err, "%s:%" PRIu64 ": %s", reader->in->name, number,
					 err->text);
		is_first = false;
	}
	if (reader->levels.count)
		return error_set(err, "%s:%" PRIu64 ": the heap tree is cut short",
				 reader->in->name, number);
	best->tree.len = 0;
	return 0;
}

static void end_snapshot(struct reader *reader)
{
	struct snapshot current = reader->current, best = reader->best;

	if (current.tree.len && (!best.tree.len || current.is_peak > best.is_peak ||
				 (current.is_peak == best.is_peak && current.bytes > best.bytes))) {
		reader->best = current;
		current = best;
	}
	current.tree.len = 0;
	reader->current = (struct snapshot){ .tree = current.tree };
}

static void add_tree_line(struct reader *reader, struct str line, uint64_t bytes)
{
	struct snapshot *current = &reader->current;

	if (!current->tree.len) {
		current->line_number = reader->in->line_number;
		current->bytes = bytes;
	}
	buf_add(&current->tree, line);
	buf_add_char(&current->tree, '\n');
}

static int add_command(struct reader *reader, struct str command, struct error *err)
{
	struct meta meta = { 0 };
	struct buf program = { 0 };

	command_line_add_program(&program, str_trim(command));
	meta_set_text(&meta, "command", buf_str(&program));
	buf_deinit(&program);

	int status = meta_join(&reader->sink->profile->meta, &meta, err);
	meta_deinit(&meta);
	return status;
}

static int read_line(struct reader *reader, struct str line, struct error *err)
{
	struct str rest = line;
	struct level level;

	if (cut_counts(&rest, &level)) {
		add_tree_line(reader, line, level.bytes);
	} else if (str_starts_with(line, STR("snapshot="))) {
		end_snapshot(reader);
		reader->started = true;
	} else if (str_equal(line, STR("heap_tree=peak"))) {
		reader->current.is_peak = true;
	} else if (str_cut_prefix(&line, STR("cmd:"))) {
		/* Files that were joined each have a peak. */
		end_snapshot(reader);
		if (reader->started && read_best_tree(reader, err) < 0)
			return -1;
		reader->started = false;
		return add_command(reader, line, err);
	} else if (!line.len || line.ptr[0] == '#') {
		/* An empty line keeps the numbers of those after it right. */
		if (reader->current.tree.len)
			add_tree_line(reader, STR(""), 0);
	} else if (reader->started && !str_find_char(line, '=') &&
		   !str_starts_with(line, STR("desc:"))) {
		return input_reject(reader->in, line,
				    "expected a snapshot's field or a node of its tree", err);
	}
	return input_check_held(reader->in, reader->current.tree.len, err);
}

static int read_massif(struct input *in, struct sink *sink, struct error *err)
{
	struct reader reader = { .in = in, .sink = sink };
	struct str line;
	int status;

	while ((status = input_line(in, &line, err)) > 0 &&
	       (status = read_line(&reader, str_trim_left(line), err)) == 0)
		;
	end_snapshot(&reader);
	if (status == 0)
		status = read_best_tree(&reader, err);
	buf_deinit(&reader.current.tree);
	buf_deinit(&reader.best.tree);
	vec_deinit(&reader.levels);
	frame_store_deinit(&reader.path);
	return status;
}

const struct format format_massif = { .name = "massif snapshots",
				      .content = CONTENT_MASSIF,
				      .read = read_massif };
