/* For a thread that does little each time it wakes, but must do it soon. */
#pragma once

/*
 * From Linux 6.12, a thread that asks for short turns gets a busy CPU sooner, and no more of it.
 * The threads and processes that it starts afterwards do too.
 */
void sched_slice_shorten(void);
