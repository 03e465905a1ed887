/*
 * Finishes a transfer that tracing cut short. The thread makes the same call for the rest, and then
 * gets its registers back, with the sum as the result.
 */
#pragma once

#include "record/arch/arch.h"

#define REGISTER_SET_WORDS 64

/* NT_PRSTATUS */
struct register_set {
	uint64_t words[REGISTER_SET_WORDS];
	size_t size;
};

enum syscall_resume_state {
	RESUME_NONE,
	RESUME_UNDER_WAY, /* the registers are not the program's, so the thread must stay traced */
	RESUME_PAUSED,    /* it was cut short too, and may have another */
	RESUME_OVER,      /* the result stands */
};

/* Starts zeroed, and is set to RESUME_NONE when the program begins its next call. */
struct syscall_resume {
	enum syscall_resume_state state;

	/* Private. */
	struct system_call call; /* the program's, with its result so far */
	struct register_set registers;
};

/* At a stop after which the kernel looks for signals. Returns whether one is now under way. */
bool syscall_resume_begin(struct syscall_resume *resume, uint32_t tid,
			  const struct register_set *registers,
			  const struct stopped_thread *thread);

/* At any stop but that of the second call's entry. The result is -EINTR if it was never made. */
void syscall_resume_end(struct syscall_resume *resume, uint32_t tid, int64_t result);
