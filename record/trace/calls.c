#include "record/trace/calls.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/major.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include "record/procfs.h"

/* Old kernels look for a reason to stop after this many random bytes; otherwise, after a page. */
#define SMALLEST_PIECE_BYTES 256
/* No call moves more, less a page. */
#define LARGEST_TRANSFER_BYTES ((INT64_C(1) << 31) - 65536)
#define LONG_TRANSFER_BYTES 4096

enum limit {
	LIMIT_NONE,
	LIMIT_UNKNOWN,
	LIMIT_NUMBER,  /* none if it is negative */
	LIMIT_POINTER, /* none if it is NULL */
};

/* The calls that signal(7) lists as failing after a stop. Sockets do so if they have a timeout. */
static const struct fragile_call {
	long number;
	enum limit limit;
	int limit_arg;
} fragile_calls[] = {
#ifdef SYS_epoll_wait
	{ SYS_epoll_wait, LIMIT_NUMBER, 3 },
#endif
#ifdef SYS_epoll_pwait2
	{ SYS_epoll_pwait2, LIMIT_POINTER, 3 },
#endif
#ifdef SYS_semop
	{ SYS_semop, LIMIT_NONE, 0 },
	{ SYS_semtimedop, LIMIT_POINTER, 3 },
#endif
#ifdef SYS_io_uring_enter
	{ SYS_io_uring_enter, LIMIT_POINTER, 4 },
#endif
#ifdef SYS_accept
	{ SYS_accept, LIMIT_UNKNOWN, 0 },
#endif
	{ SYS_epoll_pwait, LIMIT_NUMBER, 3 },
	{ SYS_rt_sigtimedwait, LIMIT_POINTER, 2 },
	{ SYS_io_getevents, LIMIT_POINTER, 4 },
	{ SYS_accept4, LIMIT_UNKNOWN, 0 },
	{ SYS_read, LIMIT_UNKNOWN, 0 },
	{ SYS_readv, LIMIT_UNKNOWN, 0 },
	{ SYS_recvfrom, LIMIT_UNKNOWN, 0 },
	{ SYS_recvmsg, LIMIT_UNKNOWN, 0 },
	{ SYS_recvmmsg, LIMIT_UNKNOWN, 0 },
	{ SYS_write, LIMIT_UNKNOWN, 0 },
	{ SYS_writev, LIMIT_UNKNOWN, 0 },
	{ SYS_sendto, LIMIT_UNKNOWN, 0 },
	{ SYS_sendmsg, LIMIT_UNKNOWN, 0 },
};

static const struct fragile_call *find_fragile(const struct system_call *call)
{
	for (size_t i = 0; i < ARRAY_LEN(fragile_calls); i++) {
		if (fragile_calls[i].number == call->number)
			return &fragile_calls[i];
	}
	return NULL;
}

bool call_can_be_repeated(const struct system_call *call)
{
	return call->result == -EINTR && find_fragile(call);
}

bool call_is_endless(const struct system_call *call)
{
	const struct fragile_call *fragile = find_fragile(call);
	uint64_t arg = call->args[fragile->limit_arg];

	return fragile->limit == LIMIT_NONE || (fragile->limit == LIMIT_NUMBER && (int)arg < 0) ||
	       (fragile->limit == LIMIT_POINTER && !arg);
}

/* 0 for a call of another kind. */
static uint64_t bytes_asked_for(const struct system_call *call)
{
	if (call->number == SYS_read || call->number == SYS_write || call->number == SYS_sendto)
		return call->args[2];
	return call->number == SYS_getrandom ? call->args[1] : 0;
}

/* /dev/zero, /dev/full, /dev/random or /dev/urandom. Other files give what they have. */
static bool is_endless_source(uint32_t tid, int fd)
{
	char *path = xasprintf("/proc/%" PRIu32 "/fd/%d", tid, fd);
	struct stat st;
	bool result =
		stat(path, &st) == 0 && S_ISCHR(st.st_mode) && major(st.st_rdev) == MEM_MAJOR &&
		(minor(st.st_rdev) == 5 || (minor(st.st_rdev) >= 7 && minor(st.st_rdev) <= 9));

	free(path);
	return result;
}

static bool is_blocking(uint32_t tid, int fd)
{
	struct buf text = procfs_read("/proc/%" PRIu32 "/fdinfo/%d", tid, fd);
	const char *flags = strstr(buf_cstr(&text), "flags:");
	bool result = flags && !(strtoul(flags + strlen("flags:"), NULL, 8) & O_NONBLOCK);

	buf_deinit(&text);
	return result;
}

enum cut call_find_cut(const struct system_call *call, uint32_t tid)
{
	uint64_t asked = bytes_asked_for(call);
	int fd = (int)call->args[0];

	if (call->result < SMALLEST_PIECE_BYTES || (uint64_t)call->result >= asked ||
	    call->result >= LARGEST_TRANSFER_BYTES)
		return CUT_NONE;
	if (call->number == SYS_getrandom)
		return CUT_REPEATABLE;
	if (call->number == SYS_read)
		return is_endless_source(tid, fd) ? CUT_REPEATABLE : CUT_NONE;
	return is_blocking(tid, fd) ? CUT_FOR_GOOD : CUT_NONE;
}

bool call_is_long_transfer(const struct system_call *call)
{
	return bytes_asked_for(call) && call->result > LONG_TRANSFER_BYTES;
}

bool call_starts_leak_check(const struct system_call *call)
{
	return call->number == SYS_clone && (call->args[0] & CLONE_UNTRACED);
}
