/* Where a 64-bit CPython keeps the fields that prec reads. */
#pragma once

#include "lib/base/str.h"

/* A field that a version lacks is 0, unless its minor version decides whether it is read. */
struct python_offsets {
	uint32_t minor;
	uint32_t runtime_interpreters, runtime_gil;
	uint32_t interpreter_next, interpreter_threads, interpreter_gil;
	uint32_t thread_next, thread_interpreter, thread_frame, thread_pthread, thread_native_id;
	/* In 3.11 and 3.12, thread_frame leads to one of these, on the C stack. */
	uint32_t cframe_frame, cframe_previous;
	uint32_t frame_previous, frame_code, frame_instruction, frame_owner, frame_is_entry;
	uint32_t frame_generator, frame_stack_top; /* before 3.11 */
	uint32_t code_file, code_name, code_first_line, code_lines, code_instructions;
	/* Without a GIL, each thread has its own copy of the instructions. */
	uint32_t frame_copy_index, code_copies;
	uint32_t object_type, type_name, bytes_size, bytes_data;
	uint32_t string_length, string_state, string_kind_shift, string_ascii_data, string_data;
};

#define PYTHON_OLDEST_MINOR 9
#define PYTHON_FIRST_PUBLISHING_MINOR 13
/* How many words at the start of _PyRuntime may be published offsets. */
#define PYTHON_PUBLISHED_WORDS 256

/* For a version from the oldest up to the last that publishes none. */
struct python_offsets python_offsets_of(uint32_t minor);

/* From _Py_DebugOffsets. False if the words are not that, or lack a field. */
bool python_offsets_read(const uint64_t words[PYTHON_PUBLISHED_WORDS], struct python_offsets *ret);
