#include "record/target/target.h"

#include <inttypes.h>
#include <unistd.h>

#include "lib/base/diag.h"
#include "lib/cli/command_line.h"
#include "record/os/descendants.h"
#include "record/os/procfs.h"

struct watched_task {
	struct thread_id id;
	bool is_process, is_descendant;
	bool has_ended;
	struct task_stat stat;
};

/* A process lives on, as a zombie with threads, after its first thread ends. */
static void look_again(struct watched_task *task)
{
	struct task_stat now;

	if (task->has_ended)
		return;
	if (!procfs_task_stat(task->id.pid, task->is_process ? 0 : task->id.tid, &now) ||
	    (task->stat.state && now.start_ticks != task->stat.start_ticks)) {
		task->has_ended = true;
		return;
	}
	task->stat = now;
	task->has_ended = (now.state == 'Z' || now.state == 'X') &&
			  !(task->is_process && now.thread_count > 1);
}

static int find_task(uint32_t id, bool is_process, struct watched_task *task, struct error *err)
{
	const char *what = is_process ? "process" : "thread";
	struct buf status = procfs_status(id);
	uint64_t pid = procfs_status_number(buf_str(&status), "Tgid");

	buf_deinit(&status);
	if (!pid && kill((pid_t)id, 0) == 0)
		return error_set(
			err, "cannot read /proc/%" PRIu32 "; mount /proc for this pid namespace",
			id);
	if (!pid)
		return error_set(err, "no %s has the id %" PRIu32 "; ps -%s lists them", what, id,
				 is_process ? "e" : "eL");
	if (pid == (uint64_t)getpid())
		return error_set(err, "%" PRIu32 " is prec itself; name another %s", id, what);
	if (is_process && pid != id)
		return error_set(err,
				 "%" PRIu32 " is a thread of process %" PRIu64 "; use -t %" PRIu32
				 " or -p %" PRIu64,
				 id, pid, id, pid);
	*task = (struct watched_task){ .id = { (uint32_t)pid, id }, .is_process = is_process };
	look_again(task);
	return task->has_ended ? error_set(err, "%s %" PRIu32 " has ended already", what, id) : 0;
}

static bool has_process(const struct target *target, uint32_t pid)
{
	vec_foreach (known, &target->pids) {
		if (*known == pid)
			return true;
	}
	return false;
}

static int check_cpu(uint32_t cpu, struct error *err)
{
	long count = procfs_possible_cpus();
	struct buf online = procfs_read("/sys/devices/system/cpu/cpu%" PRIu32 "/online", cpu);
	bool is_offline = online.len && buf_cstr(&online)[0] == '0';

	buf_deinit(&online);
	if ((int64_t)cpu >= count)
		return error_set(err, "there is no CPU %" PRIu32 "; this machine has 0 to %ld", cpu,
				 count - 1);
	return is_offline ? error_set(err, "CPU %" PRIu32 " is offline; leave it out of -C", cpu)
			  : 0;
}

static void add_descendants(struct target *target)
{
	id_list pids = { 0 };
	size_t forbidden = descendants_list(&target->pids, (uint32_t)getpid(), &pids);

	vec_foreach (pid, &pids) {
		vec_push(&target->pids, *pid);
		vec_push(&target->watched, (struct watched_task){ .id = { *pid, *pid },
								  .is_process = true,
								  .is_descendant = true });
	}
	vec_deinit(&pids);
	if (forbidden && procfs_may_sample(target->pids.items[0]))
		diag_warn(
			"leaving out %zu of the children, which this user may not sample; run prec as root",
			forbidden);
}

int target_init(struct target *target, const struct settings *settings, struct error *err)
{
	struct watched_task task;

	*target = (struct target){ .cpus = &settings->cpus };
	vec_foreach (cpu, &settings->cpus) {
		if (check_cpu(*cpu, err) < 0)
			return -1;
	}
	vec_foreach (pid, &settings->pids) {
		if (find_task(*pid, true, &task, err) < 0)
			return -1;
		vec_push(&target->pids, *pid);
		vec_push(&target->watched, task);
	}
	target->named_count = target->pids.count;
	if (target->pids.count && !settings->no_children)
		add_descendants(target);
	vec_foreach (tid, &settings->tids) {
		if (find_task(*tid, false, &task, err) < 0)
			return -1;
		if (has_process(target, task.id.pid))
			continue;
		vec_push(&target->tids, task.id);
		vec_push(&target->watched, task);
	}
	target->kind = settings->all_processes ? TARGET_MACHINE
		       : target->watched.count ? TARGET_RUNNING
					       : TARGET_CHILD;
	return 0;
}

void target_deinit(struct target *target)
{
	vec_deinit(&target->pids);
	vec_deinit(&target->tids);
	vec_deinit(&target->watched);
}

static void describe(struct origin *origin, struct str argv, bool is_full, const char *cwd,
		     const char *root)
{
	buf_add(&origin->arguments, argv);
	if (is_full)
		command_line_add_full(&origin->command, argv);
	else
		command_line_add_public(&origin->command, argv, cwd, root);
}

static void describe_process(struct origin *origin, uint32_t pid, bool is_full)
{
	struct buf argv = procfs_read("/proc/%" PRIu32 "/cmdline", pid);
	char *cwd = xasprintf("/proc/%" PRIu32 "/cwd", pid);
	char *root = xasprintf("/proc/%" PRIu32 "/root", pid);

	/* A program that rewrites its title pads it with zeros. */
	while (argv.len && !argv.data[argv.len - 1])
		argv.len--;
	if (origin->command.len)
		buf_add_char(&origin->command, ',');
	describe(origin, buf_str(&argv), is_full, cwd, root);
	free(root);
	free(cwd);
	buf_deinit(&argv);
}

void target_describe(const struct target *target, char **command, bool is_full,
		     struct origin *origin)
{
	struct buf argv = { 0 };

	if (target->kind == TARGET_MACHINE)
		buf_add(&origin->command, STR(COMMAND_ALL_PROCESSES));
	vec_foreach (task, &target->watched) {
		if (!task->is_descendant)
			describe_process(origin, task->id.pid, is_full);
	}
	if (target->kind != TARGET_CHILD)
		return;
	for (char **word = command; *word; word++)
		buf_printf(&argv, "%s%c", *word, '\0');
	describe(origin, buf_str(&argv), is_full, ".", "");
	buf_deinit(&argv);
}

bool target_has_ended(struct target *target)
{
	bool has_ended = target->kind == TARGET_RUNNING;

	vec_foreach (task, &target->watched) {
		if (task->is_descendant)
			continue;
		look_again(task);
		has_ended &= task->has_ended;
	}
	return has_ended;
}

struct cpu_time target_cpu_time(struct target *target)
{
	struct cpu_time sum = { 0 };

	vec_foreach (task, &target->watched) {
		look_again(task);
		sum.user_ns += task->stat.user_ns;
		sum.system_ns += task->stat.system_ns;
	}
	return sum;
}
