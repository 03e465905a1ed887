#include "record/inspectors/python/offsets.h"

#include "lib/base/mem.h"

#define WORD 8
#define COOKIE "xdebugpy"

#define COMMON                                                                         \
	.thread_next = 8, .thread_interpreter = 16, .object_type = 8, .type_name = 24, \
	.bytes_size = 16, .bytes_data = 32, .string_length = 16, .string_state = 32,   \
	.string_kind_shift = 2
#define BEFORE_3_11                                                                                \
	COMMON, .runtime_interpreters = 32, .runtime_gil = 352, .interpreter_threads = 8,          \
		.thread_frame = 24, .thread_pthread = 176, .frame_previous = 24, .frame_code = 32, \
		.code_file = 104, .code_name = 112, .code_first_line = 40, .code_lines = 120,      \
		.string_ascii_data = 48, .string_data = 72
#define FROM_3_11                                                                        \
	COMMON, .runtime_interpreters = 40, .thread_frame = 56, .frame_instruction = 56, \
		.code_file = 112, .code_name = 128, .code_lines = 136

/* tests/programs/python_offsets.c checks these against each version's headers. */
static const struct python_offsets table[] = {
	{ .minor = 9,
	  BEFORE_3_11,
	  .frame_instruction = 104,
	  .frame_generator = 96,
	  .frame_stack_top = 72 },
	{ .minor = 10,
	  BEFORE_3_11,
	  .frame_instruction = 96,
	  .frame_generator = 88,
	  .frame_stack_top = 80 },
	/* Its native id is the parent's after a fork. */
	{ .minor = 11,
	  FROM_3_11,
	  .runtime_gil = 360,
	  .interpreter_threads = 16,
	  .thread_pthread = 152,
	  .cframe_frame = 8,
	  .cframe_previous = 16,
	  .frame_previous = 48,
	  .frame_code = 32,
	  .frame_is_entry = 68,
	  .code_first_line = 72,
	  .code_instructions = 184,
	  .string_ascii_data = 48,
	  .string_data = 72 },
	{ .minor = 12,
	  FROM_3_11,
	  .interpreter_threads = 72,
	  .interpreter_gil = 384,
	  .thread_native_id = 144,
	  .cframe_previous = 8,
	  .frame_previous = 8,
	  .frame_owner = 70,
	  .code_first_line = 68,
	  .code_instructions = 192,
	  .string_ascii_data = 40,
	  .string_data = 56 },
};

struct python_offsets python_offsets_of(uint32_t minor)
{
	return table[minor - PYTHON_OLDEST_MINOR];
}

/*
 * _Py_DebugOffsets is a list of groups, each a struct's size and then offsets in it. Every release
 * adds groups and fields in the middle, and nothing says where. So each run of fields is found by
 * how its values relate, which tells it from its neighbours. Each function takes its run if that
 * starts at the given word.
 */
typedef bool run_reader(const uint64_t *at, struct python_offsets *to);

#define RUN_WORDS_MAX 11

/* ceval_gil, gil_runtime_state, and that one's enabled, locked and holder */
static bool take_gil(const uint64_t *at, struct python_offsets *to)
{
	to->interpreter_gil = (uint32_t)at[0];
	return at[4] > at[1] && at[4] <= at[1] + WORD + WORD && at[3] == at[4] + WORD;
}

/* size, prev, next, interp, current_frame */
static bool take_thread(const uint64_t *at, struct python_offsets *to)
{
	to->thread_next = (uint32_t)at[2];
	to->thread_interpreter = (uint32_t)at[3];
	to->thread_frame = (uint32_t)at[4];
	return at[2] == at[1] + WORD && at[3] == at[2] + WORD && at[4] > at[3] && at[4] < at[0];
}

/* After the fields that lie next to current_frame: thread_id, native_thread_id */
static bool take_thread_id(const uint64_t *at, struct python_offsets *to)
{
	to->thread_native_id = (uint32_t)at[2];
	return at[0] >= to->thread_frame && at[1] > at[0] + WORD && at[2] == at[1] + WORD;
}

