/*
 * Builds samples from lines of perf's text whose kind is known, and reads plain lines: those whose
 * kind does not depend on the lines around them. Nearly all lines are plain.
 */
#pragma once

#include "lib/fold/perf_frames.h"
#include "lib/fold/sink.h"
#include "lib/perf_script/header.h"
#include "lib/perf_script/inliner.h"
#include "lib/perf_script/line_cache.h"
#include "lib/perf_script/scan.h"

#define CHAINS_AT_ONCE 16

struct chain {
	struct str text;
	bool in_jvm;
	struct fingerprint print;
};

struct reader {
	struct sink *sink;
	struct inliner *inliner; /* NULL without --inline */
	/* What a plain header has, with a tid, a time and an event; 0 if no header is plain. */
	unsigned plain_fields;
	bool expect_modules;

	/* Of the current sample. */
	bool in_jvm;
	bool has_chain; /* until then, sink->frames holds at most the frame in the header's tail */

	/* Private. */
	const struct scanner *scanner;
	struct line_cache cache;
	struct strtab *kept_lines;
	bool needs_addresses; /* a frame's name may depend on its address */
	struct header_memo memo;
	frame_list named;
	VEC(struct line_shape) shapes;
	VEC(struct line_key) keys;
	struct {
		struct str text;                /* empty if there is none, or it has moved */
		VEC(struct chain_frame) frames; /* outermost first */
		bool in_jvm;
	} last_chain;
	const char *mixed_end; /* of indented lines that are known not to be all frames */
};

void reader_init(struct reader *reader, struct sink *sink);
void reader_deinit(struct reader *reader);

/* Before any line: makes each frame's site the id of its line in that table. */
static inline void reader_keep_lines(struct reader *reader, struct strtab *lines)
{
	reader->kept_lines = lines;
	reader->needs_addresses = true;
}

/* The line has no newline and no trailing blanks. */
bool reader_parse_plain_header(struct reader *reader, struct str line, struct header *header);

/* Starts the frames of a new sample. below is the lines after its header. */
void reader_start_frames(struct reader *reader, const struct header *header, struct str below);

/* whole is the line as it stands in the input, with its newline; text has no trailing blanks. */
void reader_add_frame(struct reader *reader, struct str text, struct str whole);

/* For the frame that was added last. */
void reader_add_source(struct reader *reader, const struct source_line *source, struct str whole);

/*
 * Takes frames and source lines off *lines, for as long as they are plain or were met before, or
 * until there are too many frames. Returns how many lines it took.
 */
size_t reader_take_chain(struct reader *reader, struct str *lines);

/* Its first step: the lines that start with a tab, if they may be a sample's whole chain. */
struct str reader_find_chain(const struct reader *reader, struct str lines);

/*
 * The second: makes the chain, which lines starts with, the sample's frames. Returns its number of
 * lines, or 0 if one is no frame.
 */
size_t reader_add_chain(struct reader *reader, struct str chain, struct str lines);

/* For up to CHAINS_AT_ONCE. Chains that a reader gives the same print have the same frames. */
void reader_fingerprint(struct reader *reader, struct chain *chains, size_t count);

/* Call this when the text of the lines has moved. */
static inline void reader_drop_lines(struct reader *reader)
{
	reader->last_chain.text.len = 0;
	reader->mixed_end = NULL;
}

/* The first of some whole lines, without its newline and trailing blanks; moves *lines past it. */
static inline struct str take_line(struct str *lines)
{
	return str_trim_right(str_split(lines, '\n'));
}
