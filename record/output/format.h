/* A form in which the writer puts samples out. A failure goes to output_fail(). */
#pragma once

#include "lib/io/output.h"
#include "lib/names/frame.h"
#include "lib/profile/meta.h"
#include "record/output/naming.h"
#include "record/unwind/batch.h"

/* What a site adds to a stack. */
struct site_size {
	uint32_t frame_count; /* never 0 */
	bool is_named;        /* its innermost frame is */
};

/* Each sample is begin_sample(), its markers and sites leaf first, and end_sample(). */
struct sample_format {
	/* Returns the state. The arguments outlive it. */
	void *(*create)(struct output *out, struct naming *naming, bool with_positions);
	void (*destroy)(void *state);
	/* What is known before the first sample. */
	void (*open)(void *state, const struct meta *meta);

	void (*begin_sample)(void *state, const struct queued_sample *sample, struct str comm);
	void (*add_marker)(void *state, struct str marker);
	/* Adds nothing if the site has more frames than there is room for. */
	struct site_size (*add_site)(void *state, const struct site *site, uint32_t room);
	void (*end_sample)(void *state);

	/* All that is known at the end. */
	void (*close)(void *state, const struct meta *meta);
};

/* The text of perf script. */
extern const struct sample_format format_stream;
/* --folded: the stacks that pcollapse would make of that text. */
extern const struct sample_format format_folded;

static inline struct site_size site_size_of(const struct named_site *named)
{
	struct str name = named->frames->name;

	return (struct site_size){ named->frame_count,
				   name.len && !frame_is_unnamed_function(name) };
}

/* Adds a name or a path, which must not end its line. */
static inline void format_add_text(struct buf *text, struct str s)
{
	buf_add_replacing(text, s, '\n', ' ');
}

/* Adds "file:line", and returns true; or returns false if the frame has no position. */
bool format_add_position(struct buf *text, const struct site *site,
			 const struct source_frame *frame);
