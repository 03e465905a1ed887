#include "record/samplers/ptrace/transfer.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/major.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <sys/xattr.h>

#include "record/os/procfs.h"

/* No call moves more, less a page. */
#define LARGEST_TRANSFER_BYTES ((INT64_C(1) << 31) - 65536)
#define LONG_TRANSFER_BYTES 4096
/* The kernel looks for a reason to stop after a page of random bytes; an old one, after these. */
#define SMALLEST_PIECE_BYTES 256
/* A function may use this much below the stack pointer. */
#define RED_ZONE_BYTES 128

enum shape {
	SHAPE_BUFFER,  /* an address, and then a length */
	SHAPE_VECTOR,  /* iovecs, and then their number */
	SHAPE_MESSAGE, /* a msghdr */
	SHAPE_LENGTH,  /* the kernel keeps the position */
};

/* What the first argument must be open on, for a short count to mean that the call was cut. */
enum file_kind {
	FILE_NONE,
	FILE_ENDLESS,     /* other files give what they have */
	FILE_WITH_READER, /* a short write to a disk has another cause, such as that it is full */
	FILE_STREAM,      /* on other sockets a short read is a whole message */
	FILE_NOT_PIPE,    /* a pipe takes only what it has room for */
};

static const struct transfer {
	long number;
	enum file_kind file;
	enum shape shape;
	int data_arg;
	int flags_arg; /* of MSG_*, or 0 */
} transfers[] = {
	{ SYS_getrandom, FILE_NONE, SHAPE_BUFFER, 0, 0 },
	{ SYS_read, FILE_ENDLESS, SHAPE_BUFFER, 1, 0 },
	{ SYS_pread64, FILE_ENDLESS, SHAPE_BUFFER, 1, 0 },
	{ SYS_readv, FILE_ENDLESS, SHAPE_VECTOR, 1, 0 },
	{ SYS_preadv, FILE_ENDLESS, SHAPE_VECTOR, 1, 0 },
	{ SYS_preadv2, FILE_ENDLESS, SHAPE_VECTOR, 1, 0 },
	{ SYS_write, FILE_WITH_READER, SHAPE_BUFFER, 1, 0 },
	{ SYS_writev, FILE_WITH_READER, SHAPE_VECTOR, 1, 0 },
	{ SYS_pwritev2, FILE_WITH_READER, SHAPE_VECTOR, 1, 0 },
	{ SYS_sendto, FILE_WITH_READER, SHAPE_BUFFER, 1, 3 },
	{ SYS_sendmsg, FILE_WITH_READER, SHAPE_MESSAGE, 1, 2 },
	{ SYS_recvfrom, FILE_STREAM, SHAPE_BUFFER, 1, 3 },
	{ SYS_recvmsg, FILE_STREAM, SHAPE_MESSAGE, 1, 2 },
	{ SYS_sendfile, FILE_NOT_PIPE, SHAPE_LENGTH, 3, 0 },
	{ SYS_copy_file_range, FILE_NONE, SHAPE_LENGTH, 4, 0 },
};

static const struct transfer *find_transfer(const struct system_call *call)
{
	for (size_t i = 0; i < ARRAY_LEN(transfers); i++) {
		if (transfers[i].number == call->number)
			return &transfers[i];
	}
	return NULL;
}

static bool is_stream_socket(const char *path)
{
	char name[32] = "";

	getxattr(path, "system.sockprotoname", name, sizeof(name) - 1);
	return str_find(str_from(name), STR("TCP")) || strcmp(name, "UNIX-STREAM") == 0;
}

static bool is_blocking(uint32_t tid, int fd)
{
	struct buf text = procfs_read("/proc/%" PRIu32 "/fdinfo/%d", tid, fd);
	const char *flags = strstr(buf_cstr(&text), "flags:");
	bool result = flags && !(strtoul(flags + strlen("flags:"), NULL, 8) & O_NONBLOCK);

	buf_deinit(&text);
	return result;
}

/* /dev/zero, /dev/full, /dev/random or /dev/urandom. */
static bool is_endless(const struct stat *st)
{
	return S_ISCHR(st->st_mode) && major(st->st_rdev) == MEM_MAJOR &&
	       (minor(st->st_rdev) == 5 || (minor(st->st_rdev) >= 7 && minor(st->st_rdev) <= 9));
}

static bool is_of_kind(enum file_kind kind, uint32_t tid, const struct system_call *call)
{
	int fd = (int)call->args[0];
	char path[48];
	struct stat st;

	if (kind == FILE_NONE)
		return true;
	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/fd/%d", tid, fd);
	if (kind == FILE_ENDLESS)
		return call->result >= SMALLEST_PIECE_BYTES && stat(path, &st) == 0 &&
		       is_endless(&st);
	if (!is_blocking(tid, fd) || stat(path, &st) < 0)
		return false;
	if (kind == FILE_STREAM)
		return is_stream_socket(path);
	if (kind == FILE_NOT_PIPE)
		return !S_ISFIFO(st.st_mode);
	return S_ISFIFO(st.st_mode) || S_ISSOCK(st.st_mode) || S_ISCHR(st.st_mode);
}

