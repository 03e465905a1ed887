/*
 * The line that opens a sample. perf prints any selection of these fields, always in this order:
 *
 *     comm pid/tid [cpu] misc tod time: period event: tail
 *
 * A comm may hold anything, and a lone number may be a tid, a period or the end of the comm. So
 * each reading of a line is weighed, and doubt is settled by the fields that other lines have.
 */
#pragma once

#include "lib/base/buf.h"
#include "lib/fold/sample.h"

/* A comm is right-aligned in this many columns when no call chain follows. */
#define COMM_COLUMNS 16
#define TID_COLUMNS 5

/* In place of the usual fields, when those are not known. */
#define NO_USUAL_FIELDS (1U << 31)

/* Fields that cannot be mistaken for words of a comm or a message. */
#define ANCHOR_FIELDS (SAMPLE_CPU | SAMPLE_TIME | SAMPLE_EVENT)
#define NUMBER_FIELDS (SAMPLE_TID | SAMPLE_CPU | SAMPLE_TIME | SAMPLE_PERIOD)

/* Fields that, all together, leave no doubt about a line. perf prints them by default. */
#define TELLING_FIELDS (SAMPLE_TID | SAMPLE_TIME | SAMPLE_EVENT)

struct header {
	struct sample sample;
	/* With its padding: a tracepoint's arguments, or the frame of a sample with no chain. */
	struct str tail;
};

/* Reads a line that has an anchor field. usual is the fields of neighbouring headers. */
bool header_parse(struct str line, unsigned usual, struct header *header);

/* Reads a line that has none. Almost any short line passes, so the caller must expect one. */
bool header_parse_bare(struct str line, unsigned usual, struct header *header);

/* pid, tid, cpu, seconds, their fraction, and period */
#define HEADER_NUMBERS_MAX 6
#define HEADER_COLUMNS_MAX 128

/* An earlier header, which spares weighing the next ones. Starts zeroed. */
struct header_memo {
	struct buf line;
	size_t lead_len; /* up to the end of its tid */
	size_t comm_offset, event_offset;
	struct sample sample;
	/* Where its numbers stand. None, if another line's may be in other columns. */
	struct digit_run {
		size_t start, end;
	} numbers[HEADER_NUMBERS_MAX];
	size_t number_count;
	char fixed[HEADER_COLUMNS_MAX]; /* 0xff in each column that is not a number's */
};

/* The header has the TELLING_FIELDS. */
void header_remember(struct header_memo *memo, struct str line, const struct header *header);

/* Reads a line that differs from the remembered one only in the digits of its numbers. */
bool header_parse_digits(struct str line, const struct header_memo *memo, struct header *header);

/* Reads a line that has the remembered thread and fields. */
bool header_parse_like(struct str line, const struct header_memo *memo, struct header *header);

/* An empty comm cannot be told from none, so this compares the other fields. */
static inline bool header_has_fields(const struct header *header, unsigned fields)
{
	return !((header->sample.fields ^ fields) & ~SAMPLE_COMM);
}

bool header_has_padded_comm(struct str line);

/* "sched:sched_switch", as against an event with modifiers, "cycles:ppp". */
bool event_is_tracepoint(struct str event);

/* Other records, and -F metric, repeat the start of a header on lines of their own. */
bool event_is_pseudo(struct str event);
