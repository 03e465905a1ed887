#include "record/session/outer_stacks.h"

#include <linux/hw_breakpoint.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "record/os/thread_stat.h"
#include "record/perf/event_open.h"

#define THREADS_MAX 256
#define STACK_SIZE_MAX ((uint64_t)1 << 20)
#define SAVE_AREA_SIZE_MAX 256
/* A watchpoint gains one for each sample that it serves, loses one for any other, and moves at 0.
 */
#define CREDIT_MAX 8
/* After one that served nothing, the next waits twice as long, within these bounds. */
#define PAUSE_MIN_NS NS_PER_MS
#define PAUSE_MAX_NS (256 * NS_PER_MS)
/* In a virtual machine, a watchpoint adds some 3 us to each of its thread's context switches. */
#define SWITCHES_PER_SECOND_MAX 5000
#define SWITCH_CHECK_NS (100 * NS_PER_MS)

struct outer_stack {
	uint32_t pid, tid;
	int fd; /* of the watchpoint; -1 if there is none */
	struct save_area area;
	struct buf bytes; /* from the start of that */
	/* They are right for the samples between these times. */
	uint64_t read_ns, checked_ns;
	bool has_served;
	unsigned credit;
	uint64_t pause_ns;
	uint64_t switches, counted_ns;
	bool switches_often;
};

static void stop_watching(struct outer_stack *stack)
{
	if (stack->fd >= 0)
		close(stack->fd);
	stack->fd = -1;
}

static void remove_thread(struct outer_stacks *stacks, struct outer_stack *stack)
{
	stop_watching(stack);
	buf_deinit(&stack->bytes);
	*stack = stacks->threads.items[--stacks->threads.count];
}

void outer_stacks_deinit(struct outer_stacks *stacks)
{
	while (stacks->threads.count)
		remove_thread(stacks, stacks->threads.items);
	vec_deinit(&stacks->threads);
}

static struct outer_stack *find_thread(const struct outer_stacks *stacks, uint32_t tid)
{
	vec_foreach (stack, &stacks->threads) {
		if (stack->tid == tid)
			return stack;
	}
	return NULL;
}

/*
 * An address above all frames on the thread's own stack, or 0. A C library keeps the head of a
 * thread's robust list there. Other stacks will not do: a coroutine may go on in another thread,
 * whose writes the watchpoint does not count.
 */
static uint64_t find_stack_top(const struct outer_stack *stack)
{
	struct task_stat stat;
	void *head;
	size_t len;

	if (stack->tid == stack->pid)
		return procfs_task_stat(stack->pid, stack->tid, &stat) ? stat.stack_start : 0;
	return syscall(SYS_get_robust_list, stack->tid, &head, &len) == 0 ? (uintptr_t)head : 0;
}

/* It turns itself off at the first write, so the program is interrupted once at most. */
static int open_watchpoint(uint32_t tid, uint64_t addr)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_BREAKPOINT,
		.bp_type = HW_BREAKPOINT_W,
		.bp_addr = addr,
		.bp_len = HW_BREAKPOINT_LEN_8,
		.sample_period = 1,
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
	int fd = event_open(&attr, (int32_t)tid, ANY_CPU);

	if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_REFRESH, 1) == 0)
		return fd;
	close(fd);
	return -1;
}

static void start_watching(struct outer_stack *stack, struct save_area area)
{
	uint64_t top = find_stack_top(stack), size = top - area.start;

	if (top >= area.cfa && size <= STACK_SIZE_MAX &&
	    area.cfa - area.start <= SAVE_AREA_SIZE_MAX)
		stack->fd = open_watchpoint(stack->tid, area.cfa - sizeof(uint64_t));
	if (stack->fd >= 0) {
		stack->bytes.len = 0;
		buf_reserve(&stack->bytes, size);
		/* A guard page lies between any other stack and the thread's own. */
		if (procfs_read_memory(stack->tid, area.start, stack->bytes.data, size))
			stack->bytes.len = size;
		else
			stop_watching(stack);
	}
	stack->area = area;
	stack->read_ns = stack->checked_ns = monotonic_ns();
	stack->has_served = false;
	stack->credit = 0;
}