/* size, previous, executable, instr_ptr, localsplus, owner; from 3.14, stackpointer, tlbc_index */
static bool take_frame(const uint64_t *at, struct python_offsets *to)
{
	to->frame_previous = (uint32_t)at[1];
	to->frame_code = (uint32_t)at[2];
	to->frame_instruction = (uint32_t)at[3];
	to->frame_owner = (uint32_t)at[5];
	to->frame_copy_index = to->minor > PYTHON_FIRST_PUBLISHING_MINOR ? (uint32_t)at[7] : 0;
	return at[4] + WORD == at[0] && at[1] < at[3] && at[2] < at[3] && at[3] < at[5] &&
	       at[5] < at[4];
}

/* size, filename, name, qualname, linetable, firstlineno, three more, co_code_adaptive, co_tlbc */
static bool take_code(const uint64_t *at, struct python_offsets *to)
{
	to->code_file = (uint32_t)at[1];
	to->code_name = (uint32_t)at[3];
	to->code_lines = (uint32_t)at[4];
	to->code_first_line = (uint32_t)at[5];
	to->code_instructions = (uint32_t)at[9];
	to->code_copies = to->frame_copy_index ? (uint32_t)at[10] : 0;
	return at[2] == at[1] + WORD && at[3] == at[2] + WORD && at[9] + WORD == at[0];
}

/* An object's size and ob_type; a type's size and tp_name */
static bool take_object(const uint64_t *at, struct python_offsets *to)
{
	to->object_type = (uint32_t)at[1];
	to->type_name = (uint32_t)at[3];
	return at[1] + WORD == at[0] && at[3] == at[0] + WORD && at[3] < at[2];
}

/* The size, ob_size and ob_sval of bytes; a string's size, state, length and asciiobject_size */
static bool take_strings(const uint64_t *at, struct python_offsets *to)
{
	to->bytes_size = (uint32_t)at[1];
	to->bytes_data = (uint32_t)at[2];
	to->string_state = (uint32_t)at[4];
	to->string_length = (uint32_t)at[5];
	to->string_ascii_data = (uint32_t)at[6];
	/* The size includes the pointer that a compact string has its characters in place of. */
	to->string_data = (uint32_t)at[3] - WORD;
	return at[1] == to->object_type + WORD && at[2] + WORD == at[0] && at[5] == at[1] &&
	       at[5] < at[4] && at[4] < at[6] && at[6] < at[3];
}

/* The words whose places have been the same in every release. */
enum {
	AT_VERSION = 1,
	AT_FREE_THREADED,
	AT_INTERPRETERS_HEAD = 5,
	AT_INTERPRETER_NEXT = 8,
	AT_THREADS_HEAD,
};

bool python_offsets_read(const uint64_t words[PYTHON_PUBLISHED_WORDS], struct python_offsets *ret)
{
	static run_reader *const runs[] = { take_gil,  take_thread, take_thread_id, take_frame,
					    take_code, take_object, take_strings };
	uint32_t minor = (uint8_t)(words[AT_VERSION] >> 16);
	size_t found = 0;

	if (memcmp(words, COOKIE, WORD) != 0 || minor < PYTHON_FIRST_PUBLISHING_MINOR)
		return false;
	*ret = (struct python_offsets){
		.minor = minor,
		.runtime_interpreters = (uint32_t)words[AT_INTERPRETERS_HEAD],
		.interpreter_next = (uint32_t)words[AT_INTERPRETER_NEXT],
		.interpreter_threads = (uint32_t)words[AT_THREADS_HEAD],
		/* There, the bits that say whether a string is interned have a whole byte. */
		.string_kind_shift =
			words[AT_FREE_THREADED] && minor > PYTHON_FIRST_PUBLISHING_MINOR ? 8 : 2,
	};
	for (size_t i = AT_THREADS_HEAD + 1;
	     found < ARRAY_LEN(runs) && i + RUN_WORDS_MAX <= PYTHON_PUBLISHED_WORDS; i++)
		found += runs[found](&words[i], ret);
	return found == ARRAY_LEN(runs);
}
