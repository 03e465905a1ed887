/*
 * Cuts what lies above the outermost frame off a stack's copy: the arguments and the environment,
 * or whatever memory follows the stack. It goes by the bytes alone, since the process may have
 * ended or called exec by the time that its sample is read.
 */
#pragma once

#include "record/inspectors/inspector.h"

/* The sample is from this machine, and arch has its word size. The inspector may be NULL. */
void stack_trim(struct sample_event *sample, const struct arch *arch,
		const struct inspector *inspector);
