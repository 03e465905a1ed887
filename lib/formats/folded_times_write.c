#include <inttypes.h>

#include "lib/formats/folded_times.h"
#include "lib/formats/folded_times_code.h"
#include "lib/names/frame.h"

/* A line ends with the first sample that takes it past this. */
#define CODE_LEN_SOFT_MAX 4000
#define NUMBER_LEN_MAX 13

struct coded_stack {
	struct buf code; /* with a newline between lines */
	size_t line_start;
	struct line_state state;
};

struct times_writer {
	const struct profile *profile;
	struct output *out;
	uint64_t clock_hash;
	/* They follow the first stack, so that the start of the text shows what it is. */
	struct buf track_lines;
	struct coded_stack *stacks;
};

static void add_number(struct buf *code, uint64_t number)
{
	char *to = buf_reserve(code, NUMBER_LEN_MAX);

	for (; number >= MORE_DIGITS; number >>= DIGIT_BITS)
		*to++ = (char)(FIRST_DIGIT + MORE_DIGITS + number % MORE_DIGITS);
	*to++ = (char)(FIRST_DIGIT + number);
	code->len = to - code->data;
}

static void add_sample(struct coded_stack *stack, struct line_state next)
{
	const struct timed_sample *sample = &next.sample;
	struct line_state *state = &stack->state;
	struct buf *code = &stack->code;

	if (code->len - stack->line_start > CODE_LEN_SOFT_MAX) {
		buf_add_char(code, '\n');
		stack->line_start = code->len;
		*state = (struct line_state){ 0 };
	}

	bool is_new_track = next.track_number != state->track_number;
	bool differs = is_new_track || !timed_samples_are_alike(sample, &state->sample);
	add_number(code, (next.ticks - (is_new_track ? 0 : state->ticks)) << 1 | differs);
	if (differs) {
		bool is_new_weight = sample->weight != state->sample.weight;
		bool is_new_length =
			sample->length_ns != implied_length(&state->sample, sample->weight);

		add_number(code, sample->kind | (is_new_track ? CHANGE_TRACK : 0) |
					 (is_new_weight ? CHANGE_WEIGHT : 0) |
					 (is_new_length ? CHANGE_LENGTH : 0));
		if (is_new_track)
			add_number(code, next.track_number - state->track_number);
		if (is_new_weight)
			add_number(code, sample->weight);
		if (is_new_length)
			add_number(code, sample->length_ns);
	}
	*state = next;
}

static void add_id(struct buf *line, int32_t id)
{
	if (id == TIMELINE_NO_ID)
		buf_add(line, STR(" ?"));
	else
		buf_printf(line, " %" PRId32, id);
}

static void add_track(struct times_writer *writer, const struct track_name *name, uint64_t number,
		      const timed_list *samples)
{
	const struct profile *profile = writer->profile;
	uint64_t first_ns = samples->items->time_ns, tick_ns = timed_list_tick_ns(samples);
	struct buf *line = &writer->track_lines;

	buf_printf(line, TIMES_PREFIX "%" PRIu64, number);
	add_id(line, name->pid);
	add_id(line, name->tid);
	buf_printf(line, " %" PRIu64 " %" PRIu64 " ", first_ns - profile->timeline.axis.origin_ns,
		   tick_ns);
	frame_add_text(line, name->thread);
	if (name->label.len)
		buf_add_char(line, ';');
	frame_add_text(line, name->label);
	buf_add(line, STR(TIMES_LINE_END "\n"));
	vec_foreach (sample, samples) {
		size_t stack = profile_stack_at(profile, sample->node) - profile->stacks.items;

		add_sample(&writer->stacks[stack],
			   (struct line_state){ number, (sample->time_ns - first_ns) / tick_ns,
						*sample });
	}
}

static void write_clock(struct times_writer *writer, const struct time_axis *axis)
{
	struct buf *text = &writer->out->buf;
	size_t start = text->len;

	buf_printf(text, TIMES_PREFIX "%s %" PRIu64 " %" PRIu64 " %" PRIu64 TIMES_LINE_END,
		   axis->is_wall ? TIMES_CLOCK_WALL : TIMES_CLOCK_OTHER, axis->origin_ns,
		   axis->from_ns - axis->origin_ns, axis->to_ns - axis->origin_ns);
	writer->clock_hash = hash_after(0, str_skip(buf_str(text), start));
	buf_add_char(text, '\n');
}

struct times_writer *times_writer_create(struct profile *profile, struct output *out)
{
	struct times_writer *writer = xcalloc(1, sizeof(*writer));
	struct timeline *timeline = &profile->timeline;
	timed_list samples = { 0 };

	writer->profile = profile;
	writer->out = out;
	writer->stacks = xcalloc(profile->stacks.count, sizeof(*writer->stacks));
	write_clock(writer, &timeline->axis);
	timeline_sort_tracks(timeline);
	vec_foreach (track, &timeline->tracks) {
		track_read(track, TIES_BY_VALUE, &samples);
		add_track(writer, &track->name, track - timeline->tracks.items + 1, &samples);
	}
	vec_deinit(&samples);
	return writer;
}

void times_writer_destroy(struct times_writer *writer)
{
	if (!writer)
		return;
	for (size_t i = 0; i < writer->profile->stacks.count; i++)
		buf_deinit(&writer->stacks[i].code);
	free(writer->stacks);
	buf_deinit(&writer->track_lines);
	free(writer);
}

void times_write(struct times_writer *writer, const struct stack *stack, struct str text)
{
	struct str rest = buf_str(&writer->stacks[stack - writer->profile->stacks.items].code);
	uint64_t stack_hash = hash_after(writer->clock_hash, str_trim(text));
	struct output *out = writer->out;

	output_write(out, buf_str(&writer->track_lines));
	writer->track_lines.len = 0;
	while (rest.len) {
		struct str code = str_split(&rest, '\n');
		char check[CHECK_LEN];

		make_check(stack_hash, code, check);
		buf_add(&out->buf, STR(TIMES_PREFIX " "));
		buf_add(&out->buf, (struct str){ check, CHECK_LEN });
		buf_add(&out->buf, code);
		output_write(out, STR(TIMES_LINE_END "\n"));
	}
}
