#include "record/live/commands.h"

#include <inttypes.h>

#include "lib/base/intmap.h"
#include "lib/cli/command_label.h"
#include "record/os/procfs.h"

/* The kernel reports an exec before it has set up the arguments. */
#define READS_MAX 4

struct process_command {
	uint32_t comm; /* the kernel's name for it */
	uint32_t label;
	uint32_t reads_left; /* 0 once the label is final */
};

struct commands {
	struct event_sink sink;
	struct command_labels labels;
	struct strtab names;
	/* A pid keeps its slot, so there are at most as many as the kernel has ids. */
	VEC(struct process_command) processes;
	struct intmap index_of_pid;
};

static struct process_command *find(const struct commands *self, uint32_t pid)
{
	uint32_t index = intmap_get(&self->index_of_pid, pid);

	return index == INTMAP_NONE ? NULL : &self->processes.items[index];
}

static struct process_command *put(struct commands *self, uint32_t pid,
				   struct process_command process)
{
	if (!find(self, pid)) {
		intmap_put(&self->index_of_pid, pid, (uint32_t)self->processes.count);
		vec_push(&self->processes, process);
	}
	*find(self, pid) = process;
	return find(self, pid);
}

/* Returns whether the process has a new label. */
static bool read_label(struct commands *self, struct process_command *process, uint32_t pid,
		       uint32_t tid)
{
	char *cwd = xasprintf("/proc/%" PRIu32 "/cwd", tid);
	char *root = xasprintf("/proc/%" PRIu32 "/root", tid);
	struct buf argv = procfs_read("/proc/%" PRIu32 "/cmdline", tid);
	struct buf label = { 0 };
	struct task_stat stat;

	if (argv.len)
		command_label_add(&self->labels, &label, buf_str(&argv), cwd, root);

	/* Read last: a process that has ended or called exec again has led to wrong answers. */
	bool is_good = label.len && procfs_task_stat(pid, tid, &stat) && stat.state != 'Z' &&
		       str_equal(str_from(stat.comm), strtab_get(&self->names, process->comm));
	if (is_good)
		process->label = strtab_intern(&self->names, buf_str(&label));
	process->reads_left = is_good ? 0 : process->reads_left - 1;
	buf_deinit(&label);
	buf_deinit(&argv);
	free(root);
	free(cwd);
	return is_good;
}

static void send_label(const struct commands *self, const struct process_command *process,
		       struct event event, bool is_exec)
{
	event.kind = EVENT_COMM;
	event.comm.name = strtab_get(&self->names, process->label);
	event.comm.is_exec = is_exec;
	self->sink.handle(self->sink.context, &event);
}

static void on_comm(struct commands *self, const struct event *event)
{
	struct process_command *process = find(self, event->pid);

	if (!process || event->comm.is_exec || process->reads_left) {
		uint32_t comm = strtab_intern(&self->names, event->comm.name);

		process = put(self, event->pid, (struct process_command){ comm, comm, READS_MAX });
		read_label(self, process, event->pid, event->tid);
	}
	send_label(self, process, *event, event->comm.is_exec);
}

static void on_fork(struct commands *self, const struct event *event)
{
	const struct process_command *parent = find(self, event->parent.pid);

	if (parent && event->pid != event->parent.pid && !event->parent.shares_nothing)
		put(self, event->pid, *parent);
}

static void handle(void *context, const struct event *event)
{
	struct commands *self = context;
	struct process_command *process = find(self, event->pid);

	if (event->kind == EVENT_COMM) {
		on_comm(self, event);
		return;
	}
	if (event->kind == EVENT_FORK)
		on_fork(self, event);
	else if ((event->kind == EVENT_SAMPLE || event->kind == EVENT_MAP) && process &&
		 process->reads_left && read_label(self, process, event->pid, event->tid))
		send_label(self, process, *event, false);
	self->sink.handle(self->sink.context, event);
}

static const struct event_type *add_type(void *context, struct event_type type)
{
	const struct event_sink *sink = &((struct commands *)context)->sink;

	return sink->add_type(sink->context, type);
}

struct commands *commands_create(struct event_sink *sink)
{
	struct commands *self = xcalloc(1, sizeof(*self));

	self->sink = *sink;
	*sink = (struct event_sink){ self, add_type, handle };
	return self;
}

void commands_destroy(struct commands *self)
{
	if (!self)
		return;
	command_labels_deinit(&self->labels);
	strtab_deinit(&self->names);
	vec_deinit(&self->processes);
	intmap_deinit(&self->index_of_pid);
	free(self);
}
