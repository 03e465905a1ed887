/*
 * Walks a thread's Python frames. Every name is read anew in every sample, since code objects are
 * freed and their addresses used again.
 */
#include <sys/param.h>

#include "lib/base/utf8.h"
#include "record/inspectors/python/reader.h"
#include "record/model/calls.h"
#include "record/model/depth.h"

#define NAME_CHARS_MAX 1024
/* From this on, a frame's owner is the evaluation loop, which has it on the C stack. */
#define OWNED_BY_LOOP 3
#define REFERENCE_TAGS UINT64_C(3)

/* In a string's state, from its kind on. */
#define KIND_MASK 7
#define IS_COMPACT 8
#define IS_ASCII 16

static bool add_string(struct remote_memory *memory, const struct python_offsets *offsets,
		       uint64_t string, struct buf *text)
{
	uint32_t state =
		remote_u32(memory, string + offsets->string_state) >> offsets->string_kind_shift;
	uint64_t count = remote_u64(memory, string + offsets->string_length);
	uint64_t addr = string + offsets->string_data;
	size_t width = state & KIND_MASK;
	union {
		uint8_t narrow[NAME_CHARS_MAX];
		uint16_t middle[NAME_CHARS_MAX];
		uint32_t wide[NAME_CHARS_MAX];
	} chars;

	if ((width != 1 && width != 2 && width != 4) || count > UINT32_MAX)
		return false;
	if (!(state & IS_COMPACT))
		addr = remote_u64(memory, addr);
	else if (state & IS_ASCII)
		addr = string + offsets->string_ascii_data;
	count = MIN(count, NAME_CHARS_MAX);
	remote_read(memory, addr, &chars, count * width);
	for (size_t i = 0; i < count; i++) {
		uint32_t c = width == 1   ? chars.narrow[i]
			     : width == 2 ? chars.middle[i]
					  : chars.wide[i];

		/* These surrogates stand for the bytes of a file's name that are not UTF-8. */
		if ((c >= ' ' && c < 0x80) || (c >= 0xdc80 && c <= 0xdcff))
			buf_add_char(text, (char)c);
		else
			utf8_add_char(text, c < ' ' ? ' ' : c);
	}
	return true;
}

/* By its type's name, as a program can have its own copy of the type's symbol. */
static bool is_code(struct remote_memory *memory, const struct python_offsets *offsets,
		    uint64_t object)
{
	uint64_t type = remote_u64(memory, object + offsets->object_type);
	char name[sizeof("code")];

	remote_read(memory, remote_u64(memory, type + offsets->type_name), name, sizeof(name));
	return memcmp(name, "code", sizeof(name)) == 0;
}

static bool add_function(struct python_reader *reader, const struct python_offsets *offsets,
			 uint64_t frame, struct buf *calls)
{
	struct remote_memory *memory = &reader->memory;
	struct buf *text = &reader->text;
	uint64_t code = remote_u64(memory, frame + offsets->frame_code) & ~REFERENCE_TAGS;
	uint64_t name = remote_u64(memory, code + offsets->code_name);
	uint64_t file = remote_u64(memory, code + offsets->code_file);
	struct call_header header = { .kind = CALL_FUNCTION };

	text->len = 0;
	buf_add(text, STR("py::"));
	if (!is_code(memory, offsets, code) || !add_string(memory, offsets, name, text))
		return false;
	/* From 3.13, the frame that checks what __init__ returns. Python's tracebacks hide it too.
	 */
	if (name == file && str_equal(buf_str(text), STR("py::__init__")))
		return true;
	buf_add_char(text, ':');
	header.file_offset = (uint32_t)text->len;
	if (!add_string(memory, offsets, file, text))
		return false;
	if (reader->with_lines)
		header.line = python_read_line(memory, offsets, frame, code);
	if (!memory->failed)
		calls_add(calls, header, buf_str(text));
	return !memory->failed;
}

static bool is_loops_own(struct remote_memory *memory, const struct python_offsets *offsets,
			 uint64_t frame)
{
	return offsets->frame_owner &&
	       remote_u8(memory, frame + offsets->frame_owner) >= OWNED_BY_LOOP;
}

/* Whether it is the outermost frame of one call of the evaluation loop. */
static bool is_entry(struct remote_memory *memory, const struct python_offsets *offsets,
		     uint64_t frame)
{
	if (offsets->frame_is_entry)
		return remote_u8(memory, frame + offsets->frame_is_entry);
	return !offsets->frame_owner || is_loops_own(memory, offsets, frame);
}

struct position {
	uint64_t frame, cframe;
};

