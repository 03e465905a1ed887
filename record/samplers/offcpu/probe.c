#include "record/samplers/offcpu/probe.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

static int explain_denial(const struct thread_stat *thread_stat, struct error *err)
{
	long scope = procfs_kernel_setting("yama/ptrace_scope", 0);

	if (scope > 0)
		return error_set(
			err,
			"may not see where process %" PRIu32
			" waits: kernel.yama.ptrace_scope is %ld; use sudo, %sor leave out --wall and --off-cpu",
			thread_stat->pid, scope, scope == 1 ? "let prec start the program, " : "");
	return error_set(
		err,
		"may not see where process %" PRIu32
		" waits: it is another user's, or not dumpable; use sudo, or in a container --cap-add SYS_PTRACE",
		thread_stat->pid);
}

int probe_check(struct thread_stat *thread_stat, struct error *err)
{
	if (!thread_stat_have_schedstat() || access("/proc/self/syscall", F_OK) < 0)
		return error_set(
			err,
			"waiting time needs /proc/PID/schedstat and /proc/PID/syscall; mount /proc, or use a kernel with CONFIG_SCHED_INFO");
	if (!thread_stat_read(thread_stat, THREAD_FILE_SYSCALL).len &&
	    (errno == EPERM || errno == EACCES))
		return explain_denial(thread_stat, err);
	return 0;
}

static uint64_t take_hex(struct str *rest)
{
	struct str word = str_split(rest, ' ');
	uint64_t value;

	return str_cut_prefix(&word, STR("0x")) && str_hex_to_u64(word, &value) ? value : 0;
}

char probe_state_letter(struct thread_stat *thread_stat)
{
	struct task_stat stat;

	return thread_stat_read_stat(thread_stat, &stat) ? stat.state : (char)'X';
}

static bool runs_32_bit_program(const struct thread_stat *thread_stat)
{
	char *path = xasprintf("/proc/%" PRIu32 "/exe", thread_stat->tid);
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
enum thread_state probe_state(struct thread_stat *thread_stat, struct kernel_entry *ret)
{
	struct str text = thread_stat_read(thread_stat, THREAD_FILE_SYSCALL);
	struct str rest = str_split(&text, '\n');
	struct str number = str_split(&rest, ' ');

	if (str_equal(number, STR("running")))
		return THREAD_AWAKE;
	*ret = (struct kernel_entry){ .is_system_call = number.len && is_digit(number.ptr[0]) };
	for (size_t i = 0; ret->is_system_call && i < SYSTEM_CALL_ARGS; i++)
		ret->args[i] = take_hex(&rest);
	ret->sp = take_hex(&rest);
	ret->pc = take_hex(&rest);
	/* A 64-bit program hardly ever has both so low, and is spared the read of its file. */
	ret->is_32_bit =
		ret->pc && (ret->pc | ret->sp) <= UINT32_MAX && runs_32_bit_program(thread_stat);
	if (ret->pc)
		return THREAD_BLOCKED;

	/* A zombie, one of the kernel's workers, or a program that has become setuid. */
	char state = probe_state_letter(thread_stat);
	if (state == 'Z' || state == 'X')
		return THREAD_GONE;
	return state == 'R' ? THREAD_AWAKE : THREAD_BLOCKED;
}

void probe_memory(const struct thread_stat *thread_stat, uint64_t addr, size_t len,
		  struct buf *bytes)
{
	bytes->len = 0;
	bytes->len = procfs_copy_memory(thread_stat->tid, addr, buf_reserve(bytes, len), len);
}
