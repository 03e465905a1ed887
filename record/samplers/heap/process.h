/* Follows one process through the records in its ring. */
#pragma once

#include "record/samplers/heap/report.h"
#include "record/samplers/heap/stacks.h"

/* What all the processes of a recording share. */
struct heap_recording {
	struct session *session;
	const struct event_sink *sink; /* which leads to it */
	bool names_commands;
	struct heap_rules *rules; /* or NULL */
	const struct event_type *types[MEASURE_COUNT];
	const struct origin *origin;
	bool starts_late; /* blocks from before the origin's start are left out */
	uint64_t now_ns;  /* no record that is being read is later */
	struct heap_report report;
};

struct heap_process {
	uint32_t pid;
	uint64_t start_ticks; /* tells it from a later process with that id */
	uint64_t peak_resident;
	bool has_left; /* it has told of its exit, so peak_resident is final */

	/* Private. */
	struct heap_recording *recording;
	struct heap_account account;
	struct heap_stacks stacks;
	struct buf parts;
};

struct heap_process *heap_process_create(struct heap_recording *recording, uint32_t pid);

/* Writes its last samples, and adds it to the report. */
void heap_process_finish(struct heap_process *process, uint64_t time_ns);
void heap_process_destroy(struct heap_process *process);

/* False if the record is damaged. */
bool heap_process_take(struct heap_process *process, const struct heap_record *record,
		       struct str payload);

/* Writes what it has allocated since the last call. */
void heap_process_flush(struct heap_process *process);

/* Its program has been replaced, and that freed every block. */
void heap_process_note_exec(struct heap_process *process);

static inline uint64_t heap_process_peak(const struct heap_process *process)
{
	return process->account.estimates[MEASURE_PEAK].total;
}

/* Updates peak_resident. False if the process has ended. */
bool heap_process_poll(struct heap_process *process);
