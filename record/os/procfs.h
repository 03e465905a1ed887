/* What /proc and the kernel's other interfaces tell about this machine and its live processes. */
#pragma once

#include "lib/base/buf.h"
#include "lib/profile/comm.h"
#include "record/model/settings.h"

/* The file at that path, which the caller frees. Empty if it cannot be read. */
__attribute__((format(printf, 1, 2))) struct buf procfs_read(const char *format, ...);

/* The same for a thread's status file; and a value in it, or "", by a name such as "Tgid". */
struct buf procfs_status(uint32_t tid);
struct str procfs_status_field(struct str status, const char *name);

/* The number that such a value starts with, or 0. */
uint64_t procfs_status_number(struct str status, const char *name);

/* These add the ids that exist now. */
void procfs_list_processes(id_list *pids);
void procfs_list_threads(uint32_t pid, id_list *tids);
void procfs_list_descriptors(id_list *own_fds);

/* The number in /proc/sys/kernel/NAME, or the fallback. */
long procfs_kernel_setting(const char *name, long fallback);

/* One more than the highest number that a CPU can have, whether or not prec may run on it. */
uint32_t procfs_possible_cpus(void);

/* Whether a seccomp filter restricts this process's system calls. */
bool procfs_has_seccomp_filter(void);

/* Whether this process has one, such as CAP_SYS_PTRACE. */
bool procfs_has_capability(unsigned capability);

struct task_stat {
	char state; /* R for running, S and D for blocked, Z for ended, as in ps */
	char comm[COMM_LEN_MAX + 1];
	uint32_t parent_pid;
	uint32_t cpu; /* that it last ran on */
	uint64_t thread_count;
	uint64_t start_ticks; /* tells it from a later task with the same id */
	uint64_t stack_start; /* the stack pointer that exec gave; 0 without the right to trace */
	uint64_t faults;
	uint64_t user_ns, system_ns;                   /* in whole ticks */
	uint64_t children_user_ns, children_system_ns; /* of those that it has waited for */
};

/* The kernel counts CPU time in /proc in ticks. */
uint64_t procfs_ticks_to_ns(uint64_t ticks);

/* Reads the text of /proc/PID/stat. False, with *ret as it was, if it is none. */
bool procfs_parse_stat(struct str text, struct task_stat *ret);

/* The same for a thread or, if tid is 0, for a whole process. False if it is gone. */
bool procfs_task_stat(uint32_t pid, uint32_t tid, struct task_stat *ret);

/* Of the running kernel. Its length is 0 if unknown. */
struct build_id procfs_kernel_build_id(void);

/*
 * An id under which /proc shows the process's memory, program and root. That is its own, until its
 * first thread ends.
 */
uint32_t procfs_living_id(uint32_t pid);

/* Whether this user has the right to sample the process, as far as its owner goes. */
bool procfs_may_sample(uint32_t pid);

/* Reports a thread's name, as it is now. */
void procfs_report_comm(uint32_t pid, uint32_t tid, event_handler *handle, void *context);

/* How many pages it has mapped, but for the writable ones, which come and go with malloc(). */
uint64_t procfs_fixed_pages(uint32_t tid);

/* Reads a process's memory up to the first page that is not there. Returns how many bytes. */
size_t procfs_copy_memory(uint32_t tid, uint64_t addr, void *data, size_t len);

/* The same. Returns whether all of it could be read; if none could, errno says why. */
bool procfs_read_memory(uint32_t tid, uint64_t addr, void *data, size_t len);

/* Reads a process's memory and throws it away, which maps the pages that it never touched. */
void procfs_touch_memory(uint32_t tid, uint64_t addr, size_t len);
