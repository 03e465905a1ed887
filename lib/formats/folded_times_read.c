#include "lib/base/cursor.h"
#include "lib/formats/folded_times.h"
#include "lib/formats/folded_times_code.h"

#define DAMAGED_TEXT "a line of times or of a thread is missing or damaged"

struct track_scale {
	uint64_t first_ns, tick_ns;
};

void times_reader_deinit(struct times_reader *reader)
{
	timeline_deinit(&reader->timeline);
	intmap_deinit(&reader->numbers);
	vec_deinit(&reader->scales);
}

static void end_stack(struct times_reader *reader)
{
	reader->has_bare_stack |= reader->stack_lines &&
				  !(reader->stack_has_times && weight_is_zero(reader->weight_left));
}

void times_note_stack(struct times_reader *reader, struct str text, struct weight weight)
{
	end_stack(reader);
	reader->stack_lines++;
	reader->stack_has_times = false;
	reader->weight_left = weight;
	if (times_are_whole(reader))
		reader->stack_hash = hash_after(reader->clock_hash, str_trim(text));
}

static bool take_decimal(struct str *rest, uint64_t *ret)
{
	return str_to_u64(str_split(rest, ' '), ret) && *ret < TIMELINE_TIME_MAX;
}

static bool unwrap(struct str *line)
{
	return str_cut_prefix(line, STR(TIMES_PREFIX)) && str_cut_suffix(line, STR(TIMES_LINE_END));
}

static bool parse_clock(struct str line, struct time_axis *axis)
{
	if (!unwrap(&line))
		return false;
	axis->is_wall = str_cut_prefix(&line, STR(TIMES_CLOCK_WALL " "));
	if (!(axis->is_wall || str_cut_prefix(&line, STR(TIMES_CLOCK_OTHER " "))) ||
	    !take_decimal(&line, &axis->origin_ns) || !take_decimal(&line, &axis->from_ns) ||
	    !take_decimal(&line, &axis->to_ns))
		return false;
	axis->from_ns += axis->origin_ns;
	axis->to_ns += axis->origin_ns;
	return true;
}

bool times_is_clock_line(struct str line)
{
	return parse_clock(line, &(struct time_axis){ 0 });
}

static bool take_id(struct str *rest, int32_t *ret)
{
	uint64_t id;

	*ret = TIMELINE_NO_ID;
	if (str_cut_prefix(rest, STR("? ")))
		return true;
	if (!take_decimal(rest, &id) || id > INT32_MAX)
		return false;
	*ret = (int32_t)id;
	return true;
}

/* What does not parse is someone's comment, or is missed when a sample names its track. */
static void read_track(struct times_reader *reader, struct str rest, struct str outer_label)
{
	struct track_scale scale;
	struct track_name name;
	struct buf label = { 0 };
	uint64_t number;

	if (!take_decimal(&rest, &number) || !take_id(&rest, &name.pid) ||
	    !take_id(&rest, &name.tid) || !take_decimal(&rest, &scale.first_ns) ||
	    !take_decimal(&rest, &scale.tick_ns))
		return;
	/* Two profiles' tracks have come under one clock's line. */
	if (number <= reader->last_number)
		timeline_lose(&reader->timeline, DAMAGED_TEXT);
	reader->last_number = number;
	name.thread = str_split(&rest, ';');
	buf_add(&label, outer_label);
	if (outer_label.len && rest.len)
		buf_add_char(&label, '/');
	buf_add(&label, rest);
	name.label = buf_str(&label);
	scale.first_ns += reader->origin_ns;
	vec_push(&reader->scales, scale);
	intmap_put(&reader->numbers, number, timeline_add_track(&reader->timeline, name));
	buf_deinit(&label);
}

static uint64_t take_number(struct cursor *cur)
{
	uint64_t number = 0;

	for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
		unsigned digit = cursor_u8(cur) - FIRST_DIGIT;

		if (digit >= 2 * MORE_DIGITS)
			break;
		number |= (uint64_t)(digit % MORE_DIGITS) << shift;
		if (digit < MORE_DIGITS)
			return number;
	}
	cur->failed = true;
	return 0;
}

static void take_change(struct cursor *cur, struct line_state *state)
{
	struct timed_sample *sample = &state->sample;
	uint64_t change = take_number(cur);

	if (change & CHANGE_TRACK) {
		state->track_number += take_number(cur);
		state->ticks = 0;
	}

	uint64_t weight = change & CHANGE_WEIGHT ? take_number(cur) : sample->weight;
	sample->length_ns =
		change & CHANGE_LENGTH ? take_number(cur) : implied_length(sample, weight);
	sample->weight = weight;
	sample->kind = change & CHANGE_KIND_MASK;
	cur->failed |= !timed_sample_is_valid(sample);
}

static bool read_samples(struct times_reader *reader, struct str code)
{
	struct line_state state = { .sample.node = reader->stack_lines - 1 };
	struct timed_sample *sample = &state.sample;
	struct cursor cur = { .rest = code };
	uint32_t track = INTMAP_NONE;

	while (cur.rest.len) {
		uint64_t head = take_number(&cur);

		if (head & 1) {
			take_change(&cur, &state);
			track = intmap_get(&reader->numbers, state.track_number);
		}
		if (cur.failed || track == INTMAP_NONE ||
		    sample->weight > reader->weight_left.whole)
			return false;

		const struct track_scale *scale = &reader->scales.items[track];
		if (__builtin_add_overflow(state.ticks, head >> 1, &state.ticks) ||
		    __builtin_mul_overflow(state.ticks, scale->tick_ns, &sample->time_ns) ||
		    __builtin_add_overflow(sample->time_ns, scale->first_ns, &sample->time_ns))
			return false;
		reader->weight_left.whole -= sample->weight;
		reader->stack_has_times = true;
		timeline_add(&reader->timeline, track, sample);
	}
	return true;
}

/* A line that fails its check has lost its stack, as to grep -v, and does no harm. */
static void read_times(struct times_reader *reader, struct str rest)
{
	char check[CHECK_LEN];

	if (!reader->stack_lines || rest.len < CHECK_LEN)
		return;
	make_check(reader->stack_hash, str_skip(rest, CHECK_LEN), check);
	if (memcmp(check, rest.ptr, CHECK_LEN) == 0 &&
	    !read_samples(reader, str_skip(rest, CHECK_LEN)))
		timeline_lose(&reader->timeline, DAMAGED_TEXT);
}

void times_read_comment(struct times_reader *reader, struct str line, struct str label)
{
	struct time_axis axis;

	if (parse_clock(line, &axis)) {
		end_stack(reader);
		timeline_join_axis(&reader->timeline, axis);
		reader->clock_hash = reader->stack_hash = hash_after(0, line);
		reader->origin_ns = axis.origin_ns;
		reader->last_number = 0;
		intmap_clear(&reader->numbers);
	} else if (times_are_whole(reader) && unwrap(&line)) {
		if (str_cut_prefix(&line, STR(" ")))
			read_times(reader, line);
		else
			read_track(reader, line, label);
	}
}

void times_finish(struct times_reader *reader, const uint32_t *leaves, struct profile *profile)
{
	if (!reader->timeline.exists)
		return;
	end_stack(reader);
	if (reader->has_bare_stack)
		timeline_lose(
			&reader->timeline,
			"some stacks lack theirs; was a file made without --timeline, or changed by sort, sed or the like?");
	timeline_settle(&reader->timeline);
	timeline_remap(&reader->timeline, leaves);
	profile->timeline = reader->timeline;
	reader->timeline = (struct timeline){ 0 };
}
