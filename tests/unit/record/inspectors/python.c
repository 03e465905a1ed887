#include "record/inspectors/python/reader.h"
#include "record/model/calls.h"
#include "tests/unit/unit.h"

/* The start of _PyRuntime in conda-forge's builds, after the cookie. */
static const uint64_t release_3_13[] = {
	0x030d00f0, 0,   283408, 608, 632,  194984, 7272, 7264, 7344, 7400, 7656, 7640,
	7648,       16,  7752,   0,   7768, 7760,   312,  0,    8,    16,   72,   152,
	160,        232, 32,     80,  8,    0,      56,   72,   70,   208,  112,  120,
	128,        136, 68,     52,  96,   104,    200,  16,   8,    416,  24,   88,
	168,        32,  24,     16,  40,   24,     16,   48,   32,   40,   24,   16,
	32,         16,  24,     40,  16,   32,     64,   32,   16,   40,   240,  200,
};
static const uint64_t free_threaded_3_14[] = {
	0x030e00f0, 1,    362368, 784,  808, 246720, 7280, 7272, 7344,  7360, 7408, 7712,
	7696,       7704, 16,     7808, 0,   7832,   7824, 8024, 17628, 832,  0,    8,
	16,         72,   152,    160,  232, 32,     88,   8,    0,     56,   80,   78,
	64,         72,   240,    128,  136, 144,    152,  84,   68,    112,  120,  232,
	224,        32,   24,     432,  40,  104,    184,  56,   48,    32,   56,   40,
	32,         216,  40,     56,   48,  64,     48,   56,   40,    32,   48,   32,
	40,         56,   32,     48,   80,  48,     32,   56,   288,   192,
};

/* With a gap of new fields before that word. */
static bool read_published(const uint64_t *given, size_t count, size_t gap_at,
			   struct python_offsets *ret)
{
	uint64_t words[PYTHON_PUBLISHED_WORDS] = { 0 };

	memcpy(words, "xdebugpy", sizeof(*words));
	for (size_t i = 0, at = 1; i < count; i++) {
		if (i == gap_at) {
			words[at++] = 48;
			words[at++] = 56;
		}
		words[at++] = given[i];
	}
	return python_offsets_read(words, ret);
}

static void published_offsets_are_found_among_new_fields(void **state)
{
	/* Where the groups of the thread, the frame, the code, the object and the bytes start. */
	static const size_t starts[] = { 18, 27, 33, 43, 63 };
	struct python_offsets plain, moved;

	assert_true(read_published(release_3_13, ARRAY_LEN(release_3_13), SIZE_MAX, &plain));
	assert_int_equal(plain.interpreter_gil, 16);
	assert_int_equal(plain.thread_native_id, 160);
	assert_int_equal(plain.frame_owner, 70);
	assert_int_equal(plain.code_name, 128);
	assert_int_equal(plain.code_copies, 0);
	assert_int_equal(plain.string_data, 56);
	for (size_t i = 0; i < ARRAY_LEN(starts); i++) {
		assert_true(
			read_published(release_3_13, ARRAY_LEN(release_3_13), starts[i], &moved));
		assert_memory_equal(&moved, &plain, sizeof(plain));
	}
	assert_false(read_published(release_3_13, ARRAY_LEN(release_3_13), 35, &moved));
	assert_false(read_published(release_3_13, 60, SIZE_MAX, &moved));
}

static void free_threaded_builds_have_larger_objects(void **state)
{
	struct python_offsets offsets;

	assert_true(read_published(free_threaded_3_14, ARRAY_LEN(free_threaded_3_14), SIZE_MAX,
				   &offsets));
	assert_int_equal(offsets.object_type, 24);
	assert_int_equal(offsets.code_copies, 224);
	assert_int_equal(offsets.string_kind_shift, 8);
}

/* A CPython 3.9 with one thread, in which f has called itself. Each struct has a block. */
enum {
	RUNTIME = 1,
	INTERPRETER,
	THREAD,
	INNER,
	OUTER,
	CODE,
	TYPE,
	TYPE_NAME,
	NAME,
	PTHREAD,
	BLOCKS = 12
};

