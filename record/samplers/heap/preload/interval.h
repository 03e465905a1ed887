/* The distance between samples, in bytes. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/*
 * Starts zeroed. The interval starts at 1, so that small programs are recorded exactly. It grows as
 * samples come faster than a fixed rate, or as more of them are live, and shrinks again after.
 */
struct pace {
	uint64_t usual_paid_ns, fast_paid_ns; /* when the samples so far are due, at two rates */
};

struct pace_sample {
	uint64_t time_ns;
	uint64_t copied; /* bytes of stack */
	uint64_t peak;   /* of the heap so far */
	size_t live_count;
};

/* Counts a sample, and gives the next interval. */
uint32_t interval_adapt(struct pace *pace, const struct pace_sample *sample);

/* A random distance with that mean, so that every byte is as likely to be sampled. */
size_t interval_draw(uint64_t *random_state, uint32_t interval);
