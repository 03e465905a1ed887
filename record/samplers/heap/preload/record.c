/* Tells prec of the sampled blocks, in the one order in which the process's threads got the lock.
 */
#include <errno.h>
#include <link.h>
#include <linux/prctl.h>
#include <string.h>
#include <sys/mman.h>

#include "lib/base/clock.h"
#include "record/samplers/heap/preload/hooks.h"
#include "record/samplers/heap/preload/interval.h"
#include "record/samplers/heap/preload/ring.h"
#include "record/samplers/heap/preload/stack.h"

/* The program's stack may be small. */
#define PCS_AT_ONCE 128

/* The kernel zeroes it in a child, however that was forked. So a child starts with no blocks. */
struct process {
	pthread_mutex_t lock;
	enum {
		PROCESS_NEW,
		PROCESS_RECORDED,
		PROCESS_LEFT_ALONE
	} state;
	struct ring_writer writer;
	bool must_wait; /* for prec to read the ring, once the lock is released */
	_Atomic uint32_t space;
	struct link_map *last_library;
	struct pace pace;
	uint32_t interval;
	uint64_t random_state;
};

static struct process *process; /* NULL if prec was not found */
static uint32_t recorded_pid;   /* in a new child, its parent's */
static struct link_map *own_library;
static _Atomic unsigned rename_count = 1;

__thread size_t bytes_left;

static __thread struct {
	bool is_inside;    /* this library, which a signal handler has then interrupted */
	uint32_t interval; /* that bytes_left was drawn with; 0 before the first */
	unsigned rename_count;
	char name[HEAP_NAME_SIZE];
} thread;

/* ASan ends a program in which it is not the first library. Such a program is only left unrecorded.
 */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
extern void __asan_init(void) __attribute__((weak, visibility("default")));
EXPORTED const char *__asan_default_options(void);

const char *__asan_default_options(void)
{
	return "verify_asan_link_order=0";
}
/* NOLINTEND(bugprone-reserved-identifier) */

