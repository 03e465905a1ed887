/* Chooses samples by event, CPU and time, and accounts for those left out. */
#pragma once

#include "lib/base/strtab.h"
#include "lib/fold/sample.h"
#include "lib/fold/settings.h"
#include "lib/profile/meta.h"
#include "lib/profile/timeline.h"

struct selection {
	const struct fold_settings *settings;
	uint64_t seen;                        /* samples of any event */
	uint64_t of_event, on_cpus, in_range; /* those that passed each test in turn */
	bool has_origin;                      /* the time that the range counts from is known */
	uint64_t origin_ns;
	/* How much of the last sample that was kept lies outside the range. */
	uint64_t clipped_ns;
	/* With a range or a timeline, the kind, time and length of what is left of that sample. */
	struct timed_sample kept;

	/* Private. */
	struct strtab spellings;         /* events as the input names them */
	struct strtab events;            /* with the spellings of one event joined */
	VEC(struct event_tally) tallies; /* for each spelling */
	uint32_t last_spelling;
	unsigned fields;          /* that any sample has */
	bool has_nominal_periods; /* even a clock's are not times */
	uint64_t last_offset_ns;
	uint32_t lowest_cpu, highest_cpu;
};

void selection_init(struct selection *selection, const struct fold_settings *settings);
void selection_deinit(struct selection *selection);

/* Makes a fresh selection keep the event, and count from the time, that model has settled on. */
void selection_follow(struct selection *selection, const struct selection *model);

/* Before the first sample: takes the event and the origin from the metadata, if it has them. */
void selection_start(struct selection *selection, const struct meta *meta);

/* Adds the counts of a selection that followed this one. */
void selection_absorb(struct selection *selection, const struct selection *other);

/* Returns 1 to keep the sample, 0 to leave it out, or -1 if it lacks a field that is needed. */
int selection_test(struct selection *selection, const struct sample *sample, struct error *err);

/* The range on the samples' clock, once there is an origin. */
struct time_range selection_window(const struct selection *selection);

/* The event that is kept; empty if the input names none. */
struct str selection_event(const struct selection *selection);

/* After at least one sample: fails if none was kept, and otherwise warns of other events. */
int selection_finish(const struct selection *selection, struct error *err);
