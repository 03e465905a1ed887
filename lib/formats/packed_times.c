#include "lib/formats/packed_times.h"

#include "lib/encoding/protobuf.h"

enum column {
	COLUMN_GAPS,
	COLUMN_STACKS,
	COLUMN_RUNS,
	COLUMN_COUNT,
};

static void add_bytes(struct buf *section, struct str bytes)
{
	proto_add_varint(section, bytes.len);
	buf_add(section, bytes);
}

/* places[] has each node's step in the outline. */
static void add_samples(struct buf *section, const timed_list *samples, uint64_t origin_ns,
			const uint32_t *places)
{
	const struct timed_sample *run = samples->items;
	uint64_t tick_ns = timed_list_tick_ns(samples), last_ns = run->time_ns;
	struct buf columns[COLUMN_COUNT] = { 0 };

	proto_add_varint(section, samples->count);
	proto_add_varint(section, last_ns - origin_ns);
	proto_add_varint(section, tick_ns);
	vec_foreach (sample, samples) {
		proto_add_varint(&columns[COLUMN_GAPS], (sample->time_ns - last_ns) / tick_ns);
		proto_add_varint(&columns[COLUMN_STACKS], places[sample->node]);
		last_ns = sample->time_ns;
		if (sample != &vec_last(samples) && timed_samples_are_alike(sample, sample + 1))
			continue;
		proto_add_varint(&columns[COLUMN_RUNS], sample + 1 - run);
		proto_add_varint(&columns[COLUMN_RUNS], sample->kind);
		proto_add_varint(&columns[COLUMN_RUNS], sample->weight);
		proto_add_varint(&columns[COLUMN_RUNS], sample->length_ns);
		run = sample + 1;
	}
	for (size_t i = 0; i < COLUMN_COUNT; i++) {
		add_bytes(section, buf_str(&columns[i]));
		buf_deinit(&columns[i]);
	}
}

void packed_times_write(const struct profile *profile, const struct outline *outline,
			struct buf *section)
{
	const struct timeline *timeline = &profile->timeline;
	const struct time_axis *axis = &timeline->axis;
	uint32_t *places = xcalloc(tree_count(&profile->tree), sizeof(*places));
	timed_list samples = { 0 };
	size_t count = 0;

	vec_foreach (step, &outline->steps)
		places[step->stack->node] = (uint32_t)(step - outline->steps.items);
	vec_foreach (track, &timeline->tracks)
		count += track->count;
	proto_add_varint(section, axis->is_wall);
	proto_add_varint(section, axis->origin_ns);
	proto_add_varint(section, axis->from_ns - axis->origin_ns);
	proto_add_varint(section, axis->to_ns - axis->origin_ns);
	proto_add_varint(section, timeline->tracks.count);
	proto_add_varint(section, count);
	vec_foreach (track, &timeline->tracks) {
		proto_add_varint(section, (uint32_t)track->name.pid + 1);
		proto_add_varint(section, (uint32_t)track->name.tid + 1);
		add_bytes(section, track->name.thread);
		add_bytes(section, track->name.label);
		track_read(track, TIES_BY_VALUE, &samples);
		add_samples(section, &samples, axis->origin_ns, places);
	}
	vec_deinit(&samples);
	free(places);
}

static uint64_t take_below(struct cursor *cur, uint64_t limit)
{
	uint64_t number = proto_varint(cur);

	cur->failed |= number >= limit;
	return cur->failed ? 0 : number;
}

static struct str take_bytes(struct cursor *cur)
{
	return cursor_bytes(cur, proto_varint(cur));
}

static int32_t take_id(struct cursor *cur)
{
	return (int32_t)((int64_t)take_below(cur, (uint64_t)INT32_MAX + 2) - 1);
}

/* Takes each sample's weight off its stack's entry in weights_left[]. */
static bool read_track(struct cursor *cur, struct profile *profile, uint64_t *weights_left)
{
	struct timeline *timeline = &profile->timeline;
	struct cursor columns[COLUMN_COUNT] = { 0 }, *runs = &columns[COLUMN_RUNS];
	struct timed_sample sample = { 0 };
	struct track_name name;

	name.pid = take_id(cur);
	name.tid = take_id(cur);
	name.thread = take_bytes(cur);
	name.label = take_bytes(cur);

	uint32_t track = timeline_add_track(timeline, name);
	uint64_t count = proto_varint(cur), run_left = 0;
	sample.time_ns = timeline->axis.origin_ns + take_below(cur, TIMELINE_TIME_MAX);

	uint64_t tick_ns = proto_varint(cur), gap_ns;
	for (size_t i = 0; i < COLUMN_COUNT; i++)
		columns[i].rest = take_bytes(cur);
	for (; count && !cur->failed; count--, run_left--) {
		uint64_t gap = proto_varint(&columns[COLUMN_GAPS]);
		size_t stack = take_below(&columns[COLUMN_STACKS], profile->stacks.count);

		if (!run_left) {
			run_left = proto_varint(runs);
			sample.kind = (enum timed_kind)take_below(runs, TIMED_BLOCKED + 1);
			sample.weight = proto_varint(runs);
			sample.length_ns = proto_varint(runs);
		}
		if (columns[COLUMN_GAPS].failed || columns[COLUMN_STACKS].failed || runs->failed ||
		    !run_left || !timed_sample_is_valid(&sample) ||
		    __builtin_mul_overflow(gap, tick_ns, &gap_ns) ||
		    __builtin_add_overflow(sample.time_ns, gap_ns, &sample.time_ns) ||
		    __builtin_sub_overflow(weights_left[stack], sample.weight,
					   &weights_left[stack]))
			return false;
		sample.node = profile->stacks.items[stack].node;
		timeline_add(timeline, track, &sample);
	}
	return !cur->failed;
}

bool packed_times_read(struct str section, struct profile *profile)
{
	uint64_t *weights_left = xcalloc(profile->stacks.count, sizeof(*weights_left));
	struct cursor cur = { .rest = section };
	struct time_axis axis = { .is_wall = take_below(&cur, 2) };

	axis.origin_ns = take_below(&cur, TIMELINE_TIME_MAX);
	axis.from_ns = axis.origin_ns + take_below(&cur, TIMELINE_TIME_MAX);
	axis.to_ns = axis.origin_ns + take_below(&cur, TIMELINE_TIME_MAX);
	timeline_join_axis(&profile->timeline, axis);
	for (size_t i = 0; i < profile->stacks.count; i++)
		weights_left[i] = profile->stacks.items[i].weight.whole;

	uint64_t track_count = proto_varint(&cur);
	/* The number of samples is for readers that allocate ahead. */
	proto_varint(&cur);

	bool is_whole = !cur.failed && !profile->differential && !profile->time_order;
	for (; track_count && is_whole; track_count--)
		is_whole = read_track(&cur, profile, weights_left);
	for (size_t i = 0; i < profile->stacks.count; i++)
		is_whole &= !weights_left[i] && !profile->stacks.items[i].weight.fraction;
	free(weights_left);
	return is_whole && profile->timeline.axis.to_ns < TIMELINE_TIME_MAX;
}
