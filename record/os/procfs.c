#include "record/os/procfs.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stdio.h>
#include <sys/uio.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/elf/elf_view.h"
#include "lib/io/fd.h"

/* Places in /proc/PID/stat, counted from the field after the name. */
enum stat_field {
	STAT_PARENT = 1,
	STAT_MINOR_FAULTS = 7,
	STAT_MAJOR_FAULTS = 9,
	STAT_USER_TIME = 11,
	STAT_SYSTEM_TIME,
	STAT_CHILDREN_USER_TIME,
	STAT_CHILDREN_SYSTEM_TIME,
	STAT_THREAD_COUNT = 17,
	STAT_START_TIME = 19,
	STAT_STACK_START = 25,
	STAT_CPU = 36,
	STAT_FIELD_COUNT,
};

struct buf procfs_read(const char *format, ...)
{
	struct buf path = { 0 }, text = { 0 };
	va_list args;

	va_start(args, format);
	buf_vprintf(&path, format, args);
	va_end(args);
	if (read_whole_file(buf_cstr(&path), &text) < 0)
		text.len = 0;
	buf_deinit(&path);
	return text;
}

struct buf procfs_status(uint32_t tid)
{
	return procfs_read("/proc/%" PRIu32 "/status", tid);
}

/* The samplers call it for each sample, and searching is faster than going line by line. */
struct str procfs_status_field(struct str status, const char *name)
{
	struct str label = str_from(name), rest = status;

	for (const char *at; (at = str_find(rest, label));) {
		rest = str_between(at + label.len, str_end(status));
		if ((at == status.ptr || at[-1] == '\n') && str_cut_prefix(&rest, STR(":")))
			return str_trim(str_split(&rest, '\n'));
	}
	return STR("");
}

uint64_t procfs_status_number(struct str status, const char *name)
{
	struct str value = procfs_status_field(status, name);
	uint64_t number;

	return str_to_u64(str_take_word(&value), &number) ? number : 0;
}

static void list_numbered(const char *path, id_list *ids)
{
	DIR *dir = opendir(path);
	uint64_t id;

	if (!dir)
		return;
	for (struct dirent *entry; (entry = readdir(dir));) {
		if (str_to_u64(str_from(entry->d_name), &id))
			vec_push(ids, (uint32_t)id);
	}
	closedir(dir);
}

void procfs_list_processes(id_list *pids)
{
	list_numbered("/proc", pids);
}

void procfs_list_threads(uint32_t pid, id_list *tids)
{
	char *path = xasprintf("/proc/%" PRIu32 "/task", pid);

	list_numbered(path, tids);
	free(path);
}

void procfs_list_descriptors(id_list *own_fds)
{
	list_numbered("/proc/self/fd", own_fds);
}

long procfs_kernel_setting(const char *name, long fallback)
{
	struct buf text = procfs_read("/proc/sys/kernel/%s", name);
	long value = text.len ? strtol(buf_cstr(&text), NULL, 10) : fallback;

	buf_deinit(&text);
	return value;
}

/* musl's _SC_NPROCESSORS_CONF counts only the CPUs that the caller may use, so it comes last. */
uint32_t procfs_possible_cpus(void)
{
	struct buf list = procfs_read("/sys/devices/system/cpu/possible");
	const char *text = buf_cstr(&list), *last = text;

	/* Such as "0-3,8-11". */
	for (const char *at = text; *at; at++) {
		if (*at == '-' || *at == ',')
			last = at + 1;
	}

	long count = list.len ? strtol(last, NULL, 10) + 1 : sysconf(_SC_NPROCESSORS_CONF);
	cpu_set_t usable;

	if (!list.len && sched_getaffinity(0, sizeof(usable), &usable) == 0) {
		for (long cpu = count; cpu < CPU_SETSIZE; cpu++)
			count = CPU_ISSET(cpu, &usable) ? cpu + 1 : count;
	}
	buf_deinit(&list);
	return (uint32_t)count;
}

bool procfs_has_seccomp_filter(void)
{
	struct buf text = procfs_read("/proc/self/status");
	bool found = procfs_status_number(buf_str(&text), "Seccomp") == SECCOMP_MODE_FILTER;

	buf_deinit(&text);
	return found;
}

bool procfs_has_capability(unsigned capability)
{
	struct buf status = procfs_read("/proc/self/status");
	uint64_t capabilities = 0;

	str_hex_to_u64(procfs_status_field(buf_str(&status), "CapEff"), &capabilities);
	buf_deinit(&status);
	return capabilities >> capability & 1;
}

uint64_t procfs_ticks_to_ns(uint64_t ticks)
{
	return ticks * (NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK));
}

