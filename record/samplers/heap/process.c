#include "record/samplers/heap/process.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "lib/base/clock.h"
#include "record/os/procfs.h"
#include "record/samplers/heap/program.h"

struct heap_process *heap_process_create(struct heap_recording *recording, uint32_t pid)
{
	struct heap_process *process = xcalloc(1, sizeof(*process));

	process->pid = pid;
	process->recording = recording;
	process->stacks = (struct heap_stacks){ .session = recording->session,
						.rules = recording->rules,
						.pid = pid };
	return process;
}

void heap_process_destroy(struct heap_process *process)
{
	account_deinit(&process->account);
	heap_stacks_deinit(&process->stacks);
	buf_deinit(&process->parts);
	free(process);
}

static void write_total(void *context, struct heap_total total)
{
	struct heap_process *process = context;
	const struct heap_recording *recording = process->recording;

	heap_stacks_write(&process->stacks, total.stack,
			  (struct queued_sample){
				  .type = recording->types[total.measure],
				  .time_ns = recording->origin->start_ns + total.time_ns,
				  .period = total.weight,
			  });
}

void heap_process_flush(struct heap_process *process)
{
	account_take_allocated(&process->account, write_total, process);
}

/* Threads read the clock before they take turns, and a program may have a false clock. */
static void advance_time(struct heap_process *process, uint64_t time_ns)
{
	const struct heap_recording *recording = process->recording;
	uint64_t start_ns = recording->origin->start_ns;

	time_ns = MIN(time_ns, recording->now_ns);
	if (time_ns > start_ns + process->account.now_ns)
		process->account.now_ns = time_ns - start_ns;
}

void heap_process_finish(struct heap_process *process, uint64_t time_ns)
{
	struct heap_recording *recording = process->recording;

	if (!process->has_left)
		advance_time(process, time_ns);
	heap_process_flush(process);
	account_take_in_use(&process->account, write_total, process);
	heap_report_add(&recording->report, &process->account, process->peak_resident);
	session_handle(recording->session, &(struct event){ .kind = EVENT_EXIT,
							    .pid = process->pid,
							    .tid = process->pid,
							    .time_ns = time_ns });
}

void heap_process_note_exec(struct heap_process *process)
{
	heap_process_flush(process);
	account_free_all(&process->account);
}

bool heap_process_poll(struct heap_process *process)
{
	struct buf status = procfs_status(procfs_living_id(process->pid));
	uint64_t peak = procfs_status_number(buf_str(&status), "VmHWM") << 10;
	struct task_stat stat;

	buf_deinit(&status);
	if (!procfs_task_stat(process->pid, 0, &stat) || stat.start_ticks != process->start_ticks)
		return false;
	process->peak_resident = MAX(process->peak_resident, peak);
	return stat.state != 'Z' || stat.thread_count > 1;
}

static void check_program(const struct heap_process *process, const char *name)
{
	struct error *obstacle = &process->recording->report.obstacle;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/exe", process->pid);
	if (!obstacle->text[0])
		heap_program_check(path, name, obstacle);
}

static void start(struct heap_process *process, const struct heap_record *record)
{
	struct event event = { .pid = process->pid,
			       .tid = process->pid,
			       .time_ns = record->time_ns };
	const struct event_sink *sink = process->recording->sink;
	uint32_t parent = (uint32_t)record->addr;
	struct task_stat stat = { 0 };

	procfs_task_stat(process->pid, 0, &stat);
	if (parent) {
		event.kind = EVENT_FORK;
		event.parent.pid = event.parent.tid = parent;
	} else {
		event.kind = EVENT_COMM;
		event.comm.name = str_from(stat.comm);
		event.comm.is_exec = true;
		check_program(process, stat.comm);
	}
	process->has_left = false;
	sink->handle(sink->context, &event);
	if (process->recording->names_commands)
		process->stacks.comm = session_comm(process->recording->session, process->pid);
	heap_stacks_read_maps(&process->stacks, true);
	heap_process_poll(process);
}

static bool allocate(struct heap_process *process, const struct heap_record *record,
		     struct str payload)
{
	struct heap_allocation allocation;

	if (payload.len < sizeof(allocation))
		return false;
	memcpy(&allocation, payload.ptr, sizeof(allocation));

	struct str stack = str_skip(payload, sizeof(allocation));
	if (process->parts.len) {
		buf_add(&process->parts, stack);
		stack = buf_str(&process->parts);
		process->parts.len = 0;
	}
	/* The parts may start with those of a walk that failed. */
	if (allocation.stack_len > stack.len || allocation.size > INT64_MAX)
		return false;
	stack = str_skip(stack, stack.len - allocation.stack_len);
	if (record->time_ns < process->recording->origin->start_ns &&
	    process->recording->starts_late)
		return true;

	uint32_t number = heap_stacks_intern(&process->stacks, &allocation, stack, record->time_ns);
	if (number == UINT32_MAX)
		return false;
	account_allocate(&process->account, number, record->addr, allocation.size,
			 allocation.interval);
	return true;
}

bool heap_process_take(struct heap_process *process, const struct heap_record *record,
		       struct str payload)
{
	advance_time(process, record->time_ns);
	switch ((enum heap_record_kind)record->kind) {
	case HEAP_START:
		start(process, record);
		return true;
	case HEAP_MAPS:
		heap_stacks_read_maps(&process->stacks, false);
		return true;
	case HEAP_LEAVE:
		heap_process_poll(process);
		process->has_left = true;
		return true;
	case HEAP_STACK_PART:
		buf_add(&process->parts, payload);
		return process->parts.len <= 3 * HEAP_STACK_MAX;
	case HEAP_ALLOCATE:
		return allocate(process, record, payload);
	case HEAP_FREE:
		account_free(&process->account, record->addr);
		return true;
	case HEAP_RESIZE:
		account_resize(&process->account, record->addr);
		return true;
	case HEAP_RESIZE_FAILED:
		account_resize_failed(&process->account, record->addr);
		return true;
	}
	return false;
}