/*
 * The saved registers are compared too. A tail call lays them out anew, and the kernel's write of a
 * signal handler's return address is not counted.
 */
static bool is_unchanged(const struct outer_stack *stack)
{
	char now[SAVE_AREA_SIZE_MAX];
	size_t size = stack->area.cfa - stack->area.start;
	uint64_t writes;

	return procfs_read_memory(stack->tid, stack->area.start, now, size) &&
	       memcmp(now, stack->bytes.data, size) == 0 &&
	       read(stack->fd, &writes, sizeof(writes)) == sizeof(writes) && !writes;
}

bool outer_stacks_extend(struct outer_stacks *stacks, const struct event *event,
			 struct sample_event *ret)
{
	struct outer_stack *stack = find_thread(stacks, event->tid);

	if (!stack || stack->fd < 0 || event->time_ns <= stack->read_ns)
		return false;
	if (event->time_ns >= stack->checked_ns) {
		stack->checked_ns = monotonic_ns();
		if (!is_unchanged(stack)) {
			stop_watching(stack);
			return false;
		}
	}
	*ret = event->sample;
	ret->other_stack = buf_str(&stack->bytes);
	ret->other_stack_addr = stack->area.start;
	ret->other_stack_cfa = stack->area.cfa;
	return true;
}

static void count_switches(struct outer_stack *stack)
{
	uint64_t now = monotonic_ns(), elapsed_ns = now - stack->counted_ns;

	/* Samples come in batches, and a rate over a moment says nothing. */
	if (elapsed_ns < SWITCH_CHECK_NS / 2)
		return;

	uint64_t switches = thread_stat_schedule_of(stack->pid, stack->tid).turns;
	stack->switches_often =
		stack->counted_ns &&
		switches > stack->switches + elapsed_ns / (NS_PER_S / SWITCHES_PER_SECOND_MAX);
	stack->switches = switches;
	stack->counted_ns = now;
	if (stack->switches_often)
		stop_watching(stack);
}

bool outer_stacks_note_walk(struct outer_stacks *stacks, const struct event *event,
			    const struct save_area *cut)
{
	struct outer_stack *stack = find_thread(stacks, event->tid);

	if (!cut) {
		stack->has_served = true;
		stack->pause_ns = 0;
		stack->credit = MIN(stack->credit + 1, CREDIT_MAX);
		return false;
	}
	if (!cut->cfa || (!stack && stacks->threads.count == THREADS_MAX))
		return false;
	if (!stack) {
		vec_push(&stacks->threads,
			 (struct outer_stack){ event->pid, event->tid, .fd = -1 });
		stack = &vec_last(&stacks->threads);
		count_switches(stack);
	}
	if (stack->switches_often || event->time_ns <= stack->read_ns + stack->pause_ns ||
	    (stack->fd >= 0 && stack->credit--))
		return false;
	if (stack->read_ns && !stack->has_served)
		stack->pause_ns = MIN(MAX(2 * stack->pause_ns, PAUSE_MIN_NS), PAUSE_MAX_NS);
	stop_watching(stack);
	start_watching(stack, *cut);
	return stack->fd >= 0;
}

void outer_stacks_note_event(struct outer_stacks *stacks, const struct event *event)
{
	bool is_exec = event->kind == EVENT_COMM && event->comm.is_exec;

	if (event->kind == EVENT_SAMPLE && event->time_ns < stacks->next_check_ns)
		return;
	if (event->kind == EVENT_SAMPLE)
		stacks->next_check_ns = event->time_ns + SWITCH_CHECK_NS;
	for (size_t i = stacks->threads.count; i--;) {
		struct outer_stack *stack = &stacks->threads.items[i];

		/* What was lost may have been either of the others. */
		if (event->kind == EVENT_LOST || (is_exec && stack->pid == event->pid) ||
		    (event->kind == EVENT_EXIT && stack->tid == event->tid))
			remove_thread(stacks, stack);
		else if (event->kind == EVENT_SAMPLE && (stack->fd >= 0 || stack->switches_often))
			count_switches(stack);
	}
}
