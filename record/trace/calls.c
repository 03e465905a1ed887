#include "record/trace/calls.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/major.h>
#include <sched.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <sys/xattr.h>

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

int call_timeout_ms(const struct system_call *call)
{
	const struct fragile_call *fragile = call->result == -EINTR ? find_fragile(call) : NULL;

	return fragile && fragile->limit == LIMIT_NUMBER ? (int)call->args[fragile->limit_arg] : 0;
}

struct system_call call_with_timeout(const struct system_call *call, uint64_t ms)
{
	struct system_call changed = *call;

	changed.args[find_fragile(call)->limit_arg] = ms;
	return changed;
}

struct descriptor_path {
	char text[48];
};

static struct descriptor_path path_of(uint32_t tid, int fd)
{
	struct descriptor_path path;

	snprintf(path.text, sizeof(path.text), "/proc/%" PRIu32 "/fd/%d", tid, fd);
	return path;
}

/* /dev/zero, /dev/full, /dev/random or /dev/urandom. Other files give what they have. */
static bool is_endless_source(uint32_t tid, int fd)
{
	struct stat st;

	return stat(path_of(tid, fd).text, &st) == 0 && S_ISCHR(st.st_mode) &&
	       major(st.st_rdev) == MEM_MAJOR &&
	       (minor(st.st_rdev) == 5 || (minor(st.st_rdev) >= 7 && minor(st.st_rdev) <= 9));
}

bool call_is_cut_read(const struct system_call *call, uint32_t tid)
{
	if (call->result < SMALLEST_PIECE_BYTES || call->result >= LARGEST_TRANSFER_BYTES)
		return false;
	if (call->number == SYS_getrandom)
		return (uint64_t)call->result < call->args[1];
	return call->number == SYS_read && (uint64_t)call->result < call->args[2] &&
	       is_endless_source(tid, (int)call->args[0]);
}

/* A short write to a file has another cause, such as a full disk. */
static bool is_pipe_socket_or_terminal(uint32_t tid, int fd)
{
	struct stat st;

	return stat(path_of(tid, fd).text, &st) == 0 &&
	       (S_ISFIFO(st.st_mode) || S_ISSOCK(st.st_mode) || S_ISCHR(st.st_mode));
}

/* On other sockets a short read is a whole message, and the next must not be joined to it. */
static bool is_stream_socket(uint32_t tid, int fd)
{
	char name[32] = "";

	getxattr(path_of(tid, fd).text, "system.sockprotoname", name, sizeof(name) - 1);
	return str_starts_with(str_from(name), STR("TCP")) || strcmp(name, "UNIX-STREAM") == 0;
}

static bool is_blocking(uint32_t tid, int fd)
{
	struct buf text = procfs_read("/proc/%" PRIu32 "/fdinfo/%d", tid, fd);
	const char *flags = strstr(buf_cstr(&text), "flags:");
	bool result = flags && !(strtoul(flags + strlen("flags:"), NULL, 8) & O_NONBLOCK);

	buf_deinit(&text);
	return result;
}

/* These leave the length 0 if all is done. */
static void aim_at_rest(struct system_call *rest, uint64_t addr, uint64_t len, uint64_t done)
{
	rest->args[1] = addr + done;
	rest->args[2] = len > done ? len - done : 0;
}

static void aim_at_next_piece(struct system_call *rest, uint32_t tid, uint64_t vector_addr,
			      uint64_t count, uint64_t done)
{
	struct iovec pieces[UIO_MAXIOV];

	if (count > UIO_MAXIOV ||
	    !procfs_read_memory(tid, vector_addr, pieces, count * sizeof(*pieces)))
		return;
	for (size_t i = 0; i < count && !rest->args[2]; done -= pieces[i++].iov_len)
		aim_at_rest(rest, (uintptr_t)pieces[i].iov_base, pieces[i].iov_len, done);
}

/* A message's ancillary data went with its first byte. */
static struct system_call find_rest(const struct system_call *call, uint32_t tid)
{
	const uint64_t *args = call->args;
	uint64_t done = (uint64_t)call->result;
	struct system_call rest = { .number = call->number, .args = { args[0] } };
	struct msghdr message;

	if (call->number == SYS_write) {
		aim_at_rest(&rest, args[1], args[2], done);
	} else if (call->number == SYS_sendto ||
		   (call->number == SYS_recvfrom && (args[3] & MSG_WAITALL))) {
		aim_at_rest(&rest, args[1], args[2], done);
		rest.args[3] = args[3];
	} else if (call->number == SYS_writev) {
		rest.number = SYS_write;
		aim_at_next_piece(&rest, tid, args[1], args[2], done);
	} else if (call->number == SYS_sendmsg &&
		   procfs_read_memory(tid, args[1], &message, sizeof(message))) {
		rest.number = SYS_sendto;
		aim_at_next_piece(&rest, tid, (uintptr_t)message.msg_iov, message.msg_iovlen, done);
		rest.args[3] = args[2];
	}
	return rest;
}

bool call_rest_of_transfer(const struct system_call *call, uint32_t tid, struct system_call *ret)
{
	const uint32_t plain_flags = MSG_WAITALL | MSG_NOSIGNAL | MSG_MORE;
	int fd = (int)call->args[0];

	if (call->result <= 0 || call->result >= LARGEST_TRANSFER_BYTES)
		return false;
	*ret = find_rest(call, tid);
	return ret->args[2] && !((uint32_t)ret->args[3] & ~plain_flags) &&
	       (ret->number == SYS_recvfrom ? is_stream_socket(tid, fd)
					    : is_pipe_socket_or_terminal(tid, fd)) &&
	       is_blocking(tid, fd);
}

bool call_is_long_transfer(const struct system_call *call)
{
	static const long numbers[] = { SYS_read,    SYS_write,    SYS_writev,   SYS_sendto,
					SYS_sendmsg, SYS_recvfrom, SYS_getrandom };

	for (size_t i = 0; i < ARRAY_LEN(numbers); i++) {
		if (numbers[i] == call->number)
			return call->result > LONG_TRANSFER_BYTES;
	}
	return false;
}

bool call_starts_leak_check(const struct system_call *call)
{
	return call->number == SYS_clone && (call->args[0] & CLONE_UNTRACED);
}
