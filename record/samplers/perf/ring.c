#include "record/samplers/perf/ring.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/base/host.h"

static size_t page_size(void)
{
	return (size_t)sysconf(_SC_PAGESIZE);
}

void rings_close_from(ring_list *list, size_t first)
{
	while (list->count > first) {
		struct ring *ring = &list->items[--list->count];

		munmap(ring->control, page_size() + ring->size);
		close(ring->fd);
		buf_deinit(&ring->unwrapped);
	}
}

void rings_deinit(struct rings *rings)
{
	rings_close_from(&rings->of_cpus, 0);
	rings_close_from(&rings->of_counters, 0);
	vec_deinit(&rings->of_cpus);
	vec_deinit(&rings->of_counters);
	vec_deinit(&rings->heap);
}

int rings_add(ring_list *list, int fd, uint32_t cpu, size_t size)
{
	char *map = mmap(NULL, page_size() + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (map == MAP_FAILED) {
		int cause = errno;

		close(fd);
		errno = cause;
		return -1;
	}
	vec_push(list, (struct ring){ .fd = fd,
				      .cpu = cpu,
				      .control = (void *)map,
				      .data = map + page_size(),
				      .size = size });
	return 0;
}

/*
 * A 32-bit kernel counts in 32 bits, which 4 GiB of samples wrap, and such a CPU may have no wider
 * atomic access. So only the part of a position that fits a long is used.
 */
static unsigned long *position_in(__u64 *field)
{
	return (unsigned long *)field + (HOST_IS_BIG_ENDIAN && sizeof(long) < sizeof(*field));
}

static uint64_t head_of(const struct ring *ring)
{
	unsigned long head =
		__atomic_load_n(position_in(&ring->control->data_head), __ATOMIC_ACQUIRE);

	return ring->tail + (head - (unsigned long)ring->tail);
}

/* Makes ring->record the record at the tail, which is copied only if it wraps around. */
static bool load_record(struct ring *ring, const struct perf_layout *layout)
{
	size_t offset = ring->tail & (ring->size - 1);
	size_t until_wrap = ring->size - offset;
	struct perf_event_header header;

	if (ring->tail >= ring->visible)
		return false;
	/* Records are aligned, so a header never wraps. */
	memcpy(&header, ring->data + offset, sizeof(header));
	ring->record = (struct str){ ring->data + offset, header.size };
	if (header.size > until_wrap) {
		ring->unwrapped.len = 0;
		buf_add(&ring->unwrapped, str_take(ring->record, until_wrap));
		buf_add(&ring->unwrapped, (struct str){ ring->data, header.size - until_wrap });
		ring->record = buf_str(&ring->unwrapped);
	}
	ring->record_time = perf_record_time(layout, ring->record);
	return true;
}

static void sift_down(struct rings *rings, size_t at)
{
	struct ring **heap = rings->heap.items;

	for (size_t child; (child = 2 * at + 1) < rings->heap.count; at = child) {
		struct ring *parent = heap[at];

		if (child + 1 < rings->heap.count &&
		    heap[child + 1]->record_time < heap[child]->record_time)
			child++;
		if (parent->record_time <= heap[child]->record_time)
			break;
		heap[at] = heap[child];
		heap[child] = parent;
	}
}

/* Returns the number of rings with records due. */
static size_t mark_due(ring_list *list)
{
	size_t rings_due = 0;

	vec_foreach (ring, list) {
		ring->due = head_of(ring);
		rings_due += ring->tail < ring->due;
	}
	return rings_due;
}

static void load_first_records(struct rings *rings, ring_list *list,
			       const struct perf_layout *layout)
{
	vec_foreach (ring, list) {
		ring->visible = head_of(ring);
		if (load_record(ring, layout))
			vec_push(&rings->heap, ring);
	}
}

/*
 * A library may be mapped on one CPU and sampled on another, so a record is safe to hand over only
 * if every other ring was looked at after it was seen. The first pass settles what is due, and the
 * second brings in whatever must precede that. Returns the number of rings with records due.
 */
static size_t start_round(struct rings *rings, const struct perf_layout *layout)
{
	size_t rings_due = mark_due(&rings->of_cpus) + mark_due(&rings->of_counters);

	rings->heap.count = 0;
	load_first_records(rings, &rings->of_cpus, layout);
	load_first_records(rings, &rings->of_counters, layout);
	for (size_t at = rings->heap.count; at--;)
		sift_down(rings, at);
	return rings_due;
}

int rings_drain_records(struct rings *rings, const struct perf_layout *layout,
			ring_record_handler *handle, void *context, struct error *err)
{
	for (size_t rings_due = start_round(rings, layout); rings_due && rings->heap.count;) {
		struct ring *ring = rings->heap.items[0];

		if (handle(context, ring->record, err) < 0)
			return -1;
		ring->tail += ring->record.len;
		__atomic_store_n(position_in(&ring->control->data_tail), (unsigned long)ring->tail,
				 __ATOMIC_RELEASE);
		rings_due -= ring->tail == ring->due;
		if (!load_record(ring, layout))
			rings->heap.items[0] = rings->heap.items[--rings->heap.count];
		sift_down(rings, 0);
	}
	return 0;
}
