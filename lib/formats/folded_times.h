/* The comment lines that carry samples' times in folded text. docs/formats.md defines them. */
#pragma once

#include "lib/io/output.h"
#include "lib/profile/profile.h"

struct times_writer;

/* Codes all the samples of a profile that has times, and adds the clock's line to the output. */
struct times_writer *times_writer_create(struct profile *profile, struct output *out);
void times_writer_destroy(struct times_writer *writer);

/* Adds the lines that follow a stack's. `text` is that line without its weight. */
void times_write(struct times_writer *writer, const struct stack *stack, struct str text);

/* Starts zeroed. */
struct times_reader {
	/* Until times_finish(), a sample's node is the number of its stack's line, from 0. */
	struct timeline timeline;

	/* Private. */
	uint32_t stack_lines;
	bool has_bare_stack; /* some stack's times are not all there */
	bool stack_has_times;
	struct weight weight_left; /* of the last stack, after its samples so far */
	uint64_t clock_hash, stack_hash, origin_ns;
	uint64_t last_number;  /* of a track */
	struct intmap numbers; /* from that to its index in the timeline and in scales */
	VEC(struct track_scale) scales;
};

void times_reader_deinit(struct times_reader *reader);

/* Whether the input has times, and none is known to be missing. */
static inline bool times_are_whole(const struct times_reader *reader)
{
	return reader->timeline.exists && !reader->has_bare_stack && !reader->timeline.why_lost;
}

/* Whether a comment is the line that opens a profile with times. */
bool times_is_clock_line(struct str line);

/* For each stack's line. `text` is that line without its weight. */
void times_note_stack(struct times_reader *reader, struct str text, struct weight weight);

/* For each comment. New tracks go under the label, unless it is empty. */
void times_read_comment(struct times_reader *reader, struct str line, struct str label);

/* Gives the profile the times, or warns that they are lost. leaves[] has each stack line's node. */
void times_finish(struct times_reader *reader, const uint32_t *leaves, struct profile *profile);