#define TID 7
#define ADDR(block) ((uint64_t)(block)*REMOTE_BLOCK_SIZE)

static struct remote_block blocks[BLOCKS];
static struct python_offsets at;

static size_t fetch(uint32_t tid, const uint64_t *addrs, size_t count, struct remote_block *ret)
{
	size_t done = 0;

	for (; done < count && addrs[done] && addrs[done] < ADDR(BLOCKS); done++)
		ret[done] = blocks[addrs[done] / REMOTE_BLOCK_SIZE];
	return done;
}

static void put(int block, uint32_t offset, uint64_t value)
{
	memcpy((char *)blocks + ADDR(block) + offset, &value, sizeof(value));
}

static int build_process(void **state)
{
	at = python_offsets_of(9);
	memset(blocks, 0, sizeof(blocks));
	put(RUNTIME, at.runtime_interpreters, ADDR(INTERPRETER));
	put(INTERPRETER, at.interpreter_threads, ADDR(THREAD));
	put(THREAD, at.thread_pthread, ADDR(PTHREAD));
	put(THREAD, at.thread_frame, ADDR(INNER));
	/* glibc's places on x86-64 and aarch64. */
	put(PTHREAD, 720, TID);
	put(PTHREAD, 208, TID);
	put(INNER, at.frame_previous, ADDR(OUTER));
	put(INNER, at.frame_code, ADDR(CODE));
	put(OUTER, at.frame_code, ADDR(CODE));
	put(CODE, at.object_type, ADDR(TYPE));
	put(CODE, at.code_name, ADDR(NAME));
	put(CODE, at.code_file, ADDR(NAME));
	put(TYPE, at.type_name, ADDR(TYPE_NAME));
	memcpy(blocks[TYPE_NAME].bytes, "code", sizeof("code"));
	put(NAME, at.string_length, 1);
	put(NAME, at.string_state, 0x64); /* compact ASCII */
	put(NAME, at.string_ascii_data, 'f');
	return 0;
}

static void calls_are(const char *expected)
{
	struct python_reader reader = { .memory.fetch = fetch };
	struct python_runtime runtime = { at, .addr = ADDR(RUNTIME) };
	struct buf calls = { 0 }, text = { 0 };
	struct call_header header;

	remote_memory_begin(&reader.memory, TID);
	python_read_thread(&reader, &runtime, TID, 0, &calls);
	for (struct str rest = buf_str(&calls), call; (call = calls_next(&rest, &header)).len;)
		buf_add(&text, header.kind == CALL_LOOP         ? STR(";")
			       : header.kind == CALL_UNREADABLE ? STR("unreadable")
								: call_text(call));
	assert_string_equal(buf_cstr(&text), expected);
	buf_deinit(&calls);
	buf_deinit(&text);
	python_runtime_deinit(&runtime);
	python_reader_deinit(&reader);
}

static void damaged_frames_end_the_walk(void **state)
{
	calls_are("py::f:f;py::f:f;");
	put(OUTER, at.frame_previous, ADDR(OUTER));
	calls_are("py::f:f;py::f:f;unreadable");
	put(OUTER, at.frame_previous, ADDR(BLOCKS));
	calls_are("py::f:f;py::f:f;unreadable");
	put(OUTER, at.frame_code, ADDR(NAME));
	calls_are("py::f:f;unreadable");
	put(NAME, at.string_length, UINT64_MAX);
	calls_are("unreadable");
}

static void lists_that_are_circles_end_the_search(void **state)
{
	put(THREAD, at.thread_next, ADDR(THREAD));
	put(INTERPRETER, at.interpreter_next, ADDR(INTERPRETER));
	calls_are("py::f:f;py::f:f;");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(published_offsets_are_found_among_new_fields),
		cmocka_unit_test(free_threaded_builds_have_larger_objects),
		cmocka_unit_test_setup(damaged_frames_end_the_walk, build_process),
		cmocka_unit_test_setup(lists_that_are_circles_end_the_search, build_process),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
