#include "lib/profile/timeline.h"

#include <sys/param.h>

#include "lib/base/clock.h"
#include "lib/base/diag.h"
#include "lib/encoding/protobuf.h"
#include "lib/profile/tree.h"

#define RADIX_BITS 11
/* Below this, clearing the counts of a radix sort costs more than it saves. */
#define RADIX_SORT_MIN 64

bool timed_sample_clip(struct timed_sample *sample, uint64_t start_ns, uint64_t end_ns)
{
	if (sample->kind == TIMED_MOMENT)
		return sample->time_ns >= start_ns && sample->time_ns < end_ns;
	start_ns = MAX(start_ns, sample->time_ns);
	end_ns = MIN(end_ns, timed_sample_end(sample));
	if (start_ns >= end_ns)
		return false;
	if (sample->weight == sample->length_ns)
		sample->weight = end_ns - start_ns;
	sample->time_ns = start_ns;
	sample->length_ns = end_ns - start_ns;
	return true;
}

void timeline_deinit(struct timeline *timeline)
{
	vec_foreach (track, &timeline->tracks)
		buf_deinit(&track->bytes);
	vec_deinit(&timeline->tracks);
	arena_deinit(&timeline->arena);
	*timeline = (struct timeline){ 0 };
}

void timeline_join_axis(struct timeline *timeline, struct time_axis axis)
{
	struct time_axis *own = &timeline->axis;

	if (!timeline->exists) {
		timeline->exists = true;
		*own = axis;
		return;
	}
	if (own->is_wall != axis.is_wall)
		timeline_lose(timeline,
			      "the profiles share no clock, since only some tell the time of day");
	/* Parts of one recording have one origin. Where each file counts from 0, that proves
	 * nothing. */
	timeline->has_unproven_clocks |=
		!axis.is_wall && (axis.origin_ns != own->origin_ns || !axis.origin_ns);
	own->origin_ns = MIN(own->origin_ns, axis.origin_ns);
	own->from_ns = MIN(own->from_ns, axis.from_ns);
	own->to_ns = MAX(own->to_ns, axis.to_ns);
}

uint32_t timeline_add_track(struct timeline *timeline, struct track_name name)
{
	name.label = arena_copy_str(&timeline->arena, name.label);
	name.thread = arena_copy_str(&timeline->arena, name.thread);
	vec_push(&timeline->tracks, (struct track){ .name = name });
	return (uint32_t)timeline->tracks.count - 1;
}

static void track_add(struct track *track, const struct timed_sample *sample)
{
	bool differs = !timed_samples_are_alike(sample, &track->last);
	uint64_t gap = sample->time_ns - track->last.time_ns;

	proto_add_varint(&track->bytes, (uint64_t)sample->node << 1 | differs);
	/* The sign goes in the lowest bit. */
	proto_add_varint(&track->bytes, gap << 1 ^ -(gap >> 63));
	if (differs) {
		proto_add_varint(&track->bytes, sample->kind);
		proto_add_varint(&track->bytes, sample->weight);
		proto_add_varint(&track->bytes, sample->length_ns ^ sample->weight);
	}
	track->last = *sample;
	track->count++;
}

/* Turns one sample into the next; the first comes from a zeroed one. False at the end. */
static inline bool next_sample(struct cursor *cur, struct timed_sample *sample)
{
	if (!cur->rest.len)
		return false;

	uint64_t head = cursor_uleb128(cur), gap = cursor_uleb128(cur);
	sample->node = (uint32_t)(head >> 1);
	sample->time_ns += gap >> 1 ^ -(gap & 1);
	if (head & 1) {
		sample->kind = (enum timed_kind)cursor_uleb128(cur);
		sample->weight = cursor_uleb128(cur);
		sample->length_ns = cursor_uleb128(cur) ^ sample->weight;
	}
	return true;
}

static struct cursor track_cursor(const struct track *track)
{
	return (struct cursor){ .rest = buf_str(&track->bytes) };
}

void timeline_add(struct timeline *timeline, uint32_t track, const struct timed_sample *sample)
{
	struct time_axis *axis = &timeline->axis;
	uint64_t end_ns = timed_sample_end(sample);

	axis->origin_ns = MIN(axis->origin_ns, sample->time_ns);
	axis->from_ns = MIN(axis->from_ns, sample->time_ns);
	axis->to_ns = MAX(axis->to_ns, end_ns + (!sample->length_ns && end_ns < UINT64_MAX));
	track_add(&timeline->tracks.items[track], sample);
}

/* With no map, the nodes stay as they are. */
static void track_append(struct track *track, const struct track *other, const uint32_t *node_map)
{
	struct cursor cur = track_cursor(other);

	for (struct timed_sample sample = { 0 }; next_sample(&cur, &sample);) {
		if (node_map)
			sample.node = node_map[sample.node];
		if (sample.node != TREE_NONE)
			track_add(track, &sample);
	}
}

void timeline_append(struct timeline *timeline, const struct timeline *other,
		     const uint32_t *node_map)
{
	timeline_join_axis(timeline, other->axis);
	vec_foreach (track, &other->tracks) {
		timeline_add_track(timeline, track->name);
		track_append(&vec_last(&timeline->tracks), track, node_map);
	}
}

void timeline_lose(struct timeline *timeline, const char *why)
{
	if (!timeline->why_lost)
		timeline->why_lost = why;
}

