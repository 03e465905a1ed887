/*
 * What --raw adds to perf.data, as docs/internals/file-formats.md describes it. Later releases
 * read these files, so nothing here may change its number, its name or its meaning.
 *
 * perf stops at a type of record that it does not know. So a note poses as the obsolete
 * PERF_RECORD_HEADER_EVENT_TYPE, which every version passes over.
 */
#pragma once

#include "record/model/outcome.h"
#include "record/model/settings.h"

#define NOTE_MAGIC "pflame\0"
/* Raised only for a change that older readers would misread. */
#define NOTES_VERSION 1
#define NOTE_LEN_MAX 65000

enum note_kind {
	NOTE_ORIGIN = 1,      /* the version, and facts; the first record */
	NOTE_OUTCOME = 2,     /* facts; the last record */
	NOTE_VDSO = 3,        /* the next part of its image */
	NOTE_SAMPLE = 4,      /* what the next sample's record has no place for */
	NOTE_STACK = 5,       /* more of the next sample's stack */
	NOTE_OTHER_STACK = 6, /* the next part of the next sample's other stack */
	NOTE_EVENT = 7,       /* what an event's attributes have no place for */
	NOTE_OTHER_VDSO = 8,  /* the next part of the image of the other word size */
	NOTE_USER_CHAIN = 9,  /* the end of the next sample's chain, if its stack is copied too */
	NOTE_FEATURE = 10,    /* a section of the header, which a file has at its end */
};

/* A sample at one of these addresses stands for a marker: they are the values of enum time_gap. */
_Static_assert(GAP_UNSAMPLED == 1 && GAP_SYSTEM == 2, "files hold these numbers");

#define NOTE_SAMPLE_IS_WHOLE 1
#define NOTE_EVENT_IS_OFF_CPU 1

/* Facts are "name=value", each ended by a NUL. Readers pass over names that they do not know. */
void notes_format_origin(const struct origin *origin, struct buf *facts);
void notes_format_outcome(const struct outcome *outcome, const struct origin *origin,
			  struct buf *facts);

/* Returns the version. Strings point into the facts, which must end in a NUL. */
uint64_t notes_parse_origin(struct str facts, bool keeps_full_command, struct origin *origin);
void notes_parse_outcome(struct str facts, struct outcome *outcome, struct origin *origin);

/* The window of a sample that has no NOTE_SAMPLE. Spare room means that the copy stopped early. */
static inline uint64_t notes_implied_window(uint64_t room, uint64_t copied, uint64_t event_window)
{
	return room > copied && event_window > room ? event_window : room;
}
