/*
 * The metadata's record of which functions are kernel, JIT or inlined code, for stacks whose frames
 * carry no mark. It goes by a hash of the function's name; docs/formats.md has the format.
 */
#pragma once

#include "lib/base/intmap.h"
#include "lib/names/frame.h"
#include "lib/profile/profile.h"

/* Starts zeroed. */
struct frame_kinds {
	struct intmap by_hash;
};

void frame_kinds_deinit(struct frame_kinds *kinds);

/* Notes that a frame of this function would have had that mark. */
void frame_kinds_add(struct frame_kinds *kinds, struct str frame, enum frame_mark mark);

/* Adds what the metadata records. */
void frame_kinds_load(struct frame_kinds *kinds, const struct meta *meta);

/* MARK_NONE unless the function is known, and all its frames are of one kind. */
enum frame_mark frame_kinds_get(const struct frame_kinds *kinds, struct str frame);

/* Replaces the record in the profile's metadata with one of the functions in its stacks. */
void frame_kinds_store(const struct frame_kinds *kinds, struct profile *profile);

/* Before each name i becomes name_map[i]: makes the record follow. */
void frame_kinds_rename(struct profile *profile, const uint32_t *name_map);

/* Forgets the functions that no stack has, so that a filter's output keeps no trace of them. */
void frame_kinds_prune(struct profile *profile);
