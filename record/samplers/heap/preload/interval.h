/* The distance between samples, in bytes. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/*
 * Starts zeroed. The interval starts at 1, so that small programs are recorded exactly. It grows as
 * samples come faster than a fixed rate, or as more of them are live, and shrinks again after.
 */
struct pace {
	uint64_t paid_ns; /* when the samples so far will have been due at that rate */
};

/* Counts a sample, of which that much stack was copied, and gives the next interval. */
uint32_t interval_adapt(struct pace *pace, uint64_t now_ns, size_t copied, size_t live_count);

/* A random distance with that mean, so that every byte is as likely to be sampled. */
size_t interval_draw(uint64_t *random_state, uint32_t interval);
