/*
 * What the text of bpftrace, bcc and DTrace shares: entries that give a count or a sum for some
 * keys. A key that is a stack has a line for each frame, from the leaf up.
 */
#pragma once

#include "collapse/import.h"

struct stack_key {
	struct str lines;
	bool is_kernel;
};

/* Also gives the frame's "file:line", or "". */
typedef struct raw_frame frame_parser(struct str line, struct str *position);

struct aggregation {
	struct input *in;
	struct sink *sink;
	frame_parser *parse_frame;
	struct line_cache lines;
	/* The keys of the entry that is being read. */
	VEC(struct stack_key) stacks;
	VEC(struct str) labels;
};

void aggregation_init(struct aggregation *aggregation, struct input *in, struct sink *sink,
		      frame_parser *parse_frame);
void aggregation_deinit(struct aggregation *aggregation);

/* "f+12" or "0x4005d0"; "4005d0 f+12 (/app)"; or "4005d0". */
struct raw_frame aggregation_parse_frame(struct str text, struct str *position);

/* Whether a kernel stack can start with this frame. The text does not say whose a stack is. */
bool aggregation_is_kernel_entry(struct raw_frame raw);

/* Adds a line to the text of an entry. Fails if that grows too long. */
int aggregation_add_line(const struct aggregation *aggregation, struct buf *entry, struct str line,
			 struct error *err);

/* Empties the text of an entry, and rejects its first line, if it has one. */
int aggregation_drop_entry(const struct aggregation *aggregation, struct buf *entry,
			   const char *reason, struct error *err);

/* Appends a stack's frames to the sink's. */
void aggregation_add_stack(struct aggregation *aggregation, struct stack_key stack);

/*
 * Hands over the entry, and forgets its keys. Kernel stacks go inside the others. The first label
 * that is not a number is the comm, and the others follow it as frames. The value passes
 * str_is_integer(), and is multiplied by factor.
 */
int aggregation_end_entry(struct aggregation *aggregation, struct sample sample, struct str value,
			  uint64_t factor, struct error *err);
