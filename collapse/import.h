/* What the readers of other profilers' files share, on their way to the sink. */
#pragma once

#include "collapse/formats.h"
#include "lib/perf_script/line_cache.h"

/* Names a frame, and appends it. A position needs both a file and a line other than 0. */
void import_frame(struct sink *sink, const struct raw_frame *raw, struct str file, uint64_t line,
		  frame_list *frames);

/* As import_frame(), for a position that is still text: "file:line", "file:line:column" or "". */
void import_frame_at(struct sink *sink, const struct raw_frame *raw, struct str position,
		     frame_list *frames);

/* A position's file can hold no colon: "file:///a.js" is "/a.js", and "node:fs" is "node/fs". */
void import_add_script_path(struct buf *path, struct str url);

/* Appends a frame of folded stacks, or a marker, which keeps its text whatever the options say. */
void import_folded_frame(struct sink *sink, struct str text, frame_list *frames);

/*
 * Text formats repeat their lines. Appends the frames that this text gave before in the same
 * context, or returns false. The caller then names them, and has those from `first` on remembered.
 */
bool import_recall(const struct line_cache *cache, struct str text, uint8_t context,
		   frame_list *frames);
void import_remember(struct line_cache *cache, struct str text, uint8_t context,
		     const frame_list *frames, size_t first);

/* Frames that are named once and used often. An entry is a run of them, innermost first. */
struct frame_store {
	frame_list frames;
	VEC(size_t) ends;
};

void frame_store_deinit(struct frame_store *table);

/* Makes an entry of the frames appended since the last. */
static inline void frame_store_end_entry(struct frame_store *table)
{
	vec_push(&table->ends, table->frames.count);
}

/* Appends an entry to sink->frames. Fails if the stack is too deep. */
int import_entry(struct sink *sink, const struct frame_store *table, size_t entry,
		 struct error *err);

/* Hands over a sample whose frames are in sink->frames, and empties that. */
int import_sample(struct sink *sink, const struct sample *sample, struct error *err);

/* What one of a format's units is in the metadata's, such as "ms": 1,000,000 "ns". */
struct unit_scale {
	const char *unit; /* NULL if it is neither time nor memory */
	uint64_t factor;
};

struct unit_scale import_unit(struct str name);

/* A profile that was folded stacks, whose metadata, if any, already describes it. */
struct folded_source {
	const struct meta *meta;
	bool differential;
	/* From import_start_folded(). A reader that has times gives import_sample() a copy with
	 * those. */
	struct sample sample;

	/* Private. */
	uint64_t kept_before;
	bool counts_samples;
};

int import_start_folded(struct sink *sink, struct folded_source *source, struct error *err);

/* As import_sample(). */
int import_folded_stack(struct sink *sink, struct folded_source *source, struct weight weight,
			struct weight before, struct error *err);

int import_end_folded(struct sink *sink, const struct folded_source *source, struct error *err);

/* All three steps, for a profile that is in memory. If it has times, it is cut to the range. */
int import_profile(struct sink *sink, struct profile *profile, struct error *err);
