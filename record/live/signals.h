/* What signals mean while prec runs a program. They arrive through a descriptor, on one thread. */
#pragma once

#include "record/live/child.h"

struct signals {
	int fd; /* readable when signals_handle() has work */
	bool asked_to_stop;

	/* Private. */
	bool ignores_terminal;
	uint64_t interrupt_ns; /* when the first SIGINT came */
	bool interrupt_is_unshared;
};

/* Call it before starting any thread. */
int signals_init(struct signals *signals, struct error *err);
void signals_deinit(struct signals *signals);

/* Acts on what has arrived, and notes the child's end. Call it at least ten times a second. */
void signals_handle(struct signals *signals, struct child *child);
