/* Reads what prec --raw adds to perf.data; see record/raw/notes.h. */
#pragma once

#include "lib/base/cursor.h"
#include "record/import/perf/perf_info.h"
#include "record/import/source.h"

/* Starts zeroed, but for the first three. */
struct perf_notes {
	struct saved_input *input;
	const struct data_file *file;
	struct perf_info *info;
	bool is_own;   /* prec wrote the file, so its records are in order */
	bool is_whole; /* and its last note was there */

	/* Private. */
	struct buf vdso, other_vdso;
	/* For the next sample. */
	bool has_details;
	uint64_t known_registers, window, flags, other_stack_addr;
	struct buf stack_rest, stack, other_stack, user_chain, chain;
};

void perf_notes_deinit(struct perf_notes *notes);

/* Takes in the body of a RECORD_EVENT_TYPE, which need not be a note. */
int perf_notes_add(struct perf_notes *notes, struct cursor body, struct error *err);

/* Gives a sample what its record had no place for. Its stack lasts until the next call. */
void perf_notes_complete(struct perf_notes *notes, struct sample_event *sample,
			 uint64_t event_window);
