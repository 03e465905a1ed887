/*
 * What signals mean while prec runs a program. They arrive through a descriptor, on one thread. The
 * program gets each once, whether it was sent to prec alone or to the program as well.
 */
#pragma once

#include "lib/base/vec.h"
#include "record/target/child.h"
#include "record/target/group_signals.h"

struct signals {
	int fd;           /* readable when signals_handle() has work */
	int stopped_by;   /* the first signal that asked to end the recording, or 0 */
	uint64_t read_ns; /* when signals_handle() last ran */

	/* Private. */
	struct group_signals group_signals;
	VEC(struct arrival) arrivals; /* not yet passed on, or found to need no passing on */
	uint64_t interrupt_ns;        /* when the first SIGINT came */
	int suspension;               /* SIGTSTP or the like, for prec once the program stops */
	bool ignores_interrupt, ignores_hangup;
};

/* Call it before starting any thread. */
int signals_init(struct signals *signals, const struct child *child, struct error *err);
void signals_deinit(struct signals *signals);

/* Acts on what has arrived, and notes the child's end. Call it many times a second. */
void signals_handle(struct signals *signals, struct child *child);

/* Adds "SIGSEGV (Segmentation fault)". */
void signal_add_name(struct buf *text, int signo);
