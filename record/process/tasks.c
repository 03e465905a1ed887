#include "record/process/tasks.h"

#include <errno.h>
#include <signal.h>

/* The process goes with its last thread. */
static void destroy_thread(struct tasks *tasks, struct thread *thread)
{
	struct process *process = thread->process;

	free(thread);
	if (--process->thread_count)
		return;
	id_table_remove(&tasks->processes, process->pid);
	address_space_deinit(&process->space);
	if (tasks->on_process_end)
		tasks->on_process_end(tasks->context, process->pid);
	free(process);
}

void tasks_deinit(struct tasks *tasks)
{
	vec_foreach (slot, &tasks->threads.slots) {
		if (*slot)
			destroy_thread(tasks, *slot);
	}
	id_table_deinit(&tasks->threads);
	id_table_deinit(&tasks->processes);
	strtab_deinit(&tasks->comms);
}

static void forget_thread(struct tasks *tasks, uint32_t tid)
{
	struct thread *thread = id_table_get(&tasks->threads, tid);

	if (thread) {
		if (tid == thread->process->pid)
			thread->process->first_comm = thread->comm;
		id_table_remove(&tasks->threads, tid);
		destroy_thread(tasks, thread);
	}
}

struct thread *tasks_thread(struct tasks *tasks, uint32_t pid, uint32_t tid)
{
	struct thread *thread = id_table_get(&tasks->threads, tid);

	if (thread && thread->process->pid == pid)
		return thread;
	/* If its id is in use, a thread's exit went unseen. */
	forget_thread(tasks, tid);

	struct process *process = id_table_get(&tasks->processes, pid);
	if (!process) {
		process = xcalloc(1, sizeof(*process));
		process->pid = pid;
		id_table_add(&tasks->processes, pid, process);
	}
	process->thread_count++;
	thread = xcalloc(1, sizeof(*thread));
	thread->process = process;
	thread->comm = tid == pid ? process->first_comm : NULL;
	id_table_add(&tasks->threads, tid, thread);
	return thread;
}

struct process *tasks_find_process(const struct tasks *tasks, uint32_t pid)
{
	return id_table_get(&tasks->processes, pid);
}

const char *tasks_keep_comm(struct tasks *tasks, struct str comm)
{
	return strtab_get(&tasks->comms, strtab_intern(&tasks->comms, comm)).ptr;
}

static void on_fork(struct tasks *tasks, const struct event *event)
{
	struct thread *child = tasks_thread(tasks, event->pid, event->tid);
	const struct thread *parent = id_table_get(&tasks->threads, event->parent.tid);
	const struct process *parent_process = id_table_get(&tasks->processes, event->parent.pid);

	child->has_exited = false;
	if (parent && !(event->parent.shares_nothing && child->comm))
		child->comm = parent->comm;
	if (parent_process && parent_process != child->process && !event->parent.shares_nothing)
		address_space_copy(&child->process->space, &parent_process->space);
}

static void end_other_threads(struct tasks *tasks, const struct thread *survivor)
{
	vec_foreach (slot, &tasks->threads.slots) {
		struct thread *thread = *slot;

		if (thread && thread != survivor && thread->process == survivor->process)
			thread->has_exited = true;
	}
}

static void on_comm(struct tasks *tasks, const struct event *event)
{
	struct thread *thread = tasks_thread(tasks, event->pid, event->tid);

	thread->comm = tasks_keep_comm(tasks, event->comm.name);
	if (event->comm.is_exec) {
		/* A thread that calls exec takes the place, and the id, of its process's first. */
		thread->has_exited = false;
		if (thread->process->thread_count > 1)
			end_other_threads(tasks, thread);
		thread->process->space.mappings.count = 0;
		thread->process->in_exec = true;
	}
}

static void on_exit_of_thread(struct tasks *tasks, uint32_t tid)
{
	uint32_t *oldest = &tasks->exited[tasks->exit_count++ % EXITED_THREADS_KEPT];
	struct thread *thread = id_table_get(&tasks->threads, *oldest);

	if (thread && thread->has_exited)
		forget_thread(tasks, *oldest);
	*oldest = tid;
	thread = id_table_get(&tasks->threads, tid);
	if (thread)
		thread->has_exited = true;
}

void tasks_update(struct tasks *tasks, const struct event *event)
{
	if (event->kind == EVENT_FORK)
		on_fork(tasks, event);
	else if (event->kind == EVENT_COMM)
		on_comm(tasks, event);
	else if (event->kind == EVENT_EXIT)
		on_exit_of_thread(tasks, event->tid);
}

void tasks_unmap_ended(struct tasks *tasks)
{
	tasks->sweep++;
	for (size_t i = 0; i < EXITED_THREADS_KEPT; i++) {
		const struct thread *thread = id_table_get(&tasks->threads, tasks->exited[i]);
		struct process *process = thread && thread->has_exited ? thread->process : NULL;

		if (!process || !process->space.mappings.count ||
		    kill((pid_t)process->pid, 0) == 0 || errno != ESRCH)
			continue;
		/* Samples from its last moments may still be in the rings. */
		if (!process->ended_sweep)
			process->ended_sweep = tasks->sweep;
		if (process->ended_sweep == tasks->sweep)
			continue;
		process->ended_sweep = 0;
		process->space.mappings.count = 0;
		if (tasks->on_process_end)
			tasks->on_process_end(tasks->context, process->pid);
	}
}

size_t tasks_running_processes(const struct tasks *tasks)
{
	struct intmap running = { 0 };

	vec_foreach (slot, &tasks->threads.slots) {
		const struct thread *thread = *slot;

		if (thread && !thread->has_exited)
			intmap_put(&running, thread->process->pid, 0);
	}

	size_t count = running.count;
	intmap_deinit(&running);
	return count;
}
