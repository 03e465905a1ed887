#include "record/os/thread_stat.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define TEXT_SIZE 4096

static const char *const file_names[GAUGE_FILE_COUNT] = {
	[GAUGE_SCHEDSTAT] = "schedstat", [GAUGE_STAT] = "stat",   [GAUGE_STATUS] = "status",
	[GAUGE_SYSCALL] = "syscall",     [GAUGE_STACK] = "stack",
};

static long kept_fd_limit;

void gauges_keep_files_below(long fd)
{
	kept_fd_limit = fd;
}

void gauge_init(struct gauge *gauge, uint32_t pid, uint32_t tid)
{
	*gauge = (struct gauge){ .pid = pid, .tid = tid };
	for (int i = 0; i < GAUGE_FILE_COUNT; i++)
		gauge->fds[i] = -1;
}

void gauge_deinit(struct gauge *gauge)
{
	for (int i = 0; i < GAUGE_FILE_COUNT; i++) {
		if (gauge->fds[i] >= 0)
			close(gauge->fds[i]);
	}
}

static int open_file(struct gauge *gauge, enum gauge_file file)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/task/%" PRIu32 "/%s", gauge->pid,
		 gauge->tid, file_names[file]);

	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < kept_fd_limit)
		gauge->fds[file] = fd;
	return fd;
}

struct str gauge_read(struct gauge *gauge, enum gauge_file file)
{
	static struct buf text;
	int fd = gauge->fds[file] >= 0 ? gauge->fds[file] : open_file(gauge, file);
	size_t size = TEXT_SIZE;
	ssize_t len;

	if (fd < 0)
		return STR("");
	/* A user in many groups has a long status. */
	while ((len = pread(fd, buf_reserve(&text, size), size, 0)) == (ssize_t)size)
		size *= 2;
	if (fd != gauge->fds[file]) {
		int cause = errno;

		close(fd);
		errno = cause;
	}
	return (struct str){ text.data, len < 0 ? 0 : (size_t)len };
}

bool gauge_read_stat(struct gauge *gauge, struct task_stat *ret)
{
	return procfs_parse_stat(gauge_read(gauge, GAUGE_STAT), ret);
}

static bool read_schedstat(struct gauge *gauge, struct schedule *ret)
{
	struct str rest = gauge_read(gauge, GAUGE_SCHEDSTAT);

	return str_to_u64(str_split(&rest, ' '), &ret->running_ns) &&
	       str_to_u64(str_split(&rest, ' '), &ret->runnable_ns) &&
	       str_to_u64(str_split(&rest, '\n'), &ret->turns);
}

/* Without CONFIG_SCHED_INFO the file is missing, and in old kernels it may hold only zeros. */
bool gauges_have_schedstat(void)
{
	static int known = -1;

	if (known < 0) {
		struct gauge own;
		struct schedule schedule;

		gauge_init(&own, (uint32_t)getpid(), (uint32_t)getpid());
		known = read_schedstat(&own, &schedule) && schedule.turns;
		gauge_deinit(&own);
	}
	return known;
}

bool gauge_read_schedule(struct gauge *gauge, struct schedule *ret)
{
	struct task_stat stat;

	if (gauges_have_schedstat())
		return read_schedstat(gauge, ret);
	if (!gauge_read_stat(gauge, &stat))
		return false;
	*ret = (struct schedule){ .running_ns = stat.user_ns + stat.system_ns };
	return true;
}

uint64_t gauge_cpu_time(uint32_t pid, uint32_t tid)
{
	struct gauge gauge;
	struct schedule schedule;

	gauge_init(&gauge, pid, tid);

	bool exists = gauge_read_schedule(&gauge, &schedule);
	gauge_deinit(&gauge);
	return exists ? schedule.running_ns : 0;
}

bool gauge_read_status(struct gauge *gauge, struct gauge_status *ret)
{
	struct str text = gauge_read(gauge, GAUGE_STATUS);
	struct str state = procfs_status_field(text, "State");

	if (!state.len)
		return false;
	*ret = (struct gauge_status){
		.state = state.ptr[0],
		.blocks = procfs_status_number(text, "voluntary_ctxt_switches"),
		.preemptions = procfs_status_number(text, "nonvoluntary_ctxt_switches"),
		.library_kib = procfs_status_number(text, "VmLib"),
	};
	return true;
}
