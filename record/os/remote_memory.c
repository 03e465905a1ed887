#include "record/os/remote_memory.h"

#include <string.h>
#include <sys/param.h>
#include <sys/uio.h>

#define FETCH_MAX 512
/* In bytes. A read counts as a word at least, and a block that is fetched as its size. */
#define ALLOWANCE ((size_t)64 << 20)

void remote_memory_deinit(struct remote_memory *memory)
{
	intmap_deinit(&memory->index_of);
	vec_deinit(&memory->blocks);
	vec_deinit(&memory->is_used);
	for (size_t i = 0; i < REMOTE_THREAD_SLOTS; i++)
		vec_deinit(&memory->threads[i].used_addrs);
}

static size_t fetch_live(uint32_t tid, const uint64_t *addrs, size_t count,
			 struct remote_block *ret)
{
	struct iovec local = { ret, count * sizeof(*ret) }, remote[FETCH_MAX];

	for (size_t i = 0; i < count; i++)
		/* NOLINTNEXTLINE(performance-no-int-to-ptr): an address in the other process */
		remote[i] = (struct iovec){ (void *)(uintptr_t)addrs[i], sizeof(*ret) };

	ssize_t copied = process_vm_readv((pid_t)tid, &local, 1, remote, count, 0);
	return copied < 0 ? 0 : (size_t)copied / sizeof(*ret);
}

static size_t add_blocks(struct remote_memory *memory, const uint64_t *addrs, size_t count)
{
	vec_reserve(&memory->blocks, memory->blocks.count + count);
	count = (memory->fetch ? memory->fetch : fetch_live)(
		memory->thread->tid, addrs, count, memory->blocks.items + memory->blocks.count);
	for (size_t i = 0; i < count; i++) {
		intmap_put(&memory->index_of, addrs[i], (uint32_t)memory->blocks.count++);
		vec_push(&memory->is_used, false);
	}
	return count;
}

void remote_memory_begin(struct remote_memory *memory, uint32_t tid)
{
	struct remote_thread *thread = &memory->threads[tid % REMOTE_THREAD_SLOTS];
	size_t count = tid == thread->tid ? thread->used_addrs.count : 0;

	/* Clearing takes as long as the table is large. */
	if (memory->blocks.count > FETCH_MAX)
		intmap_deinit(&memory->index_of);
	else
		intmap_clear(&memory->index_of);
	memory->blocks.count = memory->is_used.count = thread->used_addrs.count = 0;
	thread->tid = tid;
	memory->thread = thread;
	memory->allowance = ALLOWANCE;
	memory->failed = false;
	if (count)
		add_blocks(memory, thread->used_addrs.items, count);
}

static bool spend(struct remote_memory *memory, size_t len)
{
	memory->allowance -= MIN(memory->allowance, MAX(len, sizeof(uint64_t)));
	return memory->allowance;
}

static const uint8_t *block_at(struct remote_memory *memory, uint64_t addr)
{
	uint32_t index = intmap_get(&memory->index_of, addr);

	if (index == INTMAP_NONE) {
		index = (uint32_t)memory->blocks.count;
		if (!spend(memory, REMOTE_BLOCK_SIZE) || !add_blocks(memory, &addr, 1))
			return NULL;
	}
	if (!memory->is_used.items[index] && memory->thread->used_addrs.count < FETCH_MAX)
		vec_push(&memory->thread->used_addrs, addr);
	memory->is_used.items[index] = true;
	return memory->blocks.items[index].bytes;
}

void remote_read(struct remote_memory *memory, uint64_t addr, void *data, size_t len)
{
	for (size_t done = 0, part; done < len; done += part) {
		size_t offset = (addr + done) % REMOTE_BLOCK_SIZE;

		part = MIN(len - done, REMOTE_BLOCK_SIZE - offset);

		const uint8_t *block =
			spend(memory, part) ? block_at(memory, addr + done - offset) : NULL;
		if (!block) {
			memory->failed = true;
			memset(data, 0, len);
			return;
		}
		memcpy((char *)data + done, block + offset, part);
	}
}