/* "PID (NAME) STATE NUMBER...", where the name may hold any character. */
bool procfs_parse_stat(struct str text, struct task_stat *ret)
{
	const char *opening = str_find_char(text, '('), *closing = str_find_last_char(text, ')');
	uint64_t fields[STAT_FIELD_COUNT];

	if (!opening || !closing || closing < opening || str_end(text) - closing < 3)
		return false;

	struct str rest = str_between(closing + 2, str_end(text));
	for (int i = 0; i < STAT_FIELD_COUNT; i++) {
		if (!str_to_u64(str_split(&rest, ' '), &fields[i]))
			fields[i] = 0;
	}
	*ret = (struct task_stat){
		.state = closing[2],
		.parent_pid = (uint32_t)fields[STAT_PARENT],
		.cpu = (uint32_t)fields[STAT_CPU],
		.thread_count = fields[STAT_THREAD_COUNT],
		.start_ticks = fields[STAT_START_TIME],
		.stack_start = fields[STAT_STACK_START],
		.faults = fields[STAT_MINOR_FAULTS] + fields[STAT_MAJOR_FAULTS],
		.user_ns = procfs_ticks_to_ns(fields[STAT_USER_TIME]),
		.system_ns = procfs_ticks_to_ns(fields[STAT_SYSTEM_TIME]),
		.children_user_ns = procfs_ticks_to_ns(fields[STAT_CHILDREN_USER_TIME]),
		.children_system_ns = procfs_ticks_to_ns(fields[STAT_CHILDREN_SYSTEM_TIME]),
	};
	snprintf(ret->comm, sizeof(ret->comm), "%.*s", (int)(closing - opening - 1), opening + 1);
	return true;
}

bool procfs_task_stat(uint32_t pid, uint32_t tid, struct task_stat *ret)
{
	struct buf text = tid ? procfs_read("/proc/%" PRIu32 "/task/%" PRIu32 "/stat", pid, tid)
			      : procfs_read("/proc/%" PRIu32 "/stat", pid);
	bool exists = procfs_parse_stat(buf_str(&text), ret);

	buf_deinit(&text);
	return exists;
}

struct build_id procfs_kernel_build_id(void)
{
	struct buf notes = procfs_read("/sys/kernel/notes");
	struct build_id id = elf_notes_build_id(buf_str(&notes), false);

	buf_deinit(&notes);
	return id;
}

void procfs_report_comm(uint32_t pid, uint32_t tid, event_handler *handle, void *context)
{
	struct buf text = procfs_read("/proc/%" PRIu32 "/task/%" PRIu32 "/comm", pid, tid);
	struct event event = {
		.kind = EVENT_COMM, .pid = pid, .tid = tid, .comm.name = buf_str(&text)
	};

	if (str_cut_suffix(&event.comm.name, STR("\n")))
		handle(context, &event);
	buf_deinit(&text);
}

static bool has_memory(uint32_t tid)
{
	struct buf text = procfs_read("/proc/%" PRIu32 "/statm", tid);
	bool result = text.len && text.data[0] != '0';

	buf_deinit(&text);
	return result;
}

uint32_t procfs_living_id(uint32_t pid)
{
	id_list tids = { 0 };
	uint32_t id = pid;

	if (!has_memory(pid))
		procfs_list_threads(pid, &tids);
	for (size_t i = 1; i < tids.count && id == pid; i++)
		id = has_memory(tids.items[i]) ? tids.items[i] : pid;
	vec_deinit(&tids);
	return id;
}

/* The kernel guards this link as it guards a process's perf events and memory map. */
bool procfs_may_sample(uint32_t pid)
{
	char *path = xasprintf("/proc/%" PRIu32 "/exe", procfs_living_id(pid));
	bool is_allowed = readlink(path, &(char){ 0 }, 1) >= 0 || errno != EACCES;

	free(path);
	return is_allowed;
}

/* Places in /proc/PID/statm. */
enum {
	STATM_SIZE,
	STATM_DATA = 5,
	STATM_FIELD_COUNT,
};

uint64_t procfs_fixed_pages(uint32_t tid)
{
	struct buf text = procfs_read("/proc/%" PRIu32 "/statm", tid);
	struct str rest = buf_str(&text);
	uint64_t fields[STATM_FIELD_COUNT] = { 0 };

	for (size_t i = 0; i < STATM_FIELD_COUNT; i++)
		str_to_u64(str_split(&rest, ' '), &fields[i]);
	buf_deinit(&text);
	return fields[STATM_SIZE] - fields[STATM_DATA];
}

size_t procfs_copy_memory(uint32_t tid, uint64_t addr, void *data, size_t len)
{
	struct iovec local = { data, len };
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): an address in the other process */
	struct iovec remote = { (void *)(uintptr_t)addr, len };
	ssize_t copied = process_vm_readv((pid_t)tid, &local, 1, &remote, 1, 0);

	return copied < 0 ? 0 : (size_t)copied;
}

bool procfs_read_memory(uint32_t tid, uint64_t addr, void *data, size_t len)
{
	return procfs_copy_memory(tid, addr, data, len) == len;
}

void procfs_touch_memory(uint32_t tid, uint64_t addr, size_t len)
{
	void *data = xmalloc(len);

	procfs_read_memory(tid, addr, data, len);
	free(data);
}
