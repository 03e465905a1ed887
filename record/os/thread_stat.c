#include "record/os/thread_stat.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define TEXT_SIZE 4096

static const char *const file_names[THREAD_FILE_COUNT] = {
	[THREAD_FILE_SCHEDSTAT] = "schedstat", [THREAD_FILE_STAT] = "stat",
	[THREAD_FILE_STATUS] = "status",       [THREAD_FILE_SYSCALL] = "syscall",
	[THREAD_FILE_STACK] = "stack",
};

static long kept_fd_limit;

void thread_stat_keep_files_below(long fd)
{
	kept_fd_limit = fd;
}

void thread_stat_init(struct thread_stat *thread_stat, uint32_t pid, uint32_t tid)
{
	*thread_stat = (struct thread_stat){ .pid = pid, .tid = tid };
	for (int i = 0; i < THREAD_FILE_COUNT; i++)
		thread_stat->fds[i] = -1;
}

void thread_stat_deinit(struct thread_stat *thread_stat)
{
	for (int i = 0; i < THREAD_FILE_COUNT; i++) {
		if (thread_stat->fds[i] >= 0)
			close(thread_stat->fds[i]);
	}
}

static int open_file(struct thread_stat *thread_stat, enum thread_stat_file file)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/task/%" PRIu32 "/%s", thread_stat->pid,
		 thread_stat->tid, file_names[file]);

	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < kept_fd_limit)
		thread_stat->fds[file] = fd;
	return fd;
}

struct str thread_stat_read(struct thread_stat *thread_stat, enum thread_stat_file file)
{
	static struct buf text;
	int fd =
		thread_stat->fds[file] >= 0 ? thread_stat->fds[file] : open_file(thread_stat, file);
	size_t size = TEXT_SIZE;
	ssize_t len;

	if (fd < 0)
		return STR("");
	/* A user in many groups has a long status. */
	while ((len = pread(fd, buf_reserve(&text, size), size, 0)) == (ssize_t)size)
		size *= 2;
	if (fd != thread_stat->fds[file]) {
		int cause = errno;

		close(fd);
		errno = cause;
	}
	return (struct str){ text.data, len < 0 ? 0 : (size_t)len };
}

bool thread_stat_read_stat(struct thread_stat *thread_stat, struct task_stat *ret)
{
	return procfs_parse_stat(thread_stat_read(thread_stat, THREAD_FILE_STAT), ret);
}

static bool read_schedstat(struct thread_stat *thread_stat, struct schedule *ret)
{
	struct str rest = thread_stat_read(thread_stat, THREAD_FILE_SCHEDSTAT);

	return str_to_u64(str_split(&rest, ' '), &ret->running_ns) &&
	       str_to_u64(str_split(&rest, ' '), &ret->runnable_ns) &&
	       str_to_u64(str_split(&rest, '\n'), &ret->turns);
}

/* Without CONFIG_SCHED_INFO the file is missing, and in old kernels it may hold only zeros. */
bool thread_stat_have_schedstat(void)
{
	static int known = -1;

	if (known < 0) {
		struct thread_stat own;
		struct schedule schedule;

		thread_stat_init(&own, (uint32_t)getpid(), (uint32_t)getpid());
		known = read_schedstat(&own, &schedule) && schedule.turns;
		thread_stat_deinit(&own);
	}
	return known;
}

bool thread_stat_read_schedule(struct thread_stat *thread_stat, struct schedule *ret)
{
	struct task_stat stat;

	if (thread_stat_have_schedstat())
		return read_schedstat(thread_stat, ret);
	if (!thread_stat_read_stat(thread_stat, &stat))
		return false;
	*ret = (struct schedule){ .running_ns = stat.user_ns + stat.system_ns };
	return true;
}

struct schedule thread_stat_schedule_of(uint32_t pid, uint32_t tid)
{
	struct thread_stat thread_stat;
	struct schedule schedule;

	thread_stat_init(&thread_stat, pid, tid);

	bool exists = thread_stat_read_schedule(&thread_stat, &schedule);
	thread_stat_deinit(&thread_stat);
	return exists ? schedule : (struct schedule){ 0 };
}

bool thread_stat_read_status(struct thread_stat *thread_stat, struct thread_stat_status *ret)
{
	struct str text = thread_stat_read(thread_stat, THREAD_FILE_STATUS);
	struct str state = procfs_status_field(text, "State");

	if (!state.len)
		return false;
	*ret = (struct thread_stat_status){
		.state = state.ptr[0],
		.blocks = procfs_status_number(text, "voluntary_ctxt_switches"),
		.preemptions = procfs_status_number(text, "nonvoluntary_ctxt_switches"),
		.library_kib = procfs_status_number(text, "VmLib"),
	};
	return true;
}
