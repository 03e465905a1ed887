#include "lib/fold/sink.h"

#include <sys/param.h>

#include "lib/names/frame.h"

#define OVERFLOW_TEXT "the periods add up to more than 2^64 - 1; try --count"

void sink_init(struct sink *sink, const struct fold_settings *settings, struct profile *profile)
{
	*sink = (struct sink){ .settings = settings, .profile = profile };
	namer_init(&sink->namer, settings, &profile->names);
	selection_init(&sink->selection, settings);
	profile->time_order = settings->time_order;
}

void sink_init_like(struct sink *sink, const struct sink *model, struct profile *profile)
{
	sink_init(sink, model->settings, profile);
	selection_follow(&sink->selection, &model->selection);
	sink->notes_kinds = model->notes_kinds;
	sink->keeps_spaces = model->keeps_spaces;
	sink->defers = true;
}

void sink_deinit(struct sink *sink)
{
	namer_deinit(&sink->namer);
	selection_deinit(&sink->selection);
	timeline_deinit(&sink->timeline);
	meta_deinit(&sink->given_meta);
	frame_kinds_deinit(&sink->kinds);
	vec_deinit(&sink->frames);
	stack_queue_deinit(&sink->queue);
	buf_deinit(&sink->last_thread.comm);
	buf_deinit(&sink->text);
}

static void add_comm(struct buf *text, struct str comm, char space)
{
	if (!comm.len)
		comm = STR(UNKNOWN_NAME);

	char *to = buf_reserve(text, comm.len);
	for (size_t i = 0; i < comm.len; i++) {
		char c = comm.ptr[i];

		to[i] = (char)(is_blank(c) || c == '\n' ? space : c == ';' ? ':' : c);
	}
	text->len += comm.len;
}

static void add_id(struct buf *text, bool is_known, int32_t id)
{
	if (!is_known) {
		buf_add_char(text, '?');
		return;
	}
	if (id < 0)
		buf_add_char(text, '-');
	buf_add_u64(text, llabs(id));
}

/* Below parent, the node for "comm-PID/TID", or as much of it as was asked for. */
static uint32_t thread_node(struct sink *sink, uint32_t parent, const struct sample *sample)
{
	const struct fold_settings *settings = sink->settings;
	struct buf *text = &sink->text;

	text->len = 0;
	if ((sample->fields & SAMPLE_COMM) && !settings->no_comm)
		add_comm(text, sample->comm, sink->keeps_spaces ? ' ' : '_');
	if (settings->pid || settings->tid) {
		if (text->len)
			buf_add_char(text, '-');
		add_id(text, sample->fields & SAMPLE_PID, sample->pid);
	}
	if (settings->tid) {
		buf_add_char(text, '/');
		add_id(text, sample->fields & SAMPLE_TID, sample->tid);
	}
	return text->len ? profile_child(sink->profile, parent, buf_str(text)) : parent;
}

static uint32_t cpu_node(struct sink *sink, uint32_t cpu)
{
	sink->text.len = 0;
	buf_add(&sink->text, STR("cpu"));
	buf_add_u64(&sink->text, cpu);
	return profile_child(sink->profile, TREE_ROOT, buf_str(&sink->text));
}

uint32_t sink_root(struct sink *sink, const struct sample *sample)
{
	const struct fold_settings *settings = sink->settings;
	struct thread_ids ids = {
		.fields = sample->fields,
		.pid = settings->pid || settings->tid ? sample->pid : 0,
		.tid = settings->tid ? sample->tid : 0,
		.cpu = settings->by_cpu ? sample->cpu : 0,
	};

	if (sink->last_thread.is_known && memcmp(&ids, &sink->last_thread.ids, sizeof(ids)) == 0 &&
	    str_equal(sample->comm, buf_str(&sink->last_thread.comm)))
		return sink->last_thread.root;
	sink->last_thread.is_known = true;
	sink->last_thread.ids = ids;
	sink->last_thread.comm.len = 0;
	buf_add(&sink->last_thread.comm, sample->comm);
	sink->last_thread.cpu_root = settings->by_cpu ? cpu_node(sink, sample->cpu) : TREE_ROOT;
	sink->last_thread.root = thread_node(sink, sink->last_thread.cpu_root, sample);
	return sink->last_thread.root;
}

