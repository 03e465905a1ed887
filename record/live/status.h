/* The line that shows a recording's progress on a terminal. */
#pragma once

#include "record/model/recorder.h"

/* Starts zeroed, but for its settings. */
struct status_line {
	uint64_t limit_ns; /* 0 if the recording has no set length */
	bool has_command;  /* which shares the terminal */

	/* Private. */
	uint64_t shown_ns;
	int watch_fd; /* readable after a write to the terminal; set by the first call, or -1 */
	bool is_drawn;
	uint32_t overruns; /* how often the command has written over it */
	uint64_t hidden_until_ns;
};

/* Erases it for good. */
void status_end(struct status_line *line);

/* These draw it only now and then, so they may be called at any rate. */
void status_show_wait(struct status_line *line, uint64_t left_ns);
void status_show(struct status_line *line, uint64_t elapsed_ns, struct progress progress);
