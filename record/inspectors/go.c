/*
 * Finds the stacks of a thread in a Go program, on x86-64.
 *
 * The runtime has a g for each stack and an m for each thread. Only the first fields of a g stay in
 * place from release to release, so the others are found by what they point to.
 */
#include <sys/param.h>

#include "lib/elf/elf_view.h"
#include "record/inspectors/inspector.h"
#include "record/os/procfs.h"

/* The running g is in thread-local storage, before that of any C code in the program. */
#define LOCAL_WORDS 32
/* An m starts with its g0. Between these words, it names its gsignal and then its curg. */
#define M_SKIPPED_WORDS 7
#define M_WORDS 25

/* asmcgocall's frame on g0 is no larger, and no goroutine's stack is. */
#define C_CALL_FRAME_MAX 128
#define GO_STACK_MAX ((uint64_t)1 << 30)
/* Go's heap, which holds each g, is at least this far above address 0 and below any C stack. */
#define HEAP_DISTANCE ((uint64_t)1 << 32)
#define C_CALL_TRIES_MAX 32

/* A goroutine's first function saves a null frame pointer this far below the top. */
#define FIRST_RECORD_DEPTH 48
#define STACK_ALIGNMENT 2048

/* All zero if there is none. */
struct go_stack {
	struct addr_range range;
	uint64_t saved_sp; /* where the thread left it; 0 if that is not known */
};

struct go_stacks {
	struct go_stack goroutine, scheduler, signal;
	bool is_c_thread; /* the C library made it, or has set it up */
};

struct g {
	uint64_t stack_start, stack_end;
	uint64_t guards[2], panic, defer;
	uint64_t m;
	uint64_t saved_sp, saved_pc, self;
};

static bool is_in_file(struct str file)
{
	return elf_view_section(file, ".go.buildinfo").len;
}

static bool read_g(uint32_t tid, uint64_t addr, struct g *ret)
{
	return addr >= SMALLEST_PAGE_SIZE && procfs_read_memory(tid, addr, ret, sizeof(*ret)) &&
	       ret->stack_start < ret->stack_end && (!ret->self || ret->self == addr);
}

static struct go_stack stack_of(const struct g *g, bool is_left)
{
	return (struct go_stack){ { g->stack_start, g->stack_end }, is_left ? g->saved_sp : 0 };
}

static bool read_m(uint32_t tid, uint64_t addr, uint64_t running, struct go_stacks *ret)
{
	uint64_t m[M_WORDS], signal = 0;
	bool has_running = false;
	struct g g;

	if (!procfs_read_memory(tid, addr, m, sizeof(m)) || !read_g(tid, m[0], &g) || g.m != addr)
		return false;
	*ret = (struct go_stacks){ .scheduler = stack_of(&g, running != m[0]) };
	for (size_t i = M_SKIPPED_WORDS; i < M_WORDS; i++) {
		if (m[i] == m[0] || m[i] == signal || !read_g(tid, m[i], &g) || g.m != addr)
			continue;
		has_running |= m[i] == running;
		if (signal) {
			ret->goroutine = stack_of(&g, running == m[0]);
			break;
		}
		signal = m[i];
		ret->signal = stack_of(&g, false);
	}
	return has_running || running == m[0];
}

static bool read_stacks(uint32_t tid, const struct stopped_thread *thread, struct go_stacks *ret)
{
	uint64_t local[LOCAL_WORDS + 1],
		addr = thread->thread_pointer - LOCAL_WORDS * sizeof(*local);
	struct g g;

	if (arch_native() != &arch_x86_64 || thread->is_32_bit ||
	    !procfs_read_memory(tid, addr, local, sizeof(local)))
		return false;
	for (size_t i = LOCAL_WORDS; i--;) {
		if (read_g(tid, local[i], &g) && read_m(tid, g.m, local[i], ret)) {
			ret->is_c_thread = local[LOCAL_WORDS] == thread->thread_pointer;
			return true;
		}
	}
	return false;
}

static bool find_stacks(uint32_t tid, const struct stopped_thread *thread, struct addr_range own,
			struct found_stacks *ret)
{
	uint64_t sp = thread->regs.values[arch_x86_64.sp_reg];
	struct go_stacks stacks;
	struct go_stack *scheduler = &stacks.scheduler, *on = scheduler, *from = &stacks.goroutine;

	if (!read_stacks(tid, thread, &stacks))
		return false;
	if (addr_range_has(stacks.goroutine.range, sp))
		on = &stacks.goroutine;
	else if (addr_range_has(stacks.signal.range, sp))
		on = &stacks.signal;
	if (on == from || !from->range.end)
		from = scheduler;
	/* Of a stack that C code made, the runtime may know only a part. */
	if (stacks.is_c_thread && addr_range_has(own, scheduler->range.end - 1))
		scheduler->range = own;
	*ret = (struct found_stacks){ .top = on->range.end,
				      .is_previous_sp_on_stack = on == &stacks.signal };
	/* A call into the vDSO saves no stack pointer, so all of the stack is taken. */
	if (from != on && (ret->is_previous_sp_on_stack || !from->saved_sp))
		ret->previous = from->range;
	else if (from != on && addr_range_has(from->range, from->saved_sp))
		ret->previous = (struct addr_range){ from->saved_sp, from->range.end };
	return addr_range_has(on->range, sp);
}

/* asmcgocall keeps two words at the top of its frame: the goroutine's depth of stack, and its g. */
static struct addr_range find_c_caller(uint32_t tid, uint64_t sp, struct str stack)
{
	uint64_t saved[2], scheduler;
	unsigned tries = 0;
	struct g g, g0;

	for (size_t at = 0; at + sizeof(saved) <= stack.len && tries < C_CALL_TRIES_MAX;
	     at += sizeof(*saved)) {
		memcpy(saved, stack.ptr + at, sizeof(saved));

		uint64_t depth = saved[0], addr = saved[1];
		if (!depth || depth > GO_STACK_MAX || (depth | addr) % sizeof(*saved) ||
		    addr < HEAP_DISTANCE || addr > sp - MIN(sp, HEAP_DISTANCE))
			continue;
		tries++;
		if (read_g(tid, addr, &g) && g.stack_end - depth == g.saved_sp &&
		    procfs_read_memory(tid, g.m, &scheduler, sizeof(scheduler)) &&
		    read_g(tid, scheduler, &g0) && g0.saved_sp - (sp + at) <= C_CALL_FRAME_MAX)
			return (struct addr_range){ g.saved_sp, g.stack_end };
	}
	return (struct addr_range){ 0 };
}

/* A goroutine's stack is in the heap, among the program's data. */
static uint64_t find_stack_top(const struct sample_event *sample, const struct arch *arch)
{
	struct stack_copy stack = { .start_addr = sample->regs.values[arch->sp_reg],
				    .bytes = sample->stack };
	uint64_t next;

	if (arch != &arch_x86_64 || !registers_has(&sample->regs, arch->fp_reg))
		return 0;
	for (uint64_t fp = sample->regs.values[arch->fp_reg];
	     fp % sizeof(fp) == 0 && stack_read(&stack, fp, &next); fp = next) {
		if (!next && (fp + FIRST_RECORD_DEPTH) % STACK_ALIGNMENT == 0)
			return fp + FIRST_RECORD_DEPTH;
		if (next <= fp)
			break;
	}
	return 0;
}

const struct inspector inspector_go = {
	.is_in_file = is_in_file,
	.find_stacks = find_stacks,
	.find_previous_stack = find_c_caller,
	.find_stack_top = find_stack_top,
};