static int open_sum(struct sink *sink, struct sample_sum sum, struct error *err)
{
	struct totals *totals = &sink->totals;

	if (sink->settings->count) {
		sum.weight = weight_of(sum.samples);
		sum.unit = "samples";
	}
	sink->open.sum = sum;
	if (sum.in_meta)
		return 0;
	if (totals->sum_unit && sum.unit && totals->sum_unit != sum.unit &&
	    strcmp(totals->sum_unit, sum.unit) != 0)
		return error_set(err, SINK_UNITS_DIFFER, totals->sum_unit, sum.unit);
	if (sum.unit)
		totals->sum_unit = sum.unit;
	totals->sums++;
	totals->unitless += !sum.unit;
	totals->uncounted += !sum.samples && !weight_is_zero(sum.weight);
	return 0;
}

/* By the first sample, a stream's opening metadata has been read. */
static void start_input(struct sink *sink, const struct sample *first)
{
	const struct meta *meta = &sink->profile->meta;

	selection_start(&sink->selection, meta);
	sink->keeps_spaces = meta_text_is(meta, META_ROOTS, ROOTS_COMMANDS);
	sink->notes_kinds = (sink->settings->meta || meta_exists(meta)) && !first->sum.in_meta;
}

int sink_begin(struct sink *sink, const struct sample *sample, struct error *err)
{
	const struct fold_settings *settings = sink->settings;

	if (!sink->selection.seen && !sink->defers)
		start_input(sink, sample);

	int status = selection_test(&sink->selection, sample, err);
	if (status <= 0)
		return status;
	sink->open.root = sink_root(sink, sample);
	sink->open.cpu_root = sink->last_thread.cpu_root;
	if (!(sample->fields & SAMPLE_SUM)) {
		/* A period of 0 would hide a sample that was taken. */
		uint64_t weight = settings->count || !sample->period ? 1 : sample->period;

		sink->open.sum = (struct sample_sum){ .weight = weight_of(weight), .samples = 1 };
	} else if (open_sum(sink, sample->sum, err) < 0) {
		return -1;
	}
	if (!settings->count)
		sink->open.sum.weight.whole -= sink->selection.clipped_ns;
	sink->open.time_ns = sample->time_ns;
	/* Sums that name no thread are in their final order already. */
	sink->open.in_timeline =
		settings->time_order && (sample->fields & (SAMPLE_SUM | SAMPLE_TID)) != SAMPLE_SUM;
	if (sink->open.in_timeline)
		sink->open.thread = timeline_thread(&sink->timeline, sample);
	sink->totals.fields |= sample->fields;
	sink->totals.with_period += (sample->fields & SAMPLE_PERIOD) != 0;
	return 1;
}

static uint32_t flags_of(const frame_list *frames)
{
	uint32_t flags = 0;

	for (size_t i = 0; i < frames->count; i++)
		flags |= frames->items[i].flags;
	return flags;
}

/* Drops the callers of the innermost frame that --skip-after names, and the thread. */
static void cut_at_new_root(struct sink *sink, uint32_t flags)
{
	size_t last = 0;

	while (!(sink->frames.items[last].flags & FRAME_NEW_ROOT))
		last++;
	sink->frames.count = last + 1;
	sink->open.root = sink->open.cpu_root;
	if ((flags & FRAME_ESTIMATED) && !(flags_of(&sink->frames) & FRAME_ESTIMATED)) {
		struct raw_frame marker = { .symbol = STR(MARKER_ESTIMATED) };

		namer_add_frames(&sink->namer, &marker, false, &sink->frames);
	}
}

static bool leaf_is_unnamed(const frame_list *frames)
{
	vec_foreach (frame, frames) {
		if (!(frame->flags & FRAME_MARKER))
			return frame->flags & FRAME_UNNAMED;
	}
	return false;
}

static int count_sample(struct sink *sink, struct stack_traits traits, struct error *err)
{
	struct totals *totals = &sink->totals;
	uint32_t flags = traits.flags;
	uint64_t samples = sink->open.sum.samples;
	double weight = weight_to_double(sink->open.sum.weight);

	totals->with_frames += traits.has_frames;
	totals->frame_flags |= flags;
	if (sink->open.sum.in_meta)
		return 0;
	totals->records++;
	totals->squares += samples ? weight * weight / (double)samples : 0;
	totals->truncated += flags & FRAME_TRUNCATED ? samples : 0;
	totals->estimated += flags & FRAME_ESTIMATED ? samples : 0;
	totals->unnamed += traits.leaf_is_unnamed ? samples : 0;
	if (__builtin_add_overflow(totals->samples, samples, &totals->samples) ||
	    !weight_add(&totals->weight, sink->open.sum.weight))
		return error_set(err, "%s", totals->sums ? WEIGHT_OVERFLOW_TEXT : OVERFLOW_TEXT);
	return 0;
}