static bool waits_for_all(const struct transfer *transfer, const struct system_call *call)
{
	uint32_t flags = transfer->flags_arg ? (uint32_t)call->args[transfer->flags_arg] : 0;

	return !(flags & ~(uint32_t)(MSG_WAITALL | MSG_NOSIGNAL | MSG_MORE | MSG_CMSG_CLOEXEC)) &&
	       (transfer->file != FILE_STREAM || (flags & MSG_WAITALL));
}

/* Of length 0 if there is none. */
struct piece {
	uint64_t addr, len;
};

static struct piece rest_of(uint64_t addr, uint64_t len, uint64_t done)
{
	return (struct piece){ addr + done, len > done ? len - done : 0 };
}

static struct piece rest_of_vector(uint32_t tid, uint64_t addr, uint64_t count, uint64_t done)
{
	struct iovec pieces[UIO_MAXIOV];
	struct piece rest = { 0 };

	if (count > UIO_MAXIOV || !procfs_read_memory(tid, addr, pieces, count * sizeof(*pieces)))
		return rest;
	for (size_t i = 0; i < count && !rest.len; done -= pieces[i++].iov_len)
		rest = rest_of((uintptr_t)pieces[i].iov_base, pieces[i].iov_len, done);
	return rest;
}

static struct piece next_piece(const struct transfer *transfer, const struct system_call *call,
			       uint32_t tid)
{
	const uint64_t *data = &call->args[transfer->data_arg];
	uint64_t done = (uint64_t)call->result;
	struct msghdr message;

	if (transfer->shape == SHAPE_LENGTH)
		return rest_of(0, data[0], done);
	if (transfer->shape == SHAPE_BUFFER)
		return rest_of(data[0], data[1], done);
	if (transfer->shape == SHAPE_VECTOR)
		return rest_of_vector(tid, data[0], data[1], done);
	/*
	 * Ancillary data is sent with the first byte. But it may be received with any, and the
	 * kernel has overwritten the size of the room for it.
	 */
	if (!procfs_read_memory(tid, data[0], &message, sizeof(message)) ||
	    (transfer->file == FILE_STREAM &&
	     (message.msg_control || (message.msg_flags & MSG_CTRUNC))))
		return (struct piece){ 0 };
	return rest_of_vector(tid, (uintptr_t)message.msg_iov, message.msg_iovlen, done);
}

static struct piece missing_piece(const struct system_call *call, uint32_t tid)
{
	const struct transfer *transfer = find_transfer(call);
	struct piece piece = { 0 };

	if (transfer && call->result > 0 && call->result < LARGEST_TRANSFER_BYTES &&
	    waits_for_all(transfer, call))
		piece = next_piece(transfer, call, tid);
	return piece.len && is_of_kind(transfer->file, tid, call) ? piece : (struct piece){ 0 };
}

bool transfer_is_short(const struct system_call *call, uint32_t tid)
{
	return missing_piece(call, tid).len;
}

static void *remote(uint64_t addr)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): an address in the other process */
	return (void *)(uintptr_t)addr;
}

/* Returns the address of an iovec or a msghdr, or 0. A signal's frame would go there too. */
static uint64_t describe_on_stack(struct piece piece, enum shape shape, uint32_t tid, uint64_t sp)
{
	struct {
		struct iovec vector;
		struct msghdr message;
	} both = { .vector = { remote(piece.addr), piece.len } };
	size_t size = shape == SHAPE_VECTOR ? sizeof(both.vector) : sizeof(both);
	uint64_t addr = (sp - RED_ZONE_BYTES - size) & -sizeof(void *);

	both.message = (struct msghdr){ .msg_iov = remote(addr), .msg_iovlen = 1 };
	if (process_vm_writev((pid_t)tid, &(struct iovec){ &both, size }, 1,
			      &(struct iovec){ remote(addr), size }, 1, 0) != (ssize_t)size)
		return 0;
	return shape == SHAPE_VECTOR ? addr : addr + sizeof(both.vector);
}

bool transfer_rest(const struct stopped_thread *thread, uint32_t tid, struct system_call *ret)
{
	struct piece piece = missing_piece(&thread->call, tid);

	if (!piece.len)
		return false;
	*ret = thread->call;

	const struct transfer *transfer = find_transfer(ret);
	uint64_t *data = &ret->args[transfer->data_arg];
	if (transfer->shape == SHAPE_LENGTH) {
		data[0] = piece.len;
		return true;
	}
	if (transfer->shape != SHAPE_MESSAGE)
		data[1] = transfer->shape == SHAPE_BUFFER ? piece.len : 1;
	data[0] = transfer->shape == SHAPE_BUFFER
			  ? piece.addr
			  : describe_on_stack(piece, transfer->shape, tid,
					      thread->regs.values[arch_native()->sp_reg]);
	return data[0];
}

bool transfer_is_long(const struct system_call *call)
{
	return call->result > LONG_TRANSFER_BYTES && find_transfer(call);
}