static struct position position_of(struct remote_memory *memory,
				   const struct python_offsets *offsets, uint64_t cframe)
{
	return (struct position){ remote_u64(memory, cframe + offsets->cframe_frame), cframe };
}

/*
 * The evaluation loop makes its cframe known before it has filled it in. It has done so once its
 * frames lead to those of the cframe before it.
 */
static struct position innermost(struct remote_memory *memory, const struct python_offsets *offsets,
				 uint64_t state)
{
	uint64_t current = remote_u64(memory, state + offsets->thread_frame);

	if (!offsets->cframe_previous)
		return (struct position){ current, 0 };

	struct position inner = position_of(memory, offsets, current);
	uint64_t previous = remote_u64(memory, current + offsets->cframe_previous);
	if (!previous)
		return inner;

	struct position outer = position_of(memory, offsets, previous);
	uint64_t frame = inner.frame;
	for (size_t depth = 0; frame && frame != outer.frame && depth < FRAMES_MAX; depth++) {
		bool is_last = is_entry(memory, offsets, frame);

		frame = remote_u64(memory, frame + offsets->frame_previous);
		if (is_last && frame == outer.frame)
			return inner;
		if (is_last)
			break;
	}
	return outer;
}

/* Before 3.11. A frame that runs keeps the top of its stack in the loop's variables. */
static bool is_suspended(struct remote_memory *memory, const struct python_offsets *offsets,
			 uint64_t frame)
{
	uint64_t top = frame + offsets->frame_stack_top;

	return remote_u64(memory, frame + offsets->frame_generator) &&
	       (offsets->minor == 9 ? remote_u64(memory, top) != 0
				    : remote_u32(memory, top) != UINT32_MAX);
}

/*
 * A generator that throw() goes through is among the callers, but no loop runs it. In 3.11 it is
 * still marked as the entry that it once was.
 */
static bool ends_loop(struct remote_memory *memory, const struct python_offsets *offsets,
		      struct position at, bool is_caller)
{
	if (offsets->frame_generator)
		return !is_caller || !is_suspended(memory, offsets, at.frame);
	if (!offsets->frame_is_entry)
		return is_entry(memory, offsets, at.frame);

	uint64_t outer = remote_u64(memory, at.cframe + offsets->cframe_previous);
	return remote_u64(memory, at.frame + offsets->frame_previous) ==
	       position_of(memory, offsets, outer).frame;
}

/* From 3.15, a thread's frames end with one that is in its state, and belongs to no loop. */
static bool is_base(struct remote_memory *memory, const struct python_offsets *offsets,
		    uint64_t frame)
{
	return offsets->minor >= 15 && is_loops_own(memory, offsets, frame) &&
	       !remote_u64(memory, frame + offsets->frame_previous);
}

bool python_has_frames(struct remote_memory *memory, const struct python_offsets *offsets,
		       uint64_t state)
{
	uint64_t frame = remote_u64(memory, state + offsets->thread_frame);

	if (offsets->cframe_previous)
		frame = position_of(memory, offsets, frame).frame;
	/* From 3.15, an idle thread has one frame. */
	return frame && (!is_loops_own(memory, offsets, frame) ||
			 remote_u64(memory, frame + offsets->frame_previous));
}

bool python_read_frames(struct python_reader *reader, const struct python_offsets *offsets,
			uint64_t state, struct buf *calls)
{
	struct remote_memory *memory = &reader->memory;
	struct position at = innermost(memory, offsets, state);
	uint64_t marked = 0;
	bool awaits_entry = false;

	memory->failed = false;
	for (size_t depth = 1; at.frame; depth++) {
		if (!awaits_entry && is_base(memory, offsets, at.frame))
			break;

		bool is_own = is_loops_own(memory, offsets, at.frame);

		if (at.frame == marked || depth > FRAMES_MAX || memory->failed ||
		    (!is_own && !add_function(reader, offsets, at.frame, calls)))
			return false;
		/* Brent's way to find a cycle. */
		if (!(depth & (depth - 1)))
			marked = at.frame;
		awaits_entry = !ends_loop(memory, offsets, at, depth > 1);
		if (!awaits_entry) {
			calls_add(calls,
				  (struct call_header){ is_own ? at.frame : at.cframe,
							.kind = CALL_LOOP },
				  STR(""));
			if (at.cframe && !is_own)
				at.cframe =
					remote_u64(memory, at.cframe + offsets->cframe_previous);
		}
		at.frame = remote_u64(memory, at.frame + offsets->frame_previous);
	}
	return !awaits_entry && !memory->failed;
}
