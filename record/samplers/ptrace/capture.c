#include "record/samplers/ptrace/capture.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <sys/param.h>

#include "record/inspectors/inspector.h"
#include "record/os/procfs.h"

#define MIB (UINT64_C(1) << 20)

/* For a stack whose top is known. */
#define OWN_STACK_MAX (256 * MIB)
/* A coroutine's stack may lie in a heap of any size, with no sign of where it ends. */
#define FOREIGN_STACK_MAX WINDOW_MAX
#define DEEP_FOREIGN_STACK_MAX (8 * MIB)
/* With the largest vector registers. */
#define SIGNAL_FRAME_MAX 16384

static struct str copy_memory(struct buf *room, uint32_t tid, uint64_t addr, uint64_t len)
{
	size_t copied = procfs_copy_memory(tid, addr, buf_reserve(room, len), len);

	return (struct str){ room->data, copied };
}

/*
 * The stack that the thread was born with. glibc and musl put a thread's own data just above it,
 * and a process that a thread forked goes on using that thread's stack.
 */
static struct addr_range own_stack(const struct layout *layout, bool is_first_thread, uint64_t sp,
				   uint64_t thread_pointer)
{
	const struct area *first = layout_first_stack(layout);
	const struct area *area = layout_find(layout, thread_pointer - 1);
	struct addr_range of_process = { first ? first->start : 0, first ? first->end : 0 };
	struct addr_range of_thread = { area ? area->start : 0, area ? thread_pointer : 0 };

	if (addr_range_has(of_process, sp))
		return of_process;
	return addr_range_has(of_thread, sp) || !is_first_thread ? of_thread : of_process;
}

/*
 * Whatever switched stacks has saved the way back, as a signal handler's context does. The lowest
 * word that points into the old stack is therefore at or below its frames.
 */
static uint64_t lowest_pointer_into(struct addr_range range, uint64_t addr, struct str bytes,
				    size_t word_size)
{
	struct cursor cur = { .rest = bytes };
	uint64_t lowest = range.end;

	for (cursor_bytes(&cur, -addr % word_size); !cur.failed && cur.rest.len >= word_size;) {
		uint64_t word = cursor_word(&cur, word_size);

		if (word >= range.start && word < lowest)
			lowest = word;
	}
	return lowest;
}

/*
 * A sigaltstack may be an array within the thread's own stack, above the frames that the signal
 * interrupted. The kernel describes it, in a stack_t near its top. Gives its start, or 0.
 */
static uint64_t find_inner_signal_stack(struct addr_range own, uint64_t sp, struct str bytes)
{
	stack_t found;

	for (size_t at = -sp % sizeof(void *); at + sizeof(found) <= bytes.len;
	     at += sizeof(void *)) {
		memcpy(&found, bytes.ptr + at, sizeof(found));

		uint64_t start = (uintptr_t)found.ss_sp;
		if (start + found.ss_size - (sp + at) < SIGNAL_FRAME_MAX && start > own.start &&
		    start <= sp)
			return start;
	}
	return 0;
}

/* Copies the part of the range that the frames of the sample's stack may lead to. */
static void copy_other_stack(struct capture *capture, uint32_t tid, struct addr_range range,
			     uint64_t top, struct sample_event *sample)
{
	const struct arch *arch = arch_of_width(arch_native(), sample->is_32_bit);
	uint64_t addr = lowest_pointer_into(range, sample->regs.values[arch->sp_reg], sample->stack,
					    arch->word_size);

	if (addr == range.end)
		return;
	sample->other_stack_addr = addr;
	sample->other_stack =
		copy_memory(&capture->other_stack, tid, addr, MIN(top - addr, OWN_STACK_MAX));
}

static void copy_found_stacks(struct capture *capture, uint32_t tid, uint64_t sp,
			      struct found_stacks found, struct sample_event *sample)
{
	sample->window = OWN_STACK_MAX;
	sample->stack = copy_memory(&capture->stack, tid, sp, MIN(found.top - sp, OWN_STACK_MAX));
	sample->stack_is_whole = sample->stack.len < sample->window;
	if (found.is_previous_sp_on_stack) {
		copy_other_stack(capture, tid, found.previous, found.previous.end, sample);
	} else if (found.previous.end) {
		sample->other_stack_addr = found.previous.start;
		sample->other_stack =
			copy_memory(&capture->other_stack, tid, found.previous.start,
				    MIN(found.previous.end - found.previous.start, OWN_STACK_MAX));
	}
}

