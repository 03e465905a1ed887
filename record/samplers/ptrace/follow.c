#include "record/samplers/ptrace/follow.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "record/os/descendants.h"
#include "record/os/procfs.h"
#include "record/samplers/ptrace/denial.h"

long follow_options(bool is_alone, struct obstacles obstacles)
{
	long options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC;

	if (is_alone)
		return options;
	options |= PTRACE_O_TRACECLONE;
	return obstacles.uses_ptrace ? options : options | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK;
}

static void put_event(void *channel, const struct event *event)
{
	channel_put_event(channel, event);
}

struct layout_reader follow_reader(struct tracer *tracer, const struct tracee *tracee)
{
	return (struct layout_reader){ tracee->id.pid, tracee->id.tid, put_event,
				       &tracer->channel };
}

static void report(struct tracer *tracer, const struct tracee *tracee, struct event event)
{
	event.pid = tracee->id.pid;
	event.tid = tracee->id.tid;
	event.time_ns = monotonic_ns();
	channel_put_event(&tracer->channel, &event);
}

static void report_comm(struct tracer *tracer, struct tracee *tracee, bool is_exec)
{
	memcpy(tracee->comm, tracee->timing.stat.comm, sizeof(tracee->comm));
	report(tracer, tracee,
	       (struct event){ .kind = EVENT_COMM, .comm = { str_from(tracee->comm), is_exec } });
}

void follow_comm(struct tracer *tracer, struct tracee *tracee)
{
	if (strcmp(tracee->comm, tracee->timing.stat.comm) != 0)
		report_comm(tracer, tracee, false);
}

void follow_cpu_time(struct tracer *tracer, struct tracee *tracee)
{
	if (sample_timing_read_stat(&tracee->timing))
		follow_comm(tracer, tracee);
	report(tracer, tracee,
	       (struct event){ .kind = EVENT_CPU_TIME,
			       .cpu_time.total_ns = sample_timing_cpu_time(&tracee->timing) });
}

void follow_end(struct tracer *tracer, struct tracee *tracee)
{
	report(tracer, tracee, (struct event){ .kind = EVENT_EXIT });
	tracees_remove(&tracer->tracees, tracee);
}

static bool is_news(bool *was_told, bool is_so)
{
	bool result = is_so && !*was_told;

	*was_told |= is_so;
	return result;
}

static void report_obstacles(struct tracer *tracer, struct obstacles found, const char *name)
{
	struct obstacles *told = &tracer->told;
	struct obstacles news = {
		is_news(&told->is_setuid, found.is_setuid),
		is_news(&told->is_setgid, found.is_setgid),
		is_news(&told->has_capabilities, found.has_capabilities),
		is_news(&told->has_leak_checker, found.has_leak_checker),
		is_news(&told->uses_ptrace, found.uses_ptrace),
	};
	struct buf line = { 0 };

	if (obstacles_describe(news, name, &line)) {
		channel_put_text(&tracer->channel, MESSAGE_NOTE, buf_cstr(&line));
		channel_send(&tracer->channel);
	}
	buf_deinit(&line);
}

void follow_unreadable(struct tracer *tracer, const struct tracee *tracee)
{
	if (!is_news(&tracer->told_unreadable, true))
		return;

	char *line = xasprintf(
		"%s is undumpable, by its own choice or because its file is not readable, so its stacks cannot be read; run prec as root",
		tracee->comm);
	channel_put_text(&tracer->channel, MESSAGE_NOTE, line);
	free(line);
}

static uint32_t status_id(const struct buf *status, const char *name)
{
	return (uint32_t)procfs_status_number(buf_str(status), name);
}

struct tracee *follow_birth(struct tracer *tracer, uint32_t tid)
{
	struct buf status = procfs_status(tid);
	uint32_t pid = status_id(&status, "Tgid");
	uint32_t parent_pid = pid == tid ? status_id(&status, "PPid") : pid;

	buf_deinit(&status);
	if (!pid)
		return NULL;

	const struct traced_process *parent = tracees_find_process(&tracer->tracees, parent_pid);
	struct tracee *tracee = tracees_add(&tracer->tracees, (struct thread_id){ pid, tid });
	if (pid == tid)
		tracee->process->obstacles = parent ? parent->obstacles : obstacles_of_process(pid);
	report(tracer, tracee,
	       (struct event){ .kind = EVENT_FORK,
			       .parent = { .pid = parent_pid, .tid = parent_pid } });
	return tracee;
}

void follow_fork(struct tracer *tracer, uint32_t parent_tid)
{
	unsigned long child;

	if (ptrace(PTRACE_GETEVENTMSG, parent_tid, 0, &child) < 0 ||
	    tracees_find(&tracer->tracees, (uint32_t)child))
		return;

	/* It may have run, and ended or been let go, before its parent's stop was seen. */
	struct buf status = procfs_status((uint32_t)child);
	if (status_id(&status, "TracerPid") == (uint32_t)getpid())
		follow_birth(tracer, (uint32_t)child);
	buf_deinit(&status);
}

/* A thread that calls exec takes the id of its process's first, which ends without a word. */
static struct tracee *renumber(struct tracer *tracer, struct tracee *old, uint32_t pid)
{
	struct tracee *first = tracees_find(&tracer->tracees, pid);

	if (first)
		tracees_remove(&tracer->tracees, first);
	first = tracees_add(&tracer->tracees, (struct thread_id){ pid, pid });
	if (old) {
		first->is_alone = old->is_alone;
		follow_end(tracer, old);
	}
	sample_timing_skip(&first->timing);
	return first;
}

struct tracee *follow_exec(struct tracer *tracer, uint32_t pid, uint32_t old_tid)
{
	struct tracee *tracee = tracees_find(&tracer->tracees, old_tid);