void timeline_settle(struct timeline *timeline)
{
	if (timeline->axis.to_ns >= TIMELINE_TIME_MAX)
		timeline_lose(timeline, "a sample's time or length is more than a century");
	if (timeline->why_lost) {
		diag_warn("the samples' times are dropped: %s", timeline->why_lost);
		timeline_deinit(timeline);
	} else if (timeline->has_unproven_clocks) {
		diag_warn(
			"the profiles do not tell the time of day, so they are aligned by their timestamps; that is right only if all come from one clock");
		timeline->has_unproven_clocks = false;
	}
}

void timeline_filter(struct timeline *timeline, timed_filter *keep, const void *context)
{
	vec_foreach (track, &timeline->tracks) {
		struct track old = *track;
		struct cursor cur = track_cursor(&old);

		*track = (struct track){ .name = old.name };
		for (struct timed_sample sample = { 0 }; next_sample(&cur, &sample);) {
			struct timed_sample changed = sample;

			if (keep(&changed, track - timeline->tracks.items, context))
				track_add(track, &changed);
		}
		buf_deinit(&old.bytes);
	}
}

void timeline_remap(struct timeline *timeline, const uint32_t *node_map)
{
	vec_foreach (track, &timeline->tracks) {
		struct track old = *track;

		*track = (struct track){ .name = old.name };
		track_append(track, &old, node_map);
		buf_deinit(&old.bytes);
	}
}

static int compare_numbers(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

static int compare_tracks(const void *left, const void *right)
{
	const struct track_name *a = &((const struct track *)left)->name;
	const struct track_name *b = &((const struct track *)right)->name;

	return str_compare(a->label, b->label)
		       ?: compare_numbers((uint32_t)a->pid, (uint32_t)b->pid)
		       ?: compare_numbers((uint32_t)a->tid, (uint32_t)b->tid)
		       ?: str_compare(a->thread, b->thread);
}

void timeline_sort_tracks(struct timeline *timeline)
{
	struct track *tracks = timeline->tracks.items;
	size_t kept = 0;

	vec_sort(&timeline->tracks, compare_tracks);
	vec_foreach (track, &timeline->tracks) {
		if (kept && compare_tracks(track, &tracks[kept - 1]) == 0) {
			track_append(&tracks[kept - 1], track, NULL);
		} else if (track->count) {
			tracks[kept++] = *track;
			continue;
		}
		buf_deinit(&track->bytes);
	}
	timeline->tracks.count = kept;
}

static void sort_by_insertion(struct timed_sample *samples, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		struct timed_sample sample = samples[i];
		size_t at = i;

		for (; at && samples[at - 1].time_ns > sample.time_ns; at--)
			samples[at] = samples[at - 1];
		samples[at] = sample;
	}
}

/* Stable, unlike qsort(), and several times as fast on the millions of samples of an hour. */
static void sort_by_radix(timed_list *samples, uint64_t first_ns, uint64_t last_ns)
{
	const uint64_t mask = (1 << RADIX_BITS) - 1;
	timed_list other = { 0 };

	vec_extend(&other, samples->count);
	for (unsigned shift = 0; shift < 64 && (last_ns - first_ns) >> shift; shift += RADIX_BITS) {
		size_t places[(1 << RADIX_BITS) + 1] = { 0 };
		timed_list from = *samples;

		vec_foreach (sample, &from)
			places[((sample->time_ns - first_ns) >> shift & mask) + 1]++;
		for (size_t digit = 1; digit <= mask; digit++)
			places[digit] += places[digit - 1];
		vec_foreach (sample, &from)
			other.items[places[(sample->time_ns - first_ns) >> shift & mask]++] =
				*sample;
		*samples = other;
		other = from;
	}
	vec_deinit(&other);
}

static int compare_values(const void *left, const void *right)
{
	const struct timed_sample *a = left, *b = right;

	return compare_numbers(a->kind, b->kind) ?: compare_numbers(a->weight, b->weight)
		       ?: compare_numbers(a->length_ns, b->length_ns)
		       ?: compare_numbers(a->node, b->node);
}

static void sort_ties(timed_list *samples)
{
	for (size_t first = 0, end = 1; first < samples->count; first = end++) {
		while (end < samples->count &&
		       samples->items[end].time_ns == samples->items[first].time_ns)
			end++;
		if (end - first > 1)
			qsort(samples->items + first, end - first, sizeof(*samples->items),
			      compare_values);
	}
}

void track_read(const struct track *track, enum tie_order ties, timed_list *samples)
{
	struct cursor cur = track_cursor(track);
	uint64_t first_ns = UINT64_MAX, last_ns = 0;
	bool is_sorted = true;

	samples->count = 0;
	vec_reserve(samples, track->count);
	for (struct timed_sample sample = { 0 }; next_sample(&cur, &sample);) {
		is_sorted &= sample.time_ns >= last_ns;
		first_ns = MIN(first_ns, sample.time_ns);
		last_ns = MAX(last_ns, sample.time_ns);
		vec_push(samples, sample);
	}
	if (!is_sorted && samples->count < RADIX_SORT_MIN)
		sort_by_insertion(samples->items, samples->count);
	else if (!is_sorted)
		sort_by_radix(samples, first_ns, last_ns);
	if (ties == TIES_BY_VALUE)
		sort_ties(samples);
}

uint64_t timed_list_tick_ns(const timed_list *samples)
{
	vec_foreach (sample, samples) {
		if ((sample->time_ns - samples->items->time_ns) % NS_PER_US)
			return 1;
	}
	return NS_PER_US;
}
