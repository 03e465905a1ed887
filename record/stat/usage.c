#include "record/stat/usage.h"

#include "lib/base/clock.h"
#include "record/os/thread_stat.h"
#include "record/perf/event_spec.h"

/* The columns of a CPU's line in /proc/stat. */
enum cpu_column {
	CPU_USER,
	CPU_NICE,
	CPU_SYSTEM,
	CPU_IDLE,
	CPU_IOWAIT,
	CPU_IRQ,
	CPU_SOFTIRQ,
	CPU_COLUMN_COUNT
};

bool usage_has(const struct usage *usage, enum usage_figure figure)
{
	return !usage->target->cpus->count ||
	       (usage->target->kind == TARGET_MACHINE && figure <= USAGE_SYSTEM_NS);
}

/* Adds what a figure of one task, or CPU, has grown by. One that shrank is another task's. */
static void observe(struct usage *usage, uint32_t id, enum usage_figure figure, uint64_t value)
{
	uint64_t key = (uint64_t)id * USAGE_FIGURE_COUNT + figure;
	uint32_t index = intmap_get(&usage->index_of, key);

	if (index == INTMAP_NONE) {
		index = (uint32_t)usage->last_seen.count;
		intmap_put(&usage->index_of, key, index);
		vec_push(&usage->last_seen, 0);
	}

	uint64_t *last = &usage->last_seen.items[index];
	if (usage->is_started)
		usage->figures[figure] += value >= *last ? value - *last : value;
	else
		usage->before_exec[figure] += value;
	*last = value;
}

static void observe_switches(struct usage *usage, uint32_t pid, uint32_t tid)
{
	struct thread_stat thread_stat;
	struct thread_stat_status status;

	thread_stat_init(&thread_stat, pid, tid);
	if (thread_stat_read_status(&thread_stat, &status))
		observe(usage, tid, USAGE_SWITCHES, status.blocks + status.preemptions);
	thread_stat_deinit(&thread_stat);
}

/* A tid of 0 stands for the whole process. */
static void observe_task(struct usage *usage, uint32_t pid, uint32_t tid)
{
	struct task_stat stat;
	id_list tids = { 0 };

	if (!procfs_task_stat(pid, tid, &stat))
		return;
	observe(usage, tid ? tid : pid, USAGE_USER_NS, stat.user_ns);
	observe(usage, tid ? tid : pid, USAGE_SYSTEM_NS, stat.system_ns);
	observe(usage, tid ? tid : pid, USAGE_FAULTS, stat.faults);
	if (!usage->wants_switches)
		return;
	if (tid)
		vec_push(&tids, tid);
	else
		procfs_list_threads(pid, &tids);
	vec_foreach (thread, &tids)
		observe_switches(usage, pid, *thread);
	vec_deinit(&tids);
}

static void observe_cpu(struct usage *usage, uint32_t cpu, struct str columns)
{
	uint64_t ticks[CPU_COLUMN_COUNT] = { 0 };

	for (size_t i = 0; i < CPU_COLUMN_COUNT; i++)
		str_to_u64(str_take_word(&columns), &ticks[i]);
	observe(usage, cpu, USAGE_USER_NS, procfs_ticks_to_ns(ticks[CPU_USER] + ticks[CPU_NICE]));
	observe(usage, cpu, USAGE_SYSTEM_NS,
		procfs_ticks_to_ns(ticks[CPU_SYSTEM] + ticks[CPU_IRQ] + ticks[CPU_SOFTIRQ]));
}

static void observe_machine(struct usage *usage, const char *path)
{
	struct buf text = procfs_read("%s", path);
	uint64_t number;

	for (struct str rest = buf_str(&text); rest.len;) {
		struct str line = str_split(&rest, '\n'), key = str_take_word(&line);

		if (str_equal(key, STR("ctxt")) && str_to_u64(line, &number))
			observe(usage, 0, USAGE_SWITCHES, number);
		else if (str_equal(key, STR("pgfault")) && str_to_u64(line, &number))
			observe(usage, 0, USAGE_FAULTS, number);
		else if (str_cut_prefix(&key, STR("cpu")) && str_to_u64(key, &number) &&
			 cpus_include(usage->target->cpus, (uint32_t)number))
			observe_cpu(usage, (uint32_t)number, line);
	}
	buf_deinit(&text);
}

/* It covers the program's whole life, with the children that it waited for. */
static void take_final_account(struct usage *usage)
{
	const struct rusage *used = &usage->child->usage;
	const uint64_t totals[USAGE_FIGURE_COUNT] = {
		[USAGE_USER_NS] = timeval_ns(used->ru_utime),
		[USAGE_SYSTEM_NS] = timeval_ns(used->ru_stime),
		[USAGE_FAULTS] = (uint64_t)(used->ru_minflt + used->ru_majflt),
		[USAGE_SWITCHES] = (uint64_t)(used->ru_nvcsw + used->ru_nivcsw),
	};

	for (size_t i = 0; i < USAGE_FIGURE_COUNT; i++)
		usage->figures[i] =
			totals[i] > usage->before_exec[i] ? totals[i] - usage->before_exec[i] : 0;
	usage->is_complete = true;
}

void usage_update(struct usage *usage)
{
	const struct target *target = usage->target;

	if (target->kind == TARGET_MACHINE) {
		observe_machine(usage, "/proc/stat");
		observe_machine(usage, "/proc/vmstat");
		usage->is_complete = true;
	} else if (target->kind == TARGET_CHILD && !usage->child->has_ended) {
		observe_task(usage, (uint32_t)usage->child->pid, 0);
	} else if (target->kind == TARGET_CHILD && usage->is_from_exec) {
		take_final_account(usage);
	}
	vec_foreach (pid, &target->pids)
		observe_task(usage, *pid, 0);
	vec_foreach (id, &target->tids)
		observe_task(usage, id->pid, id->tid);
}

void usage_start(struct usage *usage, bool is_from_exec)
{
	usage_update(usage);
	usage->is_from_exec = is_from_exec;
	usage->is_started = true;
}

void usage_deinit(struct usage *usage)
{
	intmap_deinit(&usage->index_of);
	vec_deinit(&usage->last_seen);
}