/* The frames that the sink puts above the sample's own. */
static uint32_t root_depth(const struct sink *sink)
{
	return (sink->open.cpu_root != TREE_ROOT) + (sink->open.root != sink->open.cpu_root);
}

static void note_kinds(struct sink *sink)
{
	namer_note_kinds(&sink->namer, sink->frames.items, sink->frames.count);
	/* A thread may have the name of a function, and must not take its kind. */
	if (sink->open.root != TREE_ROOT) {
		struct frame thread = { .name = tree_name(&sink->profile->tree, sink->open.root) };

		namer_note_kinds(&sink->namer, &thread, 1);
	}
}

int sink_end(struct sink *sink, struct error *err)
{
	uint32_t flags = flags_of(&sink->frames), given_depth = sink->given_comm_depth;

	if (flags & FRAME_NEW_ROOT) {
		given_depth = 0;
		cut_at_new_root(sink, flags);
		flags = flags_of(&sink->frames);
	}
	if (root_depth(sink) + sink->frames.count > STACK_FRAMES_MAX)
		return error_set(err, STACK_TOO_DEEP_TEXT);
	sink->totals.comm_depths |= 1U << MIN(root_depth(sink) + given_depth, 31);

	struct stack_traits traits = { (uint16_t)flags, sink->frames.count > 0,
				       leaf_is_unnamed(&sink->frames) };
	if (count_sample(sink, traits, err) < 0)
		return -1;
	if (sink->notes_kinds)
		note_kinds(sink);
	if (namer_decorates(&sink->namer, flags))
		namer_decorate(&sink->namer, sink->frames.items, sink->frames.count);

	if (sink->open.root == TREE_ROOT && !sink->frames.count)
		sink->open.root = profile_child(sink->profile, TREE_ROOT, STR(UNKNOWN_NAME));
	stack_queue_add(
		&sink->queue, sink->open.root, &sink->frames,
		(struct queued_stack){ .weight = sink->open.sum.weight.whole, .traits = traits });
	if (sink->defers)
		return 0;

	struct stack stack = { stack_queue_place_one(&sink->queue, &sink->profile->tree),
			       sink->open.sum.weight, sink->open.sum.before };
	if (!sink->open.in_timeline)
		return profile_add(sink->profile, stack, err);
	timeline_add(&sink->timeline, sink->open.thread, sink->open.time_ns, stack.node,
		     stack.weight.whole);
	return 0;
}

int sink_end_repeat(struct sink *sink, struct queued_stack *stack, struct error *err)
{
	/* If this overflows, so does the total. */
	stack->weight += sink->open.sum.weight.whole;
	return count_sample(sink, stack->traits, err);
}

static bool add_totals(struct totals *sum, const struct totals *more)
{
	sum->samples += more->samples;
	sum->squares += more->squares;
	sum->records += more->records;
	sum->truncated += more->truncated;
	sum->estimated += more->estimated;
	sum->unnamed += more->unnamed;
	sum->with_period += more->with_period;
	sum->with_frames += more->with_frames;
	sum->comm_depths |= more->comm_depths;
	sum->fields |= more->fields;
	sum->frame_flags |= more->frame_flags;
	return weight_add(&sum->weight, more->weight);
}

static int move_stacks(struct sink *from, struct sink *to, bool is_last, struct error *err)
{
	if (stack_queue_move(&from->queue, from->profile, to->profile, is_last, err) < 0)
		return error_set(err, OVERFLOW_TEXT);
	return 0;
}

int sink_hand_over(struct sink *other, struct sink *model, struct error *err)
{
	return move_stacks(other, model, false, err);
}

int sink_absorb(struct sink *sink, struct sink *other, struct error *err)
{
	if (!add_totals(&sink->totals, &other->totals))
		return error_set(err, OVERFLOW_TEXT);
	selection_absorb(&sink->selection, &other->selection);
	sink->namer.any_position |= other->namer.any_position;
	namer_add_kinds(&other->namer, &sink->kinds);
	return move_stacks(other, sink, true, err);
}

int sink_finish(struct sink *sink, struct error *err)
{
	if (selection_finish(&sink->selection, err) < 0)
		return -1;
	namer_add_kinds(&sink->namer, &sink->kinds);
	return timeline_finish(&sink->timeline, sink->profile, err);
}