	if (old_tid != pid || !tracee)
		tracee = renumber(tracer, tracee, pid);

	struct traced_process *process = tracee->process;
	if (process->is_before_exec)
		sample_timing_skip(&tracee->timing);
	layout_deinit(&process->layout);
	*process = (struct traced_process){
		.pid = pid,
		.thread_count = process->thread_count,
		.obstacles = obstacles_of_process(pid),
	};
	tracee->calls_to_watch = 0;
	tracee->resume.state = RESUME_NONE;
	tracee->timeout.deadline_ns = 0;
	sample_timing_read_stat(&tracee->timing);
	report_comm(tracer, tracee, true);
	report_obstacles(tracer, process->obstacles, tracee->comm);
	return tracee;
}

/* Whether a thread that could not be seized has ended, or came to us by being born. */
static bool needs_no_seizing(uint32_t tid)
{
	struct buf status = procfs_status(tid);
	struct str state = procfs_status_field(buf_str(&status), "State");
	bool result = !state.len || state.ptr[0] == 'Z' || state.ptr[0] == 'X' ||
		      status_id(&status, "TracerPid") == (uint32_t)getpid();

	buf_deinit(&status);
	return result;
}

/* A filter may allow ptrace and not this. No page is mapped at 0. */
static bool may_read_memory(uint32_t tid)
{
	char byte;

	return procfs_read_memory(tid, 0, &byte, 1) || errno == EFAULT || errno == ESRCH;
}

/* Returns 1, or 0 if there was nothing to do, or -1. */
static int seize(struct tracer *tracer, struct thread_id id, bool is_alone,
		 struct obstacles obstacles, struct error *err)
{
	bool is_child = tracer->target->kind == TARGET_CHILD;
	long options = follow_options(is_alone, obstacles);

	if (tracees_find(&tracer->tracees, id.tid))
		return 0;
	if (ptrace(PTRACE_SEIZE, id.tid, 0, options) < 0) {
		int cause = errno;

		if (!is_child && needs_no_seizing(id.tid))
			return 0;
		return ptrace_denial_explain(ptrace_denial_here(cause, id.tid, is_child), err);
	}

	struct tracee *tracee = tracees_add(&tracer->tracees, id);
	struct traced_process *process = tracee->process;
	tracee->is_alone = is_alone;
	tracee->options = options;
	process->obstacles = obstacles;
	process->is_before_exec = is_child;
	if (process->thread_count == 1 && !may_read_memory(id.tid)) {
		struct ptrace_denial denial = ptrace_denial_here(errno, id.tid, is_child);

		denial.tracer_pid = 0;
		return ptrace_denial_explain(denial, err);
	}
	if (is_child)
		return 1;
	sample_timing_read_stat(&tracee->timing);
	follow_comm(tracer, tracee);
	layout_refresh(&process->layout, follow_reader(tracer, tracee));
	report_obstacles(tracer, obstacles, tracee->comm);
	/* Its calls can be watched only from a stop on. */
	if (obstacles.has_leak_checker)
		tracee->is_interrupted = ptrace(PTRACE_INTERRUPT, id.tid, 0, 0) == 0;
	return 1;
}

/* Its privileges were granted before we came. */
static struct obstacles obstacles_of_running(uint32_t pid)
{
	struct obstacles found = obstacles_of_process(pid);

	found.is_setuid = found.is_setgid = found.has_capabilities = false;
	return found;
}

/* A thread that we hold brings its new ones along, so the list is whole once it has no other. */
static int seize_process(struct tracer *tracer, uint32_t pid, struct error *err)
{
	struct obstacles obstacles = obstacles_of_running(pid);
	id_list tids = { 0 };
	int status = 1;

	while (status > 0) {
		status = 0;
		tids.count = 0;
		procfs_list_threads(pid, &tids);
		for (size_t i = 0; i < tids.count && status >= 0; i++)
			status |= seize(tracer, (struct thread_id){ pid, tids.items[i] }, false,
					obstacles, err);
	}
	vec_deinit(&tids);
	return status;
}

/* One that a debugger holds, say, must not keep the others from being sampled. */
static void seize_descendant(struct tracer *tracer, uint32_t pid)
{
	struct error err;

	if (seize_process(tracer, pid, &err) == 0)
		return;

	char *line = xasprintf("leaving out the child %" PRIu32 ": %s", pid, err.text);
	channel_put_text(&tracer->channel, MESSAGE_NOTE, line);
	free(line);
}

/* Those that were born after the target was listed, and before their parents were seized. */
static void seize_new_children(struct tracer *tracer)
{
	id_list pids = { 0 };

	descendants_list(&tracer->target->pids, (uint32_t)getppid(), &pids);
	vec_foreach (pid, &pids)
		seize_descendant(tracer, *pid);
	vec_deinit(&pids);
}

int follow_target(struct tracer *tracer, uint32_t child_pid, struct error *err)
{
	const struct target *target = tracer->target;

	if (target->kind == TARGET_CHILD)
		return seize(tracer, (struct thread_id){ child_pid, child_pid }, false,
			     (struct obstacles){ 0 }, err);
	vec_foreach (pid, &target->pids) {
		if (!target_was_named(target, pid))
			seize_descendant(tracer, *pid);
		else if (seize_process(tracer, *pid, err) < 0)
			return -1;
	}
	if (target->pids.count && !tracer->settings->no_children)
		seize_new_children(tracer);
	vec_foreach (id, &target->tids) {
		if (seize(tracer, *id, true, obstacles_of_running(id->pid), err) < 0)
			return -1;
	}
	return 0;
}
