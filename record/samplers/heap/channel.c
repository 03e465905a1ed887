#include "record/samplers/heap/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "lib/base/clock.h"
#include "lib/base/mem.h"

/* The program keeps no descriptor of ours, so it wakes a futex, for which poll() cannot wait. */
static void *pass_on_wakeups(void *arg)
{
	struct heap_channel *channel = arg;
	struct heap_header *header = channel->header;

	for (uint32_t seen = 0; !header->is_closed;) {
		syscall(SYS_futex, &header->wakeups, FUTEX_WAIT, seen, NULL, NULL, 0);
		seen = header->wakeups;
		eventfd_write(channel->wake_fd, 1);
	}
	return NULL;
}

static void init_header(struct heap_header *header, uint32_t interval)
{
	pthread_mutexattr_t attributes;
	struct stat st;

	header->interval = interval;
	header->pid_namespace = stat("/proc/self/ns/pid", &st) == 0 ? st.st_ino : 0;
	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
	pthread_mutex_init(&header->prec_lock, &attributes);
	pthread_mutexattr_destroy(&attributes);
	pthread_mutex_lock(&header->prec_lock);
}

static void *map(const struct heap_channel *channel, uint64_t offset, size_t size)
{
	void *memory =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, channel->fd, (off_t)offset);

	return memory == MAP_FAILED ? NULL : memory;
}

static int explain(struct error *err)
{
	return error_set(err, "cannot share memory with the program: %s%s", strerror(errno),
			 errno == EFBIG ? "; raise ulimit -f" : "");
}

int heap_channel_open(struct heap_channel *channel, uint32_t interval, struct error *err)
{
	char name[32];

	snprintf(name, sizeof(name), "pflame-%" PRIx64, wall_ns());
	*channel = (struct heap_channel){ .fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING),
					  .wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK) };
	if (channel->fd < 0 || channel->wake_fd < 0 ||
	    ftruncate(channel->fd, (off_t)heap_ring_offset(HEAP_PROCESSES_MAX)) < 0 ||
	    fcntl(channel->fd, F_ADD_SEALS, F_SEAL_SHRINK) < 0 ||
	    !(channel->header = map(channel, 0, sizeof(*channel->header))))
		return explain(err);
	init_header(channel->header, interval);
	channel->address =
		xasprintf("/proc/%d/fd/%d /memfd:%s (deleted)", (int)getpid(), channel->fd, name);
	errno = pthread_create(&channel->waker, NULL, pass_on_wakeups, channel);
	channel->has_waker = !errno;
	return errno ? explain(err) : 0;
}

void heap_channel_close(struct heap_channel *channel)
{
	struct heap_header *header = channel->header;

	if (header) {
		header->is_closed = true;
		header->wakeups++;
		futex_wake_all(&header->wakeups);
		if (channel->has_waker)
			pthread_join(channel->waker, NULL);
		/* It stays mapped and locked: unlocking follows pointers that the program can
		 * change. */
	}
	close(channel->fd);
	close(channel->wake_fd);
	free(channel->address);
}

int ring_reader_open(struct ring_reader *reader, struct heap_channel *channel, uint32_t index,
		     struct error *err)
{
	*reader = (struct ring_reader){ .ring = map(channel, heap_ring_offset(index),
						    sizeof(*reader->ring)) };
	return reader->ring ? 0 : explain(err);
}

void ring_reader_close(struct ring_reader *reader, struct heap_channel *channel, uint32_t index,
		       bool frees_ring)
{
	futex_wake_all(&reader->ring->tail);
	munmap(reader->ring, sizeof(*reader->ring));
	reader->ring = NULL;
	if (frees_ring && fallocate(channel->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
				    (off_t)heap_ring_offset(index), sizeof(struct heap_ring)) == 0)
		channel->header->owners[index] = 0;
}

int ring_reader_next(struct ring_reader *reader, struct heap_record *record, struct str *payload)
{
	struct heap_ring *ring = reader->ring;
	uint32_t left = reader->end - reader->position, done = reader->position - ring->tail;
	const char *start = &ring->bytes[reader->position % HEAP_RING_SIZE];

	if (done && (!left || done >= HEAP_RING_SIZE / 4)) {
		ring->tail = reader->position;
		futex_wake_all(&ring->tail);
	}
	if (!left)
		return 0;
	memcpy(record, start, sizeof(*record));
	if (left > HEAP_RING_SIZE || record->payload_len > HEAP_PAYLOAD_MAX ||
	    heap_record_len(record->payload_len) > left)
		return -1;
	*payload = (struct str){ start + sizeof(*record), record->payload_len };
	reader->position += heap_record_len(record->payload_len);
	return 1;
}
