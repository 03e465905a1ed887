#include "record/import/perf/perf_order.h"

/* For files without rounds, or with enormous ones. Past it, the older half goes on trust. */
#define HELD_BYTES_MAX ((size_t)128 << 20)

void perf_order_deinit(struct perf_order *order)
{
	vec_foreach (record, &order->held)
		free((char *)record->bytes.ptr);
	vec_deinit(&order->held);
}

static int compare_latest_first(const void *left, const void *right)
{
	const struct held_record *a = left, *b = right;

	if (a->time_ns != b->time_ns)
		return a->time_ns < b->time_ns ? 1 : -1;
	return a->sequence < b->sequence ? 1 : -1;
}

static size_t footprint(const struct held_record *record)
{
	return sizeof(*record) + record->bytes.len;
}

/* Hands over the records up to a time, and then more until few enough bytes are left. */
static int release(struct perf_order *order, uint64_t until_ns, size_t bytes_left,
		   struct error *err)
{
	int status = 0;

	vec_sort(&order->held, compare_latest_first);
	while (status == 0 && order->held.count &&
	       (vec_last(&order->held).time_ns <= until_ns || order->held_bytes > bytes_left)) {
		struct held_record record = order->held.items[--order->held.count];

		order->held_bytes -= footprint(&record);
		status = order->handle(order->context, &record, err);
		free((char *)record.bytes.ptr);
	}
	return status;
}

int perf_order_add(struct perf_order *order, struct held_record record, struct error *err)
{
	if (!record.time_ns || record.time_ns == UINT64_MAX)
		return order->handle(order->context, &record, err);

	record.sequence = order->sequence++;
	record.bytes.ptr = memcpy(xmalloc(record.bytes.len), record.bytes.ptr, record.bytes.len);
	vec_push(&order->held, record);
	order->held_bytes += footprint(&record);
	if (record.time_ns > order->latest_ns)
		order->latest_ns = record.time_ns;
	return order->held_bytes > HELD_BYTES_MAX ? release(order, 0, HELD_BYTES_MAX / 2, err) : 0;
}

int perf_order_release(struct perf_order *order, uint64_t until_ns, struct error *err)
{
	return release(order, until_ns, SIZE_MAX, err);
}

/* Neighbouring rounds overlap in time, so only what the round before had reached is safe. */
int perf_order_end_round(struct perf_order *order, struct error *err)
{
	uint64_t until_ns = order->safe_ns;

	order->safe_ns = order->latest_ns;
	return perf_order_release(order, until_ns, err);
}

int perf_order_finish(struct perf_order *order, struct error *err)
{
	return release(order, UINT64_MAX, 0, err);
}
