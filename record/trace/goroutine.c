/*
 * The runtime has a g for each stack and an m for each thread. Only the first fields of a g stay in
 * place from release to release, so the others are found by what they point to.
 */
#include "record/trace/goroutine.h"

#include <inttypes.h>
#include <sys/param.h>
#include <unistd.h>

#include "lib/fd.h"
#include "lib/symbols/elf_view.h"
#include "record/procfs.h"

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

struct g {
	uint64_t stack_start, stack_end;
	uint64_t guards[2], panic, defer;
	uint64_t m;
	uint64_t saved_sp, saved_pc, self;
};

bool goroutine_is_in_file(struct str file)
{
	return elf_view_section(file, ".go.buildinfo").len;
}

bool goroutine_is_in_program(uint32_t tid)
{
	char *path = xasprintf("/proc/%" PRIu32 "/exe", tid);
	int fd = open_regular_file(path);
	struct str file = fd < 0 ? STR("") : elf_view_map(fd);
	bool is_go = goroutine_is_in_file(file);

	elf_view_unmap(file);
	if (fd >= 0)
		close(fd);
	free(path);
	return is_go;
}

static bool read_g(uint32_t tid, uint64_t addr, struct g *ret)
{
	return addr >= SMALLEST_PAGE_SIZE && procfs_read_memory(tid, addr, ret, sizeof(*ret)) &&
	       ret->stack_start < ret->stack_end && (!ret->self || ret->self == addr);
}

static struct go_stack stack_of(const struct g *g, bool is_left)
{
	return (struct go_stack){ g->stack_start, g->stack_end, is_left ? g->saved_sp : 0 };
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

bool goroutine_find_stacks(uint32_t tid, const struct stopped_thread *thread, struct go_stacks *ret)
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

/* asmcgocall keeps two words at the top of its frame: the goroutine's depth of stack, and its g. */
static struct go_stack find_c_caller(uint32_t tid, uint64_t sp, struct str stack)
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
			return stack_of(&g, true);
	}
	return (struct go_stack){ 0 };
}

struct go_stack goroutine_find_c_caller(struct goroutine_cache *cache, uint32_t tid, uint64_t sp,
					struct str stack)
{
	if (!cache->knows_program)
		*cache = (struct goroutine_cache){ true, goroutine_is_in_program(tid) };
	return cache->is_go ? find_c_caller(tid, sp, stack) : (struct go_stack){ 0 };
}
