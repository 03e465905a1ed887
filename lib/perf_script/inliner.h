/*
 * --inline: adds the functions that were inlined at each frame, from the binaries. What a frame
 * needs depends on its neighbours, so it is noted when it is named and expanded with its sample.
 */
#pragma once

#include "lib/fold/namer.h"

struct inliner;

/* NULL without --inline. */
struct inliner *inliner_create(struct namer *namer);
void inliner_destroy(struct inliner *inliner);

/* For a frame that was just named from raw, which points into line. */
void inliner_note(struct inliner *inliner, const struct raw_frame *raw, struct str line,
		  struct frame *frame);

/* For a whole sample, leaf first. */
void inliner_expand(struct inliner *inliner, frame_list *frames);
