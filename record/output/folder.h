/* --folded: adds up the records of the sample stream, exactly as pcollapse would on reading it. */
#pragma once

#include "lib/meta.h"
#include "lib/output.h"
#include "record/output/queue.h"

struct folder;

/* With positions, frames are named as by pcollapse --srcline. */
struct folder *folder_create(bool with_positions);
void folder_destroy(struct folder *folder);

/* comm and chain are the thread's name and the lines of frames, as the stream has them. */
int folder_add_sample(struct folder *folder, const struct queued_sample *queued, struct str comm,
		      struct str chain, struct error *err);
int folder_add_meta(struct folder *folder, const struct meta *meta, struct error *err);

/* Writes the metadata and the stacks. */
int folder_write(struct folder *folder, struct output *out, struct error *err);
