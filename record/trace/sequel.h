/*
 * Finishes a call that tracing cut short and that cannot simply start again. The thread makes a
 * second call for the rest, and then gets its registers back, with the result of the whole.
 */
#pragma once

#include "record/unwind/arch.h"

#define REGISTER_SET_WORDS 64

/* NT_PRSTATUS */
struct register_set {
	uint64_t words[REGISTER_SET_WORDS];
	size_t size;
};

enum sequel_state {
	SEQUEL_NONE,
	SEQUEL_UNDER_WAY, /* the registers are not the program's, so the thread must stay traced */
	SEQUEL_PAUSED,    /* it was cut short too, and may have another */
	SEQUEL_OVER,      /* the result stands */
};

/* Starts zeroed, and is set to SEQUEL_NONE when the program begins its next call. */
struct sequel {
	enum sequel_state state;

	/* Private. */
	struct system_call call; /* the program's, with its result so far */
	struct register_set registers;
	uint64_t deadline_ns; /* of a wait */
};

/* Whether a sequel could finish the call, which has just returned. */
bool sequel_is_possible(const struct system_call *call, uint32_t tid);

/*
 * At a stop after which the kernel looks for signals. A wait began at start_ns or before; it gets
 * no sequel if that is 0, unless it has had one. Returns whether one is now under way.
 */
bool sequel_begin(struct sequel *sequel, uint32_t tid, const struct register_set *registers,
		  const struct system_call *call, uint64_t start_ns);

/* At any stop but that of the second call's entry. The result is -EINTR if it was never made. */
void sequel_end(struct sequel *sequel, uint32_t tid, int64_t result);
