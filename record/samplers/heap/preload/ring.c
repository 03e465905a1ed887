#include "record/samplers/heap/preload/ring.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>

/* How soon a process that waits for prec sees that it was killed. */
#define LIFE_CHECK_NS 50000000
/* prec is woken after so many bytes; sooner if they are of stacks, for which it may have rules. */
#define WAKE_BITS 18
#define STACK_WAKE_BITS 16

struct heap_header *heap_header;

/* Once prec has ended, its pid may be another program's. So the link is read before it is opened.
 */
static int open_memory(void)
{
	const char *value = getenv(HEAP_VARIABLE);
	const char *name = value ? strchr(value, ' ') : NULL;
	char path[64] = "", target[64] = "";

	if (!name || (size_t)(name - value) >= sizeof(path))
		return -1;
	memcpy(path, value, (size_t)(name - value));
	if (readlink(path, target, sizeof(target) - 1) < 0 || strcmp(target, name + 1) != 0)
		return -1;
	return open(path, O_RDWR | O_CLOEXEC);
}

bool ring_find_prec(void)
{
	int fd = open_memory();

	if (fd < 0)
		return false;

	void *memory = mmap(NULL, sizeof(*heap_header), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	close(fd);
	if (memory == MAP_FAILED)
		return false;
	madvise(memory, sizeof(*heap_header), MADV_DONTDUMP);
	heap_header = memory;
	return true;
}

/* A forked process may have lost the right to open anything, so this extends the header's mapping.
 */
static struct heap_ring *map_ring(uint32_t index)
{
	uint64_t offset = heap_ring_offset(index), end = heap_ring_offset(index + 1);
	char *start = (size_t)end == end ? mremap(heap_header, 0, (size_t)end, MREMAP_MAYMOVE)
					 : MAP_FAILED;

	if (start == MAP_FAILED)
		return NULL;
	munmap(start, (size_t)offset);
	madvise(start + offset, (size_t)(end - offset), MADV_DONTFORK);
	return (struct heap_ring *)(start + offset);
}

/* In another namespace, the pid would mean a different process to prec. */
static bool shares_pids_with_prec(void)
{
	struct stat st;

	return stat("/proc/self/ns/pid", &st) < 0 || st.st_ino == heap_header->pid_namespace;
}

static struct heap_ring *claim_free_ring(void)
{
	uint32_t pid = (uint32_t)getpid(), index = 0;

	while (index < HEAP_PROCESSES_MAX &&
	       !atomic_compare_exchange_strong(&heap_header->owners[index], &(uint32_t){ 0 }, pid))
		index++;
	if (index == HEAP_PROCESSES_MAX)
		return NULL;

	struct heap_ring *ring = map_ring(index);
	uint32_t count = heap_header->ring_count;
	while (count <= index &&
	       !atomic_compare_exchange_weak(&heap_header->ring_count, &count, index + 1))
		continue;
	return ring;
}

bool ring_claim(struct ring_writer *writer)
{
	if (heap_header->is_closed)
		return false;
	ring_withdraw_exec();
	writer->ring = shares_pids_with_prec() ? claim_free_ring() : NULL;
	if (!writer->ring)
		ring_announce_exec(program_invocation_name);
	return writer->ring;
}

static bool has_prec_gone(void)
{
	if (heap_header->is_closed)
		return true;
	if (pthread_mutex_trylock(&heap_header->prec_lock) == EBUSY)
		return false;
	heap_header->is_closed = true;
	pthread_mutex_unlock(&heap_header->prec_lock);
	return true;
}

static void wake_prec(void)
{
	heap_header->wakeups++;
	futex_wake_all(&heap_header->wakeups);
}

bool ring_wait(struct heap_ring *ring, uint32_t position)
{
	for (uint32_t tail; (int32_t)((tail = ring->tail) - position) < 0;) {
		if (has_prec_gone())
			return false;
		wake_prec();
		syscall(SYS_futex, &ring->tail, FUTEX_WAIT, tail, (long[]){ 0, LIFE_CHECK_NS },
			NULL, 0);
	}
	return true;
}

static struct heap_record *next_record(const struct ring_writer *writer)
{
	return (struct heap_record *)&writer->ring->bytes[writer->head % HEAP_RING_SIZE];
}

void *ring_reserve(struct ring_writer *writer, size_t payload_len)
{
	uint32_t end = writer->head + heap_record_len(payload_len);

	if (end - writer->known_tail > HEAP_RING_SIZE) {
		if (!ring_wait(writer->ring, end - HEAP_RING_SIZE))
			return NULL;
		writer->known_tail = writer->ring->tail;
	}
	return heap_header->is_closed ? NULL : next_record(writer) + 1;
}

void ring_commit(struct ring_writer *writer, struct heap_record record)
{
	uint32_t start = writer->head;

	*next_record(writer) = record;
	writer->head += heap_record_len(record.payload_len);
	atomic_store_explicit(&writer->ring->head, writer->head, memory_order_release);
	if ((start ^ writer->head) >>
	    (record.kind == HEAP_STACK_PART ? STACK_WAKE_BITS : WAKE_BITS))
		wake_prec();
}

void ring_announce_exec(const char *name)
{
	uint32_t pid = (uint32_t)getpid();
	const char *slash = strrchr(name, '/');

	for (size_t i = 0; heap_header && i < HEAP_EXECS_MAX; i++) {
		struct heap_exec *exec = &heap_header->execs[i];

		if (atomic_compare_exchange_strong(&exec->pid, &(uint32_t){ 0 }, pid)) {
			strncpy(exec->name, slash ? slash + 1 : name, sizeof(exec->name) - 1);
			return;
		}
	}
}

void ring_withdraw_exec(void)
{
	uint32_t pid = (uint32_t)getpid();

	for (size_t i = 0; heap_header && i < HEAP_EXECS_MAX; i++) {
		if (heap_header->execs[i].pid == pid)
			heap_header->execs[i].pid = 0;
	}
}
