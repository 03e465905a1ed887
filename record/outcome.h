/* What only the source of the samples knows, once it has ended. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct losses {
	uint64_t in_rings;  /* records that the recorder had no room for */
	uint64_t in_queue;  /* samples dropped because the output was not being read */
	uint64_t throttles; /* times that the kernel paused sampling */
};

struct outcome {
	struct losses losses;
	uint64_t duration_ns;
	/* The target's CPU time while it was sampled. Each is 0 if unknown. */
	uint64_t user_ns, system_ns;
	bool program_has_ended; /* the one that prec started and sampled */
	uint64_t left_running;  /* processes that outlived it */
};

static inline uint64_t outcome_lost(const struct outcome *outcome)
{
	return outcome->losses.in_rings + outcome->losses.in_queue;
}
