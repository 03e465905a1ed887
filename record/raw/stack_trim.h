/*
 * Cuts what lies above the outermost frame off a stack's copy: the arguments and the environment,
 * or whatever memory follows the stack. It goes by the bytes alone, since the process may have
 * ended or called exec by the time that its sample is read.
 */
#pragma once

#include "record/event.h"
#include "record/unwind/arch.h"

/* The sample is from this machine, and arch has its word size. */
void stack_trim(struct sample_event *sample, const struct arch *arch, bool runs_go);
