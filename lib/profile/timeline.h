/* When each sample was taken, and on which thread. Memory is about six bytes a sample. */
#pragma once

#include "lib/base/arena.h"
#include "lib/base/buf.h"

#define TIMELINE_NO_ID (-1)
/* No time that is stored in a file reaches this, so that sums and gaps have bits to spare. */
#define TIMELINE_TIME_MAX (UINT64_C(1) << 62)

/* The numbers are stored in files. */
enum timed_kind {
	TIMED_MOMENT,  /* running at time_ns; length_ns is the time that it stands for, or 0 */
	TIMED_RUNNING, /* throughout length_ns, which is not 0 */
	TIMED_BLOCKED, /* likewise */
};

struct timed_sample {
	uint64_t time_ns, length_ns;
	uint64_t weight; /* in the profile's unit, which need not be time */
	uint32_t node;   /* its stack's leaf */
	enum timed_kind kind;
};

typedef VEC(struct timed_sample) timed_list;

static inline bool timed_samples_are_alike(const struct timed_sample *a,
					   const struct timed_sample *b)
{
	return a->kind == b->kind && a->weight == b->weight && a->length_ns == b->length_ns;
}

static inline bool timed_sample_is_valid(const struct timed_sample *sample)
{
	return sample->kind == TIMED_MOMENT || (sample->kind <= TIMED_BLOCKED && sample->length_ns);
}

static inline uint64_t timed_sample_end(const struct timed_sample *sample)
{
	uint64_t end_ns = sample->time_ns + sample->length_ns;

	return end_ns < sample->time_ns ? UINT64_MAX : end_ns;
}

/*
 * Whether any of the sample lies from start_ns up to end_ns. Cuts off the rest, and with it the
 * same part of a weight that equals the length.
 */
bool timed_sample_clip(struct timed_sample *sample, uint64_t start_ns, uint64_t end_ns);

struct track_name {
	struct str label; /* from pmerge --label, or empty */
	struct str thread;
	int32_t pid, tid; /* or TIMELINE_NO_ID */
};

/* One thread's samples. */
struct track {
	struct track_name name; /* its texts are in the timeline's arena */
	size_t count;

	/* Private: the samples in order of arrival, each told as a change to the one before. */
	struct buf bytes;
	struct timed_sample last;
};

/* All times are on one clock. origin_ns <= from_ns, and each sample lies from there to to_ns. */
struct time_axis {
	bool is_wall;       /* the clock counts from 1970 */
	uint64_t origin_ns; /* what ranges count from */
	uint64_t from_ns, to_ns;
};

/* Starts zeroed, which means that the profile has no times. */
struct timeline {
	bool exists;
	struct time_axis axis;
	VEC(struct track) tracks;
	struct arena arena;

	/* What timeline_settle() will tell. */
	const char *why_lost;
	bool has_unproven_clocks;
};

void timeline_deinit(struct timeline *timeline);

/* Makes the timeline exist, or widens it for another profile's samples. */
void timeline_join_axis(struct timeline *timeline, struct time_axis axis);

/* Copies the texts, and returns the track's index. */
uint32_t timeline_add_track(struct timeline *timeline, struct track_name name);

/* Samples may come in any order. The axis grows to hold them. */
void timeline_add(struct timeline *timeline, uint32_t track, const struct timed_sample *sample);

/* Adds the axis, tracks and samples of another, whose node n is node_map[n] here. */
void timeline_append(struct timeline *timeline, const struct timeline *other,
		     const uint32_t *node_map);

/* Notes that the times would be wrong or incomplete. The text is static; the first one stays. */
void timeline_lose(struct timeline *timeline, const char *why);

/* After the last sample: drops times that were lost, and warns of that or of doubtful clocks. */
void timeline_settle(struct timeline *timeline);

/* May change the sample, and returns whether to keep it. */
typedef bool timed_filter(struct timed_sample *sample, size_t track, const void *context);

void timeline_filter(struct timeline *timeline, timed_filter *keep, const void *context);

/* As profile_remap(), which calls it. */
void timeline_remap(struct timeline *timeline, const uint32_t *node_map);

/* Sorts the tracks by label, ids and name, joins those that are equal, and drops empty ones. */
void timeline_sort_tracks(struct timeline *timeline);

enum tie_order {
	TIES_BY_ARRIVAL,
	TIES_BY_VALUE, /* for output that must not depend on how threads shared the reading */
};

/* Replaces the list's contents with the track's samples, in order of time. */
void track_read(const struct track *track, enum tie_order ties, timed_list *samples);

/* For samples from track_read(): 1,000 if all are whole microseconds apart, and otherwise 1. */
uint64_t timed_list_tick_ns(const timed_list *samples);
