/* Takes out of frames what differs between two builds or two runs of the same source. */
#pragma once

#include "lib/profile/profile.h"

/*
 * What --stable-names does; pdelta(1) has the rules. Stacks that become equal are merged. Mangled
 * names stay valid, so they can be demangled afterwards. Fails only if a sum overflows.
 */
int stable_names_apply(struct profile *profile, struct error *err);

/* Adds what that makes of one frame, unless it is a thread's name. */
void stable_names_add_frame(struct buf *buf, struct str frame);

/* A thread's name without the ids of "app-12", "app-12/13", "app-?/13" and "app-?". */
struct str stable_names_thread(struct str comm);
