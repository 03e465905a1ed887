/* The doctor's report: a line for each finding, and under it the fix. */
#pragma once

#include "lib/io/terminal.h"

enum verdict {
	VERDICT_FINE,
	VERDICT_NOTE,    /* something is not to be had, and a plain profile does not need it */
	VERDICT_LIMITED, /* a plain profile would have gaps */
	VERDICT_FAILS,
};

struct findings {
	struct terminal terminal;
	struct buf text;
};

#define FINDING_PRINTS(place) __attribute__((format(printf, place, (place) + 1)))

FINDING_PRINTS(2) void findings_heading(struct findings *findings, const char *format, ...);

FINDING_PRINTS(4)
void findings_add(struct findings *findings, enum verdict verdict, const char *topic,
		  const char *format, ...);

/* For the last finding. */
FINDING_PRINTS(2) void findings_fix(struct findings *findings, const char *format, ...);

/* Adds a message of the form "what is wrong; what to try" as a finding and its fix. */
void findings_add_message(struct findings *findings, enum verdict verdict, const char *topic,
			  const char *message);
