/*
 * Many small reads of another process's memory, for one sample. Nothing is kept from a thread's
 * sample to its next but the addresses, which are then all fetched in one system call.
 */
#pragma once

#include <stdbool.h>

#include "lib/base/intmap.h"
#include "lib/base/vec.h"

#define REMOTE_BLOCK_SIZE 1024
#define REMOTE_THREAD_SLOTS 256

struct remote_block {
	uint8_t bytes[REMOTE_BLOCK_SIZE];
};

struct remote_thread {
	uint32_t tid;
	VEC(uint64_t) used_addrs;
};

/* Starts zeroed. */
struct remote_memory {
	/* For tests: reads blocks up to the first that is not there, and returns how many. */
	size_t (*fetch)(uint32_t tid, const uint64_t *addrs, size_t count,
			struct remote_block *ret);
	/* A read has failed. The caller may clear it. */
	bool failed;

	/* Private. */
	struct remote_thread *thread;
	size_t allowance;
	struct intmap index_of;
	VEC(struct remote_block) blocks;
	VEC(bool) is_used;
	struct remote_thread threads[REMOTE_THREAD_SLOTS];
};

void remote_memory_deinit(struct remote_memory *memory);

/* Forgets all that was read. A sample's reads have a limit, so no walk can go on for ever. */
void remote_memory_begin(struct remote_memory *memory, uint32_t tid);

/* What cannot be read is given as zeros. */
void remote_read(struct remote_memory *memory, uint64_t addr, void *data, size_t len);

#define REMOTE_READER(name, type)                                            \
	static inline type name(struct remote_memory *memory, uint64_t addr) \
	{                                                                    \
		type value;                                                  \
                                                                             \
		remote_read(memory, addr, &value, sizeof(value));            \
		return value;                                                \
	}

REMOTE_READER(remote_u8, uint8_t)
REMOTE_READER(remote_u32, uint32_t)
REMOTE_READER(remote_u64, uint64_t)
