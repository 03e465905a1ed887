/* The "# pflame {...}" line, which says what the numbers mean and how far to trust them. */
#pragma once

#include "lib/base/error.h"
#include "lib/base/weight.h"

#define META_VERSION 1

/* A set, as one text of sorted items that have this length; see lib/profile/frame_kinds.h. */
#define META_FRAME_KINDS "frame_kinds"
#define META_SET_ITEM_LEN 8

/* A count; see lib/profile/comm.h. */
#define META_THREAD_FRAMES "thread_frames"

/* Why the profile is only a part of a run, as text for people. Absent if it is whole. */
#define META_PARTIAL "partial"
#define PARTIAL_CUT "the recording was cut short"
/* Absent if it was 0, or if the recording ended first. */
#define META_EXIT_STATUS "exit_status"

/* Says that threads are named after commands, whose spaces are to be kept. */
#define META_ROOTS "roots"
#define ROOTS_COMMANDS "commands"

/* Starts zeroed, which means that the profile has no metadata. Setting any key gives it some. */
struct meta {
	struct json_t *object;
};

void meta_deinit(struct meta *meta);

static inline bool meta_exists(const struct meta *meta)
{
	return meta->object != NULL;
}

bool meta_is_line(struct str line);

enum meta_status {
	META_FAILED = -1, /* from a later format version, or it cannot be joined */
	META_JOINED,
	META_UNREADABLE, /* err says why; nothing was changed */
};

/* Joins a line for which meta_is_line() holds into meta. */
enum meta_status meta_join_line(struct meta *meta, struct str line, struct error *err);

/* Joins the metadata of another profile, by the rules in docs/formats.md. */
int meta_join(struct meta *meta, const struct meta *other, struct error *err);

/* Adds the line and its newline, or nothing if there is no metadata. Keys are in a fixed order. */
void meta_format(const struct meta *meta, struct buf *buf);

/* The events of prec --wall and --off-cpu. */
#define EVENT_WALL_CLOCK "wall-clock"
#define EVENT_OFF_CPU "off-cpu"

/* Whether an event is one of those, so that one sample may stand for a wait of any length. */
bool meta_event_has_waits(struct str event);

/* The events of prec --heap. */
#define EVENT_HEAP_PEAK "heap-peak"
#define EVENT_HEAP_UNFREED "heap-unfreed"
#define EVENT_HEAP_ALLOCATED "heap-allocated"
#define EVENT_HEAP_ALLOCATIONS "heap-allocations"

/* The event of perf record --off-cpu. */
#define EVENT_PERF_OFF_CPU "offcpu-time"

/*
 * Whether two events count the same thing, whatever their modifiers, their rates and their
 * spellings: "cpu/cpu-cycles,period=1000/u" and "cycles". The two CPU timers are one.
 */
bool meta_events_are_alike(const char *one, const char *other);

/* The unit of the weights of samples of an event such as "cpu-clock:u". */
const char *meta_unit_of(struct str event, bool has_periods);

bool meta_has(const struct meta *meta, const char *key);
/* Whether the key was dropped because the profiles that were joined disagree on it. */
bool meta_is_mixed(const struct meta *meta, const char *key);
void meta_remove(struct meta *meta, const char *key);
/* From both sides of a differential too. */
void meta_remove_everywhere(struct meta *meta, const char *key);
/* For metadata that does not describe all the stacks. A part of a run is still among them. */
void meta_drop_all_but_partial(struct meta *meta);

/* NULL if the key is absent or not text. The string lives until the key changes. */
const char *meta_text(const struct meta *meta, const char *key);
bool meta_text_is(const struct meta *meta, const char *key, const char *text);
/* Whether both have the key as text, and not the same. */
bool meta_texts_differ(const struct meta *one, const struct meta *other, const char *key);
void meta_set_text(struct meta *meta, const char *key, struct str text);

/* 0 if the key is absent or not a number. */
struct weight meta_number(const struct meta *meta, const char *key);
void meta_set_number(struct meta *meta, const char *key, struct weight number);

static inline double meta_double(const struct meta *meta, const char *key)
{
	return weight_to_double(meta_number(meta, key));
}
