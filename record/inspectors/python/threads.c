/* Finds a thread's PyThreadState, and tells whether the thread waits for the GIL. */
#include "record/inspectors/python/reader.h"
#include "record/model/calls.h"

#define STATES_MAX 32768
#define OWN_STATES_MAX 64
/* Up to the futex of its last mutex. */
#define GIL_SIZE 208
#define GIL_FRAME "[GIL]"

/* Where the struct behind a pthread_t has the thread's id, in glibc and in musl. */
#ifdef __aarch64__
static const uint32_t tid_offsets[] = { 208, 32 };
#else
static const uint32_t tid_offsets[] = { 720, 48 };
#endif
#define TID_MAX (UINT32_C(1) << 22)

void python_reader_deinit(struct python_reader *reader)
{
	remote_memory_deinit(&reader->memory);
	buf_deinit(&reader->text);
}

void python_runtime_deinit(struct python_runtime *runtime)
{
	intmap_deinit(&runtime->index_of);
	vec_deinit(&runtime->states);
	vec_deinit(&runtime->own_states);
}

/* 0 if unknown. */
static uint32_t tid_of(struct remote_memory *memory, const struct python_offsets *offsets,
		       uint64_t state)
{
	if (offsets->thread_native_id)
		return (uint32_t)remote_u64(memory, state + offsets->thread_native_id);

	uint64_t pthread = remote_u64(memory, state + offsets->thread_pthread);
	for (size_t i = 0; i < ARRAY_LEN(tid_offsets); i++) {
		uint32_t tid = remote_u32(memory, pthread + tid_offsets[i]);

		if (tid && tid <= TID_MAX)
			return tid;
	}
	return 0;
}

/* A damaged list may be a circle. */
static void add_own_state(struct python_runtime *runtime, uint64_t state)
{
	vec_foreach (known, &runtime->own_states) {
		if (*known == state)
			return;
	}
	if (runtime->own_states.count < OWN_STATES_MAX)
		vec_push(&runtime->own_states, state);
}

/*
 * A thread has a state in each interpreter that it has entered, and one that it makes for a new
 * thread starts with its id. Those that count have frames. The newest interpreter comes first, and
 * is taken to be the one that was called.
 */
static void list_states(struct remote_memory *memory, struct python_runtime *runtime,
			uint32_t own_tid)
{
	const struct python_offsets *offsets = &runtime->offsets;
	uint64_t interpreter = remote_u64(memory, runtime->addr + offsets->runtime_interpreters);
	size_t steps = 0;

	intmap_clear(&runtime->index_of);
	runtime->states.count = runtime->own_states.count = 0;
	for (; interpreter && steps++ < STATES_MAX;
	     interpreter = remote_u64(memory, interpreter + offsets->interpreter_next)) {
		for (uint64_t state =
			     remote_u64(memory, interpreter + offsets->interpreter_threads);
		     state && steps++ < STATES_MAX;
		     state = remote_u64(memory, state + offsets->thread_next)) {
			uint32_t tid = tid_of(memory, offsets, state);
			uint32_t index = intmap_get(&runtime->index_of, tid);

			if (tid == own_tid && python_has_frames(memory, offsets, state))
				add_own_state(runtime, state);
			if (index != INTMAP_NONE &&
			    python_has_frames(memory, offsets, runtime->states.items[index]))
				continue;
			intmap_put(&runtime->index_of, tid, (uint32_t)runtime->states.count);
			vec_push(&runtime->states, state);
		}
	}
}

static uint64_t listed_state(const struct python_runtime *runtime, uint32_t tid)
{
	uint32_t index = intmap_get(&runtime->index_of, tid);

	return index == INTMAP_NONE ? 0 : runtime->states.items[index];
}

static uint64_t gil_of(struct remote_memory *memory, const struct python_runtime *runtime,
		       uint64_t state)
{
	const struct python_offsets *offsets = &runtime->offsets;

	if (offsets->runtime_gil)
		return runtime->addr + offsets->runtime_gil;
	return remote_u64(memory, remote_u64(memory, state + offsets->thread_interpreter) +
					  offsets->interpreter_gil);
}

static bool has_subinterpreters(struct remote_memory *memory, const struct python_runtime *runtime)
{
	const struct python_offsets *offsets = &runtime->offsets;

	return remote_u64(memory,
			  remote_u64(memory, runtime->addr + offsets->runtime_interpreters) +
				  offsets->interpreter_next);
}

/* The states are the innermost first. */
static bool read_states(struct python_reader *reader, const struct python_runtime *runtime,
			const uint64_t *states, size_t count, uint64_t wait_addr, struct buf *calls)
{
	calls->len = 0;
	if (wait_addr && wait_addr - gil_of(&reader->memory, runtime, states[0]) < GIL_SIZE)
		calls_add(calls, (struct call_header){ .kind = CALL_WAIT }, STR(GIL_FRAME));
	for (size_t i = 0; i < count; i++) {
		if (!python_read_frames(reader, &runtime->offsets, states[i], calls))
			return false;
	}
	return true;
}

void python_read_thread(struct python_reader *reader, struct python_runtime *runtime,
			uint32_t own_tid, uint64_t wait_addr, struct buf *calls)
{
	struct remote_memory *memory = &reader->memory;
	uint64_t state = listed_state(runtime, own_tid);

	/* It may have been freed since, but not while it had frames. */
	if (state && !has_subinterpreters(memory, runtime) &&
	    tid_of(memory, &runtime->offsets, state) == own_tid &&
	    python_has_frames(memory, &runtime->offsets, state) &&
	    read_states(reader, runtime, &state, 1, wait_addr, calls))
		return;
	list_states(memory, runtime, own_tid);
	state = listed_state(runtime, own_tid);
	/* A thread with no frames may still wait for the GIL. */
	if (state && !runtime->own_states.count)
		vec_push(&runtime->own_states, state);
	if (state && read_states(reader, runtime, runtime->own_states.items,
				 runtime->own_states.count, wait_addr, calls))
		return;
	if (state || calls->len)
		calls_add(calls, (struct call_header){ .kind = CALL_UNREADABLE }, STR(""));
}
