#include "lib/fold/sink.h"

#include <sys/param.h>

#include "lib/base/clock.h"
#include "lib/base/diag.h"
#include "lib/names/frame.h"
#include "lib/profile/heap.h"

#define OVERFLOW_TEXT "the periods add up to more than 2^64 - 1; try --count"
/* Two recordings on one machine agree on the time of day this well, unless it was set between. */
#define CLOCK_DRIFT_MAX_NS NS_PER_MS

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
	sink->clock = model->clock;
	sink->has_input_started = true;
	sink->defers = true;
}

void sink_deinit(struct sink *sink)
{
	namer_deinit(&sink->namer);
	selection_deinit(&sink->selection);
	timing_deinit(&sink->timing);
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
static void start_selection(struct sink *sink, const struct sample *first)
{
	const struct meta *meta = &sink->profile->meta;

	selection_start(&sink->selection, meta);
	if (sink->clock.has_origin) {
		sink->selection.has_origin = true;
		sink->selection.origin_ns = sink->clock.origin_ns;
	}
	sink->keeps_spaces = meta_text_is(meta, META_ROOTS, ROOTS_COMMANDS);
	sink->notes_kinds = (sink->settings->meta || meta_exists(meta)) && !first->sum.in_meta;
}

void sink_start_input(struct sink *sink, struct sample_clock clock)
{
	sink->clock = clock;
	sink->has_input_started = false;
}

void sink_read_clock(struct sink *sink, const struct meta *opening)
{
	uint64_t wall_ns = meta_number(opening, "start_time").whole;
	uint64_t origin_ns = meta_number(opening, "time_origin").whole;
	struct sample_clock clock = { 0 };

	if (wall_ns && origin_ns)
		clock = (struct sample_clock){ .is_wall = true, .offset_ns = wall_ns - origin_ns };
	/* Other threads may have read past this line already, so the clock cannot change here. */
	if (!sink->has_input_started)
		sink->clock = clock;
	else if (sink->settings->timeline &&
		 clock.offset_ns - sink->clock.offset_ns + CLOCK_DRIFT_MAX_NS >
			 2 * CLOCK_DRIFT_MAX_NS)
		timeline_lose(
			&sink->profile->timeline,
			"one input has recordings with different clocks; give them as separate files");
}

/* At an input's first sample that has a time, whether or not that is kept. */
static void start_axis(struct sink *sink, const struct sample *first)
{
	struct timeline *timeline = &sink->profile->timeline;
	const struct time_range *range = &sink->settings->range;
	uint64_t origin_ns = !timeline->exists        ? sink->selection.origin_ns
			     : sink->clock.has_origin ? sink->clock.origin_ns
						      : first->time_ns;
	uint64_t from_ns =
		range->has_start ? selection_window(&sink->selection).start_ns : origin_ns;
	struct time_axis axis = { sink->clock.is_wall,
				  MIN(origin_ns, from_ns) + sink->clock.offset_ns,
				  from_ns + sink->clock.offset_ns,
				  from_ns + sink->clock.offset_ns };

	timeline_join_axis(timeline, axis);
}

static void open_time(struct sink *sink, const struct sample *sample)
{
	struct open_sample *open = &sink->open;

	if (sink->settings->timeline) {
		open->is_timed = !sample->sum.has_own_times;
		open->timed = sink->selection.kept;
		open->timed.time_ns += sink->clock.offset_ns;
		if (open->sum.weight.fraction)
			timeline_lose(&sink->profile->timeline, "a sample's weight has a fraction");
	} else {
		/* Sums that name no thread are in their final order already. */
		open->is_timed = (sample->fields & (SAMPLE_SUM | SAMPLE_TID)) != SAMPLE_SUM;
		open->timed.time_ns = sample->time_ns;
	}
	open->timed.weight = open->sum.weight.whole;
	if (open->is_timed)
		open->thread = timing_find_thread(&sink->timing, sample);
}

int sink_begin(struct sink *sink, const struct sample *sample, struct error *err)
{
	const struct fold_settings *settings = sink->settings;

	if (!sink->selection.seen && !sink->defers)
		start_selection(sink, sample);

	int status = selection_test(&sink->selection, sample, err);
	if (!sink->has_input_started && settings->timeline && (sample->fields & SAMPLE_TIME))
		start_axis(sink, sample);
	sink->has_input_started |= (sample->fields & SAMPLE_TIME) != 0;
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
	if (settings->timeline || settings->time_order)
		open_time(sink, sample);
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

/* In a sink that defers, the place is the stack's index in the queue, and otherwise its leaf. */
static void add_time(struct sink *sink, size_t place, struct stack_traits traits)
{
	struct timed_sample sample = sink->open.timed;

	sample.node = (uint32_t)place;
	if (traits.flags & FRAME_TIME_GAP) {
		sample.kind = TIMED_MOMENT;
		sample.length_ns = 0;
	} else if ((traits.flags & FRAME_OFF_CPU) && sample.length_ns) {
		sample.kind = TIMED_BLOCKED;
	}
	if (sink->defers)
		timing_queue(&sink->timing, sink->open.thread, &sample);
	else
		timing_add(&sink->timing, sink->open.thread, &sample, &sink->profile->timeline);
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
	if (sink->defers) {
		if (sink->open.is_timed)
			add_time(sink, sink->queue.stacks.count - 1, traits);
		return 0;
	}

	struct stack stack = { stack_queue_place_one(&sink->queue, &sink->profile->tree),
			       sink->open.sum.weight, sink->open.sum.before };
	sink->last_leaf = stack.node;
	if (sink->open.is_timed)
		add_time(sink, stack.node, traits);
	/* In time order, the stack gets its place from sink_finish(). */
	return sink->open.is_timed && sink->settings->time_order
		       ? 0
		       : profile_add(sink->profile, stack, err);
}

int sink_end_repeat(struct sink *sink, struct queued_stack *stack, struct error *err)
{
	/* If this overflows, so does the total. */
	stack->weight += sink->open.sum.weight.whole;
	if (sink->open.is_timed)
		add_time(sink, stack - sink->queue.stacks.items, stack->traits);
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
	stack_queue_place(&from->queue, from->profile, to->profile);
	timing_move(&from->timing, &from->queue, &to->timing, &to->profile->timeline);
	if (stack_queue_pay(&from->queue, to->profile, is_last, err) < 0)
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

/* That nothing was left unfreed is a result, and a base for pgate. A profile needs a stack. */
static int add_empty_heap(struct sink *sink, struct error *err)
{
	struct profile *profile = sink->profile;

	diag_warn("%.*s is 0, so there are no stacks",
		  STR_BRIEF(selection_event(&sink->selection)));
	timeline_deinit(&profile->timeline);
	sink->totals.records = sink->totals.with_period = 1;
	return profile_add(
		profile, (struct stack){ .node = profile_child(profile, TREE_ROOT, STR("[none]")) },
		err);
}

/* The heap has a size until the recording ends, however early its last allocation was. */
static void extend_axis_over_heap(struct sink *sink)
{
	struct timeline *timeline = &sink->profile->timeline;
	const struct time_range *range = &sink->settings->range;
	uint64_t duration_ns = meta_number(&sink->profile->meta, "duration").whole;
	struct time_axis axis = timeline->axis;

	if (!timeline->exists || !meta_has(&sink->profile->meta, META_HEAP_SIZES))
		return;
	axis.to_ns =
		axis.origin_ns + (range->is_set ? MIN(range->end_ns, duration_ns) : duration_ns);
	timeline_join_axis(timeline, axis);
}

int sink_finish(struct sink *sink, struct error *err)
{
	struct timeline *timeline = &sink->profile->timeline;
	struct heap_estimate estimate;

	if (!sink->selection.of_event &&
	    heap_get_estimate(&sink->profile->meta, selection_event(&sink->selection), &estimate) &&
	    !estimate.total)
		return add_empty_heap(sink, err);
	if (selection_finish(&sink->selection, err) < 0)
		return -1;
	namer_add_kinds(&sink->namer, &sink->kinds);
	if (sink->settings->time_order) {
		int status = profile_add_in_order(sink->profile, timeline, err);

		timeline_deinit(timeline);
		return status;
	}
	if (sink->settings->timeline && (sink->totals.fields & SAMPLE_TID) &&
	    timing_is_all_zero(&sink->timing)) {
		/* pflame-run asks for times before it knows what prec -i will find. */
		if (!meta_has(&sink->profile->meta, "sampler"))
			return error_set(err,
					 "--timeline needs each sample's time, and here all are 0");
		diag_warn("this kind of profile has no times, so there is no timeline");
		timeline_deinit(timeline);
		return 0;
	}
	timing_finish(&sink->timing, timeline);
	extend_axis_over_heap(sink);
	timeline_settle(timeline);
	return 0;
}