/* The first allocation or the constructor comes before there is a second thread. */
static void set_up(void)
{
	static bool has_tried;
	int cancel_state;

	if (has_tried || !environ)
		return;
	has_tried = true;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	if (!__asan_init && ring_find_prec()) {
		void *memory = mmap(NULL, sizeof(*process), PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		if (memory != MAP_FAILED &&
		    madvise(memory, sizeof(*process), MADV_WIPEONFORK) == 0 &&
		    dladdr1(&process, &(Dl_info){ 0 }, (void **)&own_library, RTLD_DL_LINKMAP))
			process = memory;
		stack_init();
	}
	pthread_setcancelstate(cancel_state, NULL);
}

/* When every block is recorded, the fine clock would take a fifth of the time. */
static uint64_t read_clock(void)
{
	struct timespec now;

	clock_gettime(heap_header->interval == 1 ? CLOCK_MONOTONIC_COARSE : CLOCK_MONOTONIC, &now);
	return timespec_ns(now);
}

static void leave_alone(void)
{
	process->state = PROCESS_LEFT_ALONE;
	blocks_disable();
}

static void *reserve(size_t payload_len)
{
	void *payload = process->state == PROCESS_RECORDED
				? ring_reserve(&process->writer, payload_len)
				: NULL;

	if (!payload)
		leave_alone();
	return payload;
}

static void send(enum heap_record_kind kind, uintptr_t addr, uint64_t now_ns)
{
	if (!reserve(0))
		return;
	ring_commit(&process->writer, (struct heap_record){ kind, 0, now_ns, addr });
	process->must_wait |= kind <= HEAP_LEAVE;
}

/* Without a place in the set, a block would look as if it was never freed. */
static void watch(const void *block, enum block_role role)
{
	if (blocks_add(block, role))
		return;
	ring_announce_exec(program_invocation_name);
	leave_alone();
}

/*
 * Follows the loader's list without its lock, which a thread that waits for ours may hold. A link
 * map that is watched cannot be freed while we have ours.
 */
static void watch_libraries(void)
{
	struct link_map *last = process->last_library;

	if (!last) {
		last = own_library;
		process->space = ++heap_header->space_count;
	}
	for (struct link_map *next; (next = __atomic_load_n(&last->l_next, __ATOMIC_SEQ_CST));) {
		watch(next, BLOCK_LINK_MAP);
		if (next == __atomic_load_n(&last->l_next, __ATOMIC_SEQ_CST))
			last = next;
	}
	process->last_library = last;
}

static void start_process(void)
{
	uint32_t parent = recorded_pid;

	if (!ring_claim(&process->writer)) {
		leave_alone();
		return;
	}
	recorded_pid = (uint32_t)getpid();
	process->state = PROCESS_RECORDED;
	process->interval = heap_header->interval ? heap_header->interval : 1;
	process->random_state = monotonic_ns() ^ (uint64_t)recorded_pid << 40;
	blocks_reset(heap_header->interval == 1);
	watch_libraries();
	send(HEAP_START, parent, monotonic_ns());
}

/* Returns errno, for leave(). */
static int enter(void)
{
	thread.is_inside = true;
	atomic_signal_fence(memory_order_seq_cst);
	return errno;
}

static void leave(int saved_errno)
{
	errno = saved_errno;
	atomic_signal_fence(memory_order_seq_cst);
	thread.is_inside = false;
}

static void lock(void)
{
	pthread_mutex_lock(&process->lock);
	if (process->state == PROCESS_NEW)
		start_process();
}

static void unlock(void)
{
	uint32_t head = process->writer.head;
	bool must_wait = process->must_wait;

	process->must_wait = false;
	pthread_mutex_unlock(&process->lock);
	if (must_wait)
		ring_wait(process->writer.ring, head);
}

static void send_part(const void *bytes, size_t len)
{
	void *payload = reserve(len);

	if (!payload)
		return;
	memcpy(payload, bytes, len);
	ring_commit(&process->writer, (struct heap_record){ HEAP_STACK_PART, (uint32_t)len, 0, 0 });
}

/* Returns how many bytes it sent. */
static size_t send_stack_copy(const struct heap_frame *caller, uintptr_t top)
{
	size_t size = top ? top - caller->sp : HEAP_WINDOW_SIZE, sent = 0;

	send_part(caller, sizeof(*caller));
	for (void *payload; sent < size && (payload = reserve(HEAP_PAYLOAD_MAX));) {
		size_t len = size - sent < HEAP_PAYLOAD_MAX ? size - sent : HEAP_PAYLOAD_MAX;

		if (top)
			memcpy(payload, pointer_to(caller->sp + sent), len);
		else if (!(len = stack_copy_window(payload, caller->sp + sent, len)))
			break;
		ring_commit(&process->writer,
			    (struct heap_record){ HEAP_STACK_PART, (uint32_t)len, 0, 0 });
		sent += len;
	}
	return sizeof(*caller) + sent;
}

/* A walk that has begun, without the lock. */
struct sample {
	const struct heap_frame *caller;
	struct walk walk;
	size_t pc_count;
	uintptr_t pcs[PCS_AT_ONCE];
};

/* Returns how many bytes of stack were copied. */
static size_t send_allocation(void *block, size_t size, struct sample *sample, uint64_t now_ns)
{
	struct heap_allocation told = { size, thread.interval, .space = process->space };
	struct walk *walk = &sample->walk;

	for (; walk->state == WALK_GOES_ON; told.stack_len += sizeof(sample->pcs)) {
		send_part(sample->pcs, sizeof(sample->pcs));
		sample->pc_count = stack_walk(walk, sample->pcs, PCS_AT_ONCE);
	}

	size_t rest_len = sample->pc_count * sizeof(uintptr_t);
	told.stack_len += rest_len;
	if (walk->state == WALK_FAILED) {
		told.form = walk->top ? HEAP_STACK_WHOLE : HEAP_STACK_WINDOW;
		told.stack_len = (uint32_t)send_stack_copy(sample->caller, walk->top);
		rest_len = 0;
	}

	struct heap_allocation *payload = reserve(sizeof(told) + rest_len);
	if (!payload)
		return 0;
	memcpy(told.thread_name, thread.name, sizeof(thread.name));
	*payload = told;
	memcpy(payload + 1, sample->pcs, rest_len);
	ring_commit(&process->writer,
		    (struct heap_record){ HEAP_ALLOCATE, (uint32_t)(sizeof(told) + rest_len),
					  now_ns, (uintptr_t)block });
	return walk->state == WALK_FAILED ? told.stack_len : 0;
}

static void draw_distance(void)
{
	thread.interval = process->interval;
	bytes_left = process->state == PROCESS_RECORDED
			     ? interval_draw(&process->random_state, thread.interval)
			     : SIZE_MAX;
}

static void take_sample(void *block, size_t size, const struct heap_frame *caller)
{
	uint64_t now_ns = read_clock();
	struct sample sample;

	sample.caller = caller;
	sample.walk = (struct walk){ *caller, stack_top(caller->sp), process->space, WALK_GOES_ON };
	sample.pc_count = stack_walk(&sample.walk, sample.pcs, PCS_AT_ONCE);
	if (thread.rename_count != rename_count) {
		thread.rename_count = rename_count;
		syscall(SYS_prctl, PR_GET_NAME, thread.name);
	}

	lock();
	if (process->state == PROCESS_RECORDED) {
		if (process->last_library->l_next) {
			watch_libraries();
			send(HEAP_MAPS, 0, now_ns);
		}
		if (heap_header->interval != 1)
			watch(block, BLOCK_SAMPLED);

		size_t copied = send_allocation(block, size, &sample, now_ns);
		if (!heap_header->interval)
			process->interval = interval_adapt(
				&process->pace,
				&(struct pace_sample){ now_ns, copied,
						       (uint64_t)process->writer.ring->peak_kib
							       << 10,
						       blocks_count() });
	}
	draw_distance();
	unlock();
}

static void lock_and_draw(void)
{
	lock();
	draw_distance();
	unlock();
}

void *record_block(void *block, size_t size, const struct heap_frame *caller)
{
	if (thread.is_inside)
		return block;

	int saved_errno = enter();
	set_up();
	if (!process) {
		bytes_left = environ ? SIZE_MAX : 0;
	} else if (!block || allocator_has(caller->pc)) {
		/* An allocator's new may call its own malloc(), and the block is recorded for new.
		 */
		lock_and_draw();
	} else {
		if (!thread.interval)
			lock_and_draw();
		if (!is_unsampled(size))
			take_sample(block, size, caller);
	}
	leave(saved_errno);
	return block;
}

bool record_release(void *block, enum heap_record_kind kind)
{
	if (!block || thread.is_inside || !process || process->state != PROCESS_RECORDED)
		return false;

	bool is_exact = heap_header->interval == 1;
	if (!is_exact && !blocks_probably_have(block))
		return false;

	int saved_errno = enter();
	uint64_t now_ns = read_clock();
	lock();

	unsigned roles = blocks_remove(block);
	bool was_sampled = is_exact || roles & BLOCK_SAMPLED;
	if (was_sampled)
		send(kind, (uintptr_t)block, now_ns);
	if (roles & BLOCK_LINK_MAP) {
		process->last_library = NULL;
		watch_libraries();
		send(HEAP_MAPS, 0, now_ns);
	}
	unlock();
	leave(saved_errno);
	return was_sampled;
}

void record_failed_resize(void *block)
{
	int saved_errno = enter();

	lock();
	if (heap_header->interval != 1)
		watch(block, BLOCK_SAMPLED);
	send(HEAP_RESIZE_FAILED, (uintptr_t)block, monotonic_ns());
	unlock();
	leave(saved_errno);
}

__attribute__((destructor)) void record_leave(void)
{
	/* After vfork(), the memory is the parent's. */
	if (thread.is_inside || !process || recorded_pid != (uint32_t)getpid())
		return;

	int saved_errno = enter();
	lock();
	send(HEAP_LEAVE, 0, monotonic_ns());
	unlock();
	leave(saved_errno);
}

void record_thread_renamed(void)
{
	rename_count++;
}

/* So that prec hears of a program that never allocates. */
static __attribute__((constructor)) void start(void)
{
	int saved_errno = enter();

	allocator_find();
	operators_find();
	leave(saved_errno);
	record_block(NULL, 0, NULL);
}
