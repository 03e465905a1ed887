/* Finds the frame pointer from the stack pointer, by following a function from its prologue. */
#pragma once

#include "record/arch/arch.h"

/* The frame_depth() of arch_x86_64. */
int64_t x86_frame_depth(const struct frame_query *query);
