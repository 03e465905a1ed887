/* The parts of a frame's text in folded stacks, module`name_[k]:file:line, and marker frames. */
#pragma once

#include "lib/base/buf.h"

/* Frames that do not come from the program. */
#define MARKER_TRUNCATED "[truncated]"
#define MARKER_ESTIMATED "[estimated]"
#define MARKER_OFF_CPU "[off-cpu]"
#define MARKER_OTHER "[other]"
#define MARKER_UNSAMPLED "[unsampled]"
#define MARKER_SYSTEM "[system]"

/* A frame, or a whole stack, of which nothing is known. */
#define UNKNOWN_NAME "[unknown]"

#define MARK_LEN (sizeof("_[k]") - 1)

/* Each is the letter between the brackets. */
enum frame_mark {
	MARK_NONE = 0,
	MARK_KERNEL = 'k',
	MARK_JIT = 'j',
	MARK_INLINED = 'i',
	MARK_WAKER = 'w',
	/* async-profiler's other tiers of Java code. Its MARK_JIT is the optimizing compiler. */
	MARK_INTERPRETED = '0',
	MARK_C1 = '1',
};

/* A part that is absent is empty. */
struct frame_parts {
	struct str module;
	struct str name;
	enum frame_mark mark;
	struct str file, line;
};

struct frame_parts frame_split(struct str text);

/* Adds the frame's text: the inverse of frame_split(). */
void frame_join(struct buf *buf, const struct frame_parts *parts);

/* Adds text that becomes part of a frame, with ':' for ';' and a space for a newline. */
void frame_add_text(struct buf *buf, struct str text);

/* The length of a tag such as "[abi:ne190107]", with which libc++ marks its version; or 0. */
size_t frame_version_tag_len(struct str text);

bool frame_is_marker(struct str text);

/* Whether it is a marker that stands in place of a whole stack, and so has a cost of its own. */
bool frame_is_time_gap(struct str text);

/* Adds "[libz.so.1]+0x3c40", for a function with no name that starts at that address in its file.
 */
void frame_add_unnamed_function(struct buf *buf, struct str module, uint64_t start);

/* The "[libz.so.1]" of such a name. Any other name is returned whole. */
struct str frame_without_function_start(struct str name);

static inline bool frame_is_unnamed_function(struct str name)
{
	return frame_without_function_start(name).len < name.len;
}

/* Whether a frame's name is in brackets, as that of a marker and of code with no name is. */
static inline bool frame_is_bracketed(struct str name)
{
	return str_starts_with(name, STR("[")) &&
	       str_ends_with(frame_without_function_start(name), STR("]"));
}
