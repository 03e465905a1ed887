/* Which fields perf was asked to print. The text does not say, but its first lines show. */
#pragma once

#include "lib/perf_script/header.h"

/* A survey looks at this much, so that the sizes of reads cannot change its result. */
#define SURVEY_SIZE STEP_SIZE(64 << 10)

enum layout_shape {
	/* Headers have a time, an event or a CPU, and so need no guess. */
	SHAPE_ANCHORED,
	/* They have none. Each is followed by a call chain. */
	SHAPE_BARE_CHAINS,
	/* They have none, and each line is a sample. */
	SHAPE_BARE_LINES,
	/* Nothing but call chains, with blank lines between them. */
	SHAPE_NO_HEADERS,
	/* Nothing but frames that have lost perf's indentation. Each is a sample. */
	SHAPE_LONE_FRAMES,
};

struct layout {
	enum layout_shape shape;
	unsigned fields; /* of enum sample_field */
	bool has_modules;
	bool has_tails;    /* bare lines go on after their fields */
	bool has_tabs;     /* before the frames of chains that have no headers */
	bool lost_padding; /* there are frames, and none is in perf's columns */
	const char *doubt; /* for a warning, if the text can be read in another way too; or NULL */
};

struct layout layout_survey(struct str lines);

/* The first line that is not blank, without its trailing blanks; or nothing. */
struct str next_filled_line(struct str lines);

/* As much of them as is sure to be at hand, whatever the sizes of the reads. */
static inline struct str lines_below_title(struct str lines)
{
	return str_take(lines, lines.len < SURVEY_SIZE / 2 ? lines.len : SURVEY_SIZE / 2);
}

bool has_line_starting(struct str lines, struct str word);

/*
 * Whether what passes for the first header is a title such as "The profile:". It has no time and no
 * frames, and the lines below it have neither its comm nor its event.
 */
bool is_title_with_colon(const struct header *header, struct str lines, bool may_have_chain);
