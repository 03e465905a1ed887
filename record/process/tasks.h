/* The threads and processes that are alive at the time of the latest event. */
#pragma once

#include "record/process/address_space.h"
#include "record/process/id_table.h"

/* A thread can be sampled for a moment after its exit is reported, so this many are kept. */
#define EXITED_THREADS_KEPT 256

struct process {
	uint32_t pid;
	uint32_t thread_count;
	struct address_space space;
	const char *first_comm; /* of its first thread, if that was forgotten before the others */
	/* It has called exec, and its registers may still be the old program's. */
	bool in_exec;
	uint32_t ended_sweep;  /* when tasks_unmap_ended() found it gone, or 0 */
	uint64_t maps_read_ns; /* when its mappings were last read from /proc */
	uint64_t start_ns;     /* of its fork, or else of its first exec; 0 if neither was seen */
};

struct thread {
	const char *comm; /* NULL if unknown */
	bool has_exited;
	struct process *process;
};

/* Starts zeroed. */
struct tasks {
	/* If set, it is told of each process that is forgotten or unmapped. */
	void (*on_process_end)(void *context, uint32_t pid);
	void *context;

	struct id_table threads, processes;
	struct strtab comms;
	uint32_t exited[EXITED_THREADS_KEPT];
	size_t exit_count;
	uint32_t sweep;
};

void tasks_deinit(struct tasks *tasks);

/* Finds the thread, or adds it, and its process, with nothing known about them. */
struct thread *tasks_thread(struct tasks *tasks, uint32_t pid, uint32_t tid);

/* NULL if it is not known. */
struct process *tasks_find_process(const struct tasks *tasks, uint32_t pid);

/* A copy of a name that lasts as long as tasks. */
const char *tasks_keep_comm(struct tasks *tasks, struct str comm);

/* Takes in an EVENT_FORK, EVENT_COMM or EVENT_EXIT. */
void tasks_update(struct tasks *tasks, const struct event *event);

size_t tasks_running_processes(const struct tasks *tasks);

/*
 * For a live session, now and then: empties the address spaces of processes that were gone at the
 * last call too.
 */
void tasks_unmap_ended(struct tasks *tasks);
