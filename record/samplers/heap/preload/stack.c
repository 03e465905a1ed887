#include "record/samplers/heap/preload/stack.h"

#include <errno.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/uio.h>

#include "record/samplers/heap/preload/ring.h"

#define SMALLEST_PAGE_SIZE 4096

static uintptr_t first_top, first_size;
static pthread_t first_thread;
static __thread uintptr_t readable_from; /* up to the top of this thread's stack */

void stack_init(void)
{
	struct rlimit limit;

	/* The kernel puts these bytes just above the first frame, and maps nothing within the
	 * limit. */
	first_top = getauxval(AT_RANDOM);
	first_size = getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur < HEAP_STACK_MAX
			     ? (uintptr_t)limit.rlim_cur
			     : HEAP_STACK_MAX;
	first_thread = pthread_self();
}

/* The kernel reads the set before it refuses the operation. Every sandbox allows this call. */
static bool is_readable(uintptr_t addr)
{
	return syscall(SYS_rt_sigprocmask, -1, addr, NULL, _NSIG / 8) < 0 && errno == EINVAL;
}

/*
 * A thread's descriptor lies just above its stack, and a guard page below. pthread_getattr_np()
 * would tell, but it allocates while it holds a lock.
 */
uintptr_t stack_top(uintptr_t sp)
{
	uintptr_t top = (uintptr_t)pthread_self();

	if (first_top - sp < first_size)
		return first_top;
	if (top == (uintptr_t)first_thread || top - sp >= HEAP_STACK_MAX)
		return 0;
	if (!readable_from)
		readable_from = top & -(uintptr_t)SMALLEST_PAGE_SIZE;
	while (sp < readable_from && is_readable(readable_from - SMALLEST_PAGE_SIZE))
		readable_from -= SMALLEST_PAGE_SIZE;
	return sp >= readable_from ? top : 0;
}

static struct heap_step find_step(struct heap_header *header, uint32_t mask, uint32_t space,
				  uintptr_t pc)
{
	const struct heap_rule *rule = heap_rule_slot(header, mask, space, pc);

	return pc && rule->pc == pc && rule->space == space ? rule->step : (struct heap_step){ 0 };
}

size_t stack_walk(struct walk *walk, uintptr_t *pcs, size_t room)
{
	struct heap_header *header = heap_header;
	uint32_t version = header->rules_version, mask = header->rules_mask % HEAP_RULES_MAX;
	struct heap_frame frame = walk->frame;
	struct heap_step step = { 0 };
	uintptr_t top = walk->top, step_pc = 0;
	enum walk_state state = top ? WALK_GOES_ON : WALK_FAILED;
	size_t count = 0;

	while (state == WALK_GOES_ON && count < room) {
		if (frame.pc != step_pc)
			step = find_step(header, mask, walk->space, step_pc = frame.pc);
		pcs[count++] = frame.pc;
		if (step.kind == HEAP_STEP_ROOT)
			state = WALK_AT_ROOT;
		else if (!step.pc_depth || !heap_step_apply(step, &frame, top, 0))
			state = WALK_FAILED;
	}
	atomic_thread_fence(memory_order_acquire);
	walk->state = version % 2 || header->rules_version != version ? WALK_FAILED : state;
	walk->frame = frame;
	return count;
}

size_t stack_copy_window(void *to, uintptr_t from, size_t len)
{
	ssize_t copied = process_vm_readv(getpid(), &(struct iovec){ to, len }, 1,
					  &(struct iovec){ pointer_to(from), len }, 1, 0);

	return copied < 0 ? 0 : (size_t)copied;
}
