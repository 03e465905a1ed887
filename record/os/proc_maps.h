/* The one reader of /proc/PID/maps, and of text in its format. */
#pragma once

#include "lib/base/buf.h"
#include "record/model/event.h"

struct maps_line {
	struct map_event map; /* its path points into the text */
	bool is_executable, is_writable;
};

/*
 * The text for a thread's process, or for this one if tid is 0; empty if it cannot be read. A
 * process's own id gives nothing once its first thread has ended.
 */
struct buf proc_maps_read(uint32_t tid);

/* Takes lines off the text up to the next mapping. False if there is none. */
bool proc_maps_next(struct str *text, struct maps_line *ret);
