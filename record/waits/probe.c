#include "record/waits/probe.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "record/procfs.h"

#define LINE_LEN_MAX 256
/* The kernel shows 64 frames at most. */
#define KERNEL_STACK_LEN_MAX 8192

static const char *const file_names[] = {
	[PROBE_SCHEDSTAT] = "schedstat",
	[PROBE_SYSCALL] = "syscall",
	[PROBE_STACK] = "stack",
};

void probe_init(struct probe *probe, uint32_t pid, uint32_t tid, size_t *spare_fds)
{
	*probe = (struct probe){ .pid = pid, .tid = tid };
	probe->spare_fds = spare_fds;
	for (size_t i = 0; i < PROBE_FILE_COUNT; i++)
		probe->fds[i] = -1;
}

void probe_deinit(struct probe *probe)
{
	for (size_t i = 0; i < PROBE_FILE_COUNT; i++) {
		if (probe->fds[i] >= 0) {
			close(probe->fds[i]);
			++*probe->spare_fds;
		}
	}
}

/* Empty, with errno set, on failure. Opening a file takes several times as long as reading it. */
static struct str read_file(struct probe *probe, enum probe_file file, char *text, size_t size)
{
	int fd = probe->fds[file];

	if (fd < 0) {
		snprintf(text, size, "/proc/%" PRIu32 "/task/%" PRIu32 "/%s", probe->pid,
			 probe->tid, file_names[file]);
		fd = open(text, O_RDONLY | O_CLOEXEC);
		if (fd < 0)
			return STR("");
		if (*probe->spare_fds) {
			--*probe->spare_fds;
			probe->fds[file] = fd;
		}
	}

	ssize_t len = pread(fd, text, size, 0);
	int cause = errno;

	if (probe->fds[file] < 0)
		close(fd);
	errno = cause;
	return (struct str){ text, len > 0 ? (size_t)len : 0 };
}

static struct str read_line(struct probe *probe, enum probe_file file, char *text, size_t size)
{
	struct str rest = read_file(probe, file, text, size);

	return str_split(&rest, '\n');
}

static int explain_denial(const struct probe *probe, struct error *err)
{
	long scope = procfs_kernel_setting("yama/ptrace_scope", 0);

	if (scope > 0)
		return error_set(
			err,
			"may not see where process %" PRIu32
			" waits: kernel.yama.ptrace_scope is %ld; use sudo, %sor leave out --wall and --off-cpu",
			probe->pid, scope, scope == 1 ? "let prec start the program, " : "");
	return error_set(
		err,
		"may not see where process %" PRIu32
		" waits: it is another user's, or not dumpable; use sudo, or in a container --cap-add SYS_PTRACE",
		probe->pid);
}

int probe_check(struct probe *probe, struct error *err)
{
	char text[LINE_LEN_MAX];

	if (access("/proc/self/schedstat", R_OK) < 0 || access("/proc/self/syscall", F_OK) < 0)
		return error_set(
			err,
			"waiting time needs /proc/PID/schedstat and /proc/PID/syscall; mount /proc, or use a kernel with CONFIG_SCHED_INFO");
	if (!read_file(probe, PROBE_SYSCALL, text, sizeof(text)).len &&
	    (errno == EPERM || errno == EACCES))
		return explain_denial(probe, err);
	return 0;
}

bool probe_schedule(struct probe *probe, struct schedule *ret)
{
	char text[LINE_LEN_MAX];
	struct str rest = read_line(probe, PROBE_SCHEDSTAT, text, sizeof(text));

	return str_to_u64(str_split(&rest, ' '), &ret->running_ns) &&
	       str_to_u64(str_split(&rest, ' '), &ret->runnable_ns) &&
	       str_to_u64(rest, &ret->turns);
}

static uint64_t take_hex(struct str *rest)
{
	struct str word = str_split(rest, ' ');
	uint64_t value;

	return str_cut_prefix(&word, STR("0x")) && str_hex_to_u64(word, &value) ? value : 0;
}

char probe_state_letter(const struct probe *probe)
{
	struct task_stat stat;

	return procfs_task_stat(probe->pid, probe->tid, &stat) ? stat.state : (char)'X';
}

static bool runs_32_bit_program(const struct probe *probe)
{
	char *path = xasprintf("/proc/%" PRIu32 "/exe", probe->tid);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	char ident[EI_NIDENT];
	bool result = read(fd, ident, sizeof(ident)) == sizeof(ident)
			      ? ident[EI_CLASS] == ELFCLASS32
			      : sizeof(long) == sizeof(uint32_t);

	if (fd >= 0)
		close(fd);
	free(path);
	return result;
}

/* "running", "NUMBER ARG... SP PC", or "-1 SP PC" in a page fault and when stopped. */
enum thread_state probe_state(struct probe *probe, struct kernel_entry *ret)
{
	char text[LINE_LEN_MAX];
	struct str rest = read_line(probe, PROBE_SYSCALL, text, sizeof(text));
	struct str number = str_split(&rest, ' ');

	if (str_equal(number, STR("running")))
		return THREAD_AWAKE;
	*ret = (struct kernel_entry){ .is_system_call = number.len && is_digit(number.ptr[0]) };
	for (size_t i = 0; ret->is_system_call && i < SYSTEM_CALL_ARGS; i++)
		ret->args[i] = take_hex(&rest);
	ret->sp = take_hex(&rest);
	ret->pc = take_hex(&rest);
	/* A 64-bit program hardly ever has both so low, and is spared the look at its file. */
	ret->is_32_bit = ret->pc && (ret->pc | ret->sp) <= UINT32_MAX && runs_32_bit_program(probe);
	if (ret->pc)
		return THREAD_BLOCKED;

	/* A zombie, one of the kernel's workers, or a program that has become setuid. */
	char state = probe_state_letter(probe);
	if (state == 'Z' || state == 'X')
		return THREAD_GONE;
	return state == 'R' ? THREAD_AWAKE : THREAD_BLOCKED;
}

void probe_kernel_stack(struct probe *probe, struct buf *text)
{
	char lines[KERNEL_STACK_LEN_MAX];

	text->len = 0;
	buf_add(text, read_file(probe, PROBE_STACK, lines, sizeof(lines)));
}

void probe_memory(const struct probe *probe, uint64_t addr, size_t len, struct buf *bytes)
{
	bytes->len = 0;
	bytes->len = procfs_copy_memory(probe->tid, addr, buf_reserve(bytes, len), len);
}