bool capture_sample(struct capture *capture, const struct settings *settings,
		    const struct layout *layout, struct thread_id id,
		    const struct stopped_thread *thread, struct sample_event *sample)
{
	const struct arch *arch = arch_of_width(arch_native(), thread->is_32_bit);
	uint64_t sp = thread->regs.values[arch->sp_reg];
	uint64_t window = settings->window;

	sample->regs = thread->regs;
	sample->ip = thread->regs.values[arch->pc_reg];
	sample->is_32_bit = thread->is_32_bit;
	if (settings->call_graph == CALL_GRAPH_NONE)
		return true;
	call_reader_read(&capture->call_reader, id.pid, id.tid, 0, &capture->calls);
	sample->calls = buf_str(&capture->calls);

	struct addr_range own = own_stack(layout, id.pid == id.tid, sp, thread->thread_pointer);
	const struct inspector *inspector = layout->inspector;
	struct found_stacks found;

	if (inspector && inspector->find_stacks && !window &&
	    inspector->find_stacks(id.tid, thread, own, &found)) {
		copy_found_stacks(capture, id.tid, sp, found, sample);
		return true;
	}

	const struct area *area = layout_find(layout, sp);
	bool is_own = addr_range_has(own, sp);
	uint64_t top = is_own ? own.end : area ? area->end : UINT64_MAX;

	sample->window = window           ? window
			 : is_own         ? OWN_STACK_MAX
			 : settings->deep ? DEEP_FOREIGN_STACK_MAX
					  : FOREIGN_STACK_MAX;
	sample->stack = copy_memory(&capture->stack, id.tid, sp, MIN(top - sp, sample->window));
	if (!sample->stack.len)
		return errno != EPERM;
	sample->stack_is_whole = sample->stack.len < sample->window;

	uint64_t inner =
		is_own && settings->deep ? find_inner_signal_stack(own, sp, sample->stack) : 0;
	if (inner)
		copy_other_stack(capture, id.tid, (struct addr_range){ own.start, inner }, own.end,
				 sample);
	else if (!is_own && !window)
		copy_other_stack(capture, id.tid, own, own.end, sample);
	return true;
}

static void add_address(struct buf *chain, uint64_t addr)
{
	buf_add(chain, (struct str){ (const char *)&addr, sizeof(addr) });
}

/* A frame's record is its caller's frame pointer, and then the return address. */
static bool read_record(struct stack_copy *stack, const struct arch *arch, uint64_t *fp,
			uint64_t *addr)
{
	uint64_t record_addr = *fp;

	if (!stack_read(stack, record_addr, fp) ||
	    !stack_read(stack, record_addr + arch->word_size, addr))
		return false;
	/* Our own stack, like any first thread's, is at the top of the addresses that programs get.
	 */
	if (arch->signs_return_addresses)
		*addr = address_without_signature(*addr, (uintptr_t)&record_addr);
	return true;
}

void capture_walk_frame_pointers(const struct sample_event *sample, uint32_t depth,
				 struct buf *chain)
{
	const struct arch *arch = arch_of_width(arch_native(), sample->is_32_bit);
	struct stack_copy stack = sample_stack_copy(sample, sample->regs.values[arch->sp_reg]);
	uint64_t fp = sample->regs.values[arch->fp_reg], addr = sample->ip;

	chain->len = 0;
	add_address(chain, (uint64_t)PERF_CONTEXT_USER);
	for (uint64_t last_fp = 0; depth--;) {
		add_address(chain, addr);
		/* On 32-bit ARM and MIPS, compilers agree on no frame record. */
		if (arch->odd_address_form)
			break;
		if (!stack_switch(&stack, fp) && fp <= last_fp)
			break;
		last_fp = fp;
		if (!read_record(&stack, arch, &fp, &addr) || addr >= (uint64_t)PERF_CONTEXT_MAX)
			break;
	}
}
