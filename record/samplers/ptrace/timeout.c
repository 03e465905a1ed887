#include "record/samplers/ptrace/timeout.h"

#include <errno.h>
#include <linux/futex.h>

#include "lib/base/clock.h"
#include "lib/io/syscalls.h"
#include "record/os/procfs.h"

/* Longer limits would overflow. */
#define LIMIT_MAX_S (INT64_C(1) << 30)

enum unit {
	UNIT_MS,       /* no limit if it is negative */
	UNIT_TIMESPEC, /* none if it is NULL */
	UNIT_SLEEP,    /* the same, and the next argument may point to the time that is left */
};

/* The others have an absolute limit, or one that the kernel counts down, as select has. */
static const struct timed_call {
	long number;
	enum unit unit;
	int arg;
	int result;
} timed_calls[] = {
#ifdef __x86_64__
	{ SYS_epoll_wait, UNIT_MS, 3, 0 },
	{ SYS_poll, UNIT_MS, 2, 0 },
	{ SYS_semtimedop, UNIT_TIMESPEC, 3, -EAGAIN },
#endif
	{ SYS_epoll_pwait2, UNIT_TIMESPEC, 3, 0 },
	{ SYS_epoll_pwait, UNIT_MS, 3, 0 },
	{ SYS_rt_sigtimedwait, UNIT_TIMESPEC, 2, -EAGAIN },
	{ SYS_io_getevents, UNIT_TIMESPEC, 4, 0 },
	{ SYS_futex, UNIT_TIMESPEC, 3, -ETIMEDOUT },
	{ SYS_nanosleep, UNIT_SLEEP, 0, 0 },
	{ SYS_clock_nanosleep, UNIT_SLEEP, 2, 0 },
};

/* A descriptor is gone even if closing it fails. */
bool call_was_woken(const struct system_call *call)
{
	return call->number >= 0 && call->number != SYS_close &&
	       (call->result == -EINTR || call->result == -RESTART_BY_OTHER_CALL);
}

static bool counts_elapsed_time(const struct system_call *call)
{
	int clock = (int)call->args[0];

	if (call->number == SYS_futex)
		return ((int)call->args[1] & FUTEX_CMD_MASK) == FUTEX_WAIT;
	return call->number != SYS_clock_nanosleep ||
	       (clock >= 0 && clock != CLOCK_PROCESS_CPUTIME_ID);
}

static uint64_t deadline_of(enum unit unit, const uint64_t *arg, uint32_t tid, uint64_t start_ns)
{
	uint64_t now = monotonic_ns(), limit_ns = (uint64_t)(int)arg[0] * NS_PER_MS;
	bool is_rest = unit == UNIT_SLEEP && arg[1];
	struct timespec limit;

	if (unit == UNIT_MS) {
		if ((int)arg[0] < 0)
			return 0;
	} else if (procfs_read_memory(tid, arg[is_rest], &limit, sizeof(limit)) &&
		   limit.tv_sec < LIMIT_MAX_S) {
		limit_ns = timespec_ns(limit);
	} else {
		return 0;
	}
	/* A wait whose time was up would not have been woken, so that start was an earlier one's.
	 */
	return is_rest || start_ns + limit_ns <= now ? now + limit_ns : start_ns + limit_ns;
}

struct timeout timeout_of_call(const struct system_call *call, uint32_t tid, uint64_t start_ns)
{
	for (size_t i = 0; i < ARRAY_LEN(timed_calls); i++) {
		const struct timed_call *timed = &timed_calls[i];

		if (timed->number == call->number && counts_elapsed_time(call))
			return (struct timeout){ deadline_of(timed->unit, &call->args[timed->arg],
							     tid, start_ns),
						 timed->result };
	}
	return (struct timeout){ 0 };
}
