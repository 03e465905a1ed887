/* Puts perf.data's records, which come from each CPU's ring in turn, back in time order. */
#pragma once

#include "lib/base/error.h"
#include "lib/base/str.h"
#include "lib/base/vec.h"

struct held_record {
	uint64_t time_ns;
	uint64_t sequence;
	const struct data_file *file;
	uint64_t file_offset;
	uint32_t attr; /* the index of its event */
	struct str bytes;
};

typedef int record_handler(void *context, const struct held_record *record, struct error *err);

/* Starts zeroed, but for the handler. Each function passes on the handler's failure. */
struct perf_order {
	record_handler *handle;
	void *context;

	/* Private. */
	VEC(struct held_record) held;
	size_t held_bytes;
	uint64_t sequence;
	uint64_t latest_ns, safe_ns;
};

void perf_order_deinit(struct perf_order *order);

/* Copies the record, and hands it over when its turn comes: at once, if it has no time. */
int perf_order_add(struct perf_order *order, struct held_record record, struct error *err);

/* For PERF_RECORD_FINISHED_ROUND. */
int perf_order_end_round(struct perf_order *order, struct error *err);

/* For a caller that knows that no record before that time is still to come. */
int perf_order_release(struct perf_order *order, uint64_t until_ns, struct error *err);

int perf_order_finish(struct perf_order *order, struct error *err);
