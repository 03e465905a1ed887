/* The line that shows a recording's progress on a terminal. */
#pragma once

#include "record/live/recorder.h"

/* Starts zeroed, but for its settings. */
struct status_line {
	uint64_t limit_ns; /* 0 if the recording has no set length */
	bool has_command;  /* which shares the terminal */
	uint64_t shown_ns;
};

/* These draw it only now and then, so they may be called at any rate. */
void status_show_wait(struct status_line *line, uint64_t left_ns);
void status_show(struct status_line *line, uint64_t elapsed_ns, struct progress progress);
